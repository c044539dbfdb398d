# METADATA
# title: Tool removal
# description: Takes away the tools that a role's matrix denies, and gates calls by their arguments.
package tmpolicy.rules.tool_removal

import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.lineage
import data.tmpolicy.lib.matrix
import data.tmpolicy.lib.session
import data.tmpolicy.lib.tools

# A tool goes when the session loses it whoever it turns out to be.
remove contains item if {
	input.type in {"request", "compaction"}
	certain := {matrix.sources(identity.agent, lineage.agents(lineage.certain(identity.ancestors))) |
		some identity in lineage.identities
	}
	not set() in certain
	some item in _lost_by_all(certain, input.tools)
}

# A call is refused when any matrix that might apply denies it.
deny contains {"reason": reason} if {
	input.type == "tool.call"
	some reason in _removals
}

deny contains {"reason": ruling.reason} if {
	input.type == "tool.call"
	some ruling in _rulings
	ruling.effect == "deny"
}

# A call needs approval when a matrix says so, or when its command line cannot be checked.
ask contains {"reason": ruling.reason} if {
	input.type == "tool.call"
	some ruling in _rulings
	ruling.effect == "ask"
}

ask contains {"reason": sprintf("role %s gates %s by command, and this one cannot be parsed", [role, input.tool])} if {
	input.type == "tool.call"
	input.unparsed
	some [role, field] in _possible_sources
	matrix.gates_arguments([role, field], input.tool)
}

_lost_by_all(alternatives, offered) := {{"tool": tool, "reason": min(union(reasons))} |
	some tool in offered
	reasons := {{matrix.removal(source, tool) | some source in sources} | some sources in alternatives}
	not set() in reasons
}

_possible_sources contains source if {
	some identity in lineage.identities
	some source in matrix.sources(identity.agent, lineage.possible_agents)
}

_restricting_sources contains source if {
	some source in _possible_sources
	matrix.restricts(source, input.tool)
}

_removals contains matrix.removal(source, input.tool) if some source in _restricting_sources

_rulings contains matrix.ruling(source, input.tool, spellings) if {
	some source in _restricting_sources
	some spellings in _subjects_for(source)
}

# Arguments are read only where they matter, so that `tmpolicy diff` can replay other calls without them.
_subjects_for(source) := _subjects if {
	matrix.has_patterns(source, input.tool)
} else := {{""}}

# What the object form matches: each command, else each path, else the main argument.
# A file tool's `command`, such as "create", is no shell line.
default _subjects := {{""}}

_subjects := {{command} | some command in input.commands} if {
	count(input.commands) > 0
	not tools.canonical(input.tool) in hosts.file_tools
} else := {_spellings(path) | some path in input.paths} if {
	count(input.paths) > 0
	tools.canonical(input.tool) != "shell"
} else := {{values[0]}} if {
	values := [value | some field in hosts.subject_fields; value := input.args[field]; is_string(value)]
}

_spellings(path) := {path, trim_prefix(path, _workspace_prefix), regex.replace(path, hosts.worktree, "")}

_workspace_prefix := concat("", [trim_right(replace(session.workspace, `\`, "/"), "/"), "/"])
