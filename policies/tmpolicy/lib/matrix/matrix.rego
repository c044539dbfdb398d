# METADATA
# description: |
#   Reads permission matrices. A source is `[role, "permission"]` or `[role, "descendants"]`.
#   These functions read only the config, so the engine works each answer out once.
package tmpolicy.lib.matrix

import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.settings
import data.tmpolicy.lib.text
import data.tmpolicy.lib.tools

# The matrices that bind an agent under ancestors with the given names.
sources(agent, above) := own | inherited if {
	own := {[role, "permission"] |
		some role in settings.roles_of(agent)
		count(settings.config.roles[role].permission) > 0
	}
	inherited := {[role, "descendants"] |
		some ancestor in above
		some role in settings.roles_of(ancestor)
		count(settings.config.roles[role].descendants) > 0
	}
}

# Why a matrix takes a tool away. Undefined when it does not.
removal(source, tool) := _reason(source, "denies", key) if {
	[_, _, key, "deny"] = max({[rank, _strictness(value), name, value] |
		some [rank, name] in _keys_for(source, tool)
		value := entries(source)[name]
	})
	not _always_offered(tool)
}

# The `effect` and `reason` that a matrix gives a call, for one command or path in any of
# its spellings. The most specific key wins, then its most specific pattern, then the strictest.
ruling(source, tool, spellings) := [gate.ruling |
	some gate in _gates(source, tool)
	some spelling in spellings
	regex.match(gate.fits, spelling)
][0]

# Whether a matrix denies or asks about any of a tool's calls.
default restricts(_, _) := false

restricts(source, tool) if {
	some gate in _gates(source, tool)
	gate.ruling.effect != "allow"
}

# Whether a matrix gates some of a tool's calls by their arguments.
gates_arguments(source, tool) if {
	some [_, key] in _keys_for(source, tool)
	some value in entries(source)[key]
	value != "allow"
}

# Whether a key that speaks for a tool has the object form.
has_patterns(source, tool) if {
	some [_, key] in _keys_for(source, tool)
	is_object(entries(source)[key])
}

_gates(source, tool) := [gate |
	some [_, _, _, what, effect, pattern] in array.reverse(sort(ranked))
	fits := _as_regex(pattern, tools.canonical(tool))
	gate := {"fits": fits, "ruling": {"effect": effect, "reason": _reason(source, _verbs[effect], what)}}
] if {
	ranked := {[rank, _specificity(pattern), _strictness(value), _label(key, pattern), value, pattern] |
		some [rank, key] in _keys_for(source, tool)
		some pattern, value in _patterns_of(entries(source)[key], tool)
	}
}

# A matrix, with its effects in lower case.
entries([role, field]) := {key: _lower_effects(value) | some key, value in settings.config.roles[role][field]}

_lower_effects(value) := lower(value) if is_string(value)

_lower_effects(value) := {pattern: lower(effect) | some pattern, effect in value} if is_object(value)

_verbs := {"deny": "denies", "ask": "needs approval for", "allow": "allows"}

_reason([role, "permission"], verb, what) := sprintf("role %s %s %s", [role, verb, what])

_reason([role, "descendants"], verb, what) := sprintf("role %s %s %s in its descendants", [role, verb, what])

_label(key, "*") := key

_label(key, pattern) := sprintf("%s %q", [key, pattern]) if pattern != "*"

_strictness(value) := object.get({"allow": 0, "ask": 1, "deny": 3}, value, 2) if {
	is_string(value)
} else := 2

_always_offered(tool) if {
	some name in settings.config.always_offered
	tools.canonical(name) == tools.canonical(tool)
}

_patterns_of(value, tool) := value if {
	is_object(value)
} else := {} if {
	value == "deny"
	_always_offered(tool)
} else := {"*": value}

_specificity(pattern) := [0, count(pattern)] if {
	text.is_pattern(pattern)
} else := [1, 0]

# Agents' names compare without regard to case, as roles do.
_as_regex(pattern, tool) := concat("", ["(?i)", text.as_regex(pattern)]) if {
	tool == "subagent"
} else := concat("|", {text.as_regex(form) | some form in _forms(pattern, tool)})

# As in OpenCode, "git push *" covers a bare "git push". Rules cannot know the home folder, so "~" is any.
_forms(pattern, tool) := {pattern, trim_suffix(pattern, " *"), path, replace(path, "/**/", "/")} if {
	path := regex.replace(_as_path(pattern, tool), `^(~|\$HOME)/`, "*/")
}

# As in .gitignore, "dir/" is all that is in it.
_as_path(pattern, tool) := regex.replace(trim_prefix(pattern, "./"), `/$`, "/*") if {
	tool in hosts.file_tools
} else := pattern

# The keys that speak for a tool, ranked: exact, then implied, then globs by length.
_keys_for(source, tool) := exact | wide if {
	plan := _plan(source)
	forms := tools.forms(tool)
	exact := {[[3, 0], key] | some key, _ in plan.names[forms.canonical]}
	wide := {pattern.key | some pattern in plan.patterns; regex.match(pattern.expression, forms[pattern.form])}
}

_plan(source) := {"names": names, "patterns": patterns} if {
	keys := object.keys(entries(source))
	names := object.union_n([{tools.canonical(key): {key: true}} | some key in keys; not text.is_pattern(key)])
	patterns := [{"key": [rank, key], "form": form, "expression": expression} |
		some key in keys
		some [rank, pattern] in _reach(key)
		some [form, expression] in tools.tests(pattern)
	]
}

# The patterns that a key stands for, with their ranks. Claude Code names a whole MCP server as mcp__<server>.
_reach(key) := {[[1, count(key)], key]} if {
	text.is_pattern(key)
} else := {[[1, count(key) + 3], concat("", [key, "__*"])]} if {
	["mcp", _] = split(lower(key), "__")
} else := {[[2, 0], pattern] | some pattern in hosts.implied[tools.canonical(key)]}
