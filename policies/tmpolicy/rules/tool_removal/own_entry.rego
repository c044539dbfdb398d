package tmpolicy.rules.tool_removal

import data.tmpolicy.lib.actions
import data.tmpolicy.lib.delegations
import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.matrix
import data.tmpolicy.lib.patterns
import data.tmpolicy.lib.session
import data.tmpolicy.lib.text
import data.tmpolicy.lib.tools

# A call to a tool that a matrix removes.
_removals contains {"effect": "deny", "reason": reason, "catch_all": false} if some reason in _own.removals

# An entry with no patterns needs no arguments, so `tmpolicy diff` can replay such calls without them.
_own_findings contains finding if some finding in _own.findings

# A pattern that names something is held against everything that the call has. "*" is held against its main part.
_own_findings contains _judge(source, gate, domain) if {
	some [source, keys] in _own.with_patterns
	some domain in _call_domains
	some gate in matrix.gates(source, keys, domain)
	_applies(gate, domain)
	not _is_lifted_by_name(source, keys, gate)
}

_applies(gate, _) if not gate.catch_all

_applies(_, domain) if domain == _call_domains[0]

# Reading an MCP server's resources is a use of that server.
_own := _entries_for({input.tool, concat("__", ["mcp", _args.server, "read_resource"])}) if {
	_reads_resources
	is_string(_args.server)
} else := _entries_for({input.tool})

_reads_resources if _tool in hosts.resource_readers

# What the matrices say of some tools. It reads no argument, so the engine works it out once for a session.
_entries_for(called) := {
	"removals": {matrix.removal(source, tool) | some [source, tool] in entries},
	"findings": {_finding(source, gate, "agent", _hits(gate, [_blank])) |
		some [source, tool] in entries
		not matrix.has_patterns(source, tool)
		some gate in matrix.gates(source, matrix.gating_keys(source, tool), "agent")
	},
	"with_patterns": {[source, matrix.gating_keys(source, tool)] |
		some [source, tool] in entries
		matrix.has_patterns(source, tool)
	},
} if {
	entries := {[source, tool] | some source in _sources; some tool in called}
}

# The domains of the things that the call has, the main one first.
_call_domains := ["command"] if {
	_tool == "shell"
} else := [domain | some domain in ["command", "path", "url", "agent", "argument"]; _has(domain)]

_tool := tools.canonical(input.tool)

_has("command") if _has_commands

_has("path") if {
	not _has_commands
	count(_own_subjects.path) > 0
}

_has("url") if count(actions.fetches) > 0

_has("agent") if _tool == "subagent"

# The text that a file tool writes, or the question about a page, is not what patterns are for.
_has("argument") if not _is_well_known

_has_commands if _tool == "shell"

_has_commands if count(actions.runs) > 0

_is_well_known if _tool == "subagent"

_is_well_known if {
	_tool in hosts.file_tools
	count(_own_subjects.path) > 0
}

_is_well_known if {
	_tool == "webfetch"
	count(actions.fetches) > 0
}

_judge(source, gate, "command") := _command_finding(source, gate)

_judge(source, gate, domain) := _finding(source, gate, domain, _hits(gate, _own_subjects[domain])) if {
	domain in {"path", "url", "agent"}
}

_judge(source, gate, "argument") := _finding(source, gate, "argument", _hits(gate, _arguments)) if not gate.catch_all

_judge(source, gate, "argument") := _finding(source, gate, "argument", _hits(gate, _main_arguments)) if gate.catch_all

_blank := {"line": patterns.line([""]), "folds": false}

_own_subjects["url"] := _subjects.webfetch

_own_subjects["path"] := _files if count(_files) > 0

# Listing a folder is no action, but a listing tool's own patterns are about that folder.
_own_subjects["path"] := [{"line": patterns.line(_names_of(path)), "folds": false} | some path in input.paths] if {
	count(_files) == 0
}

_own_subjects["agent"] := [{"line": patterns.line([text.normalize(name)]), "folds": false} | some name in _agent_types]

_names_of(path) := array.concat([concat("", ["./", trim_prefix(path, base)]) | startswith(path, base)], [path]) if {
	base := text.folder_prefix(session.workspace)
}

# A spawn's agent type, which the host may default, or else the one that an unrecognised call names.
_agent_types := [array.flatten([
	[found.agent_type | some found in delegations.dispatched],
	[_args[field] | some field in hosts.spawn_fields.agent_type; is_string(_args[field])],
	"",
])[0]]
