package tmpolicy.lib.lint

import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.matrix
import data.tmpolicy.lib.patterns
import data.tmpolicy.lib.text
import data.tmpolicy.lib.tools

findings contains _error(array.concat(at, [pattern]), _stray_in_pattern, "retype it") if {
	some [at, _, entry] in _entries
	some pattern, _ in entry
	regex.match(`^[\s\p{Pi}\p{Pf}]|[\x{A0}\x{200B}]`, pattern)
}

findings contains _warning(array.concat(at, [pattern]), "the colon is matched as it stands", _colon_fix) if {
	some [at, key, entry] in _entries
	tools.canonical(key) == "shell"
	some pattern, _ in entry
	endswith(pattern, ":*")
}

findings contains _warning(array.concat(at, [pattern]), message, fix) if {
	some [at, key, entry] in _entries
	some pattern, _ in entry
	some [tool_names, shape, message, fix] in _foreign_syntax
	tools.canonical(key) in tool_names
	regex.match(shape, pattern)
}

findings contains _error(at, "an empty pattern matches no argument", `write "*" for any`) if {
	some [at, _, value] in _entries
	value[""]
}

# Two patterns that fit the same things are not one narrower than the other, so the stricter always wins.
findings contains _warning(array.concat(at, [pattern]), sprintf("%q always overrides this", [other]), "keep one") if {
	some [at, key, entry] in _entries
	some pattern, effect in entry
	lower(effect) != "deny"
	some other, stricter in entry
	_strictness[lower(stricter)] > _strictness[lower(effect)]
	trim_right(other, "/* ") == trim_right(pattern, "/* ")
	patterns.within(_domain_of(key), pattern, other)
	patterns.within(_domain_of(key), other, pattern)
}

# Between matrices the strictest wins, so no role can lift what the role "*" gates.
findings contains _warning(array.concat(at, [pattern]), message, `move the exception into the role "*"`) if {
	some [at, key, entry] in _entries
	text.normalize(at[1]) != "*"
	some pattern, effect in entry
	lower(effect) != "deny"
	some gate in matrix.gates(_everyone, matrix.gating_keys(_everyone, key), _domain_of(key))
	_strictness[gate.effect] > _strictness[lower(effect)]
	count(gate.lifted_by) == 0
	other := min({wider | some wider in gate.patterns; patterns.within(_domain_of(key), pattern, wider)})
	message := sprintf("this is always overridden, since %s", [matrix.reason(_everyone, gate.effect, gate.key, other)])
}

_everyone := ["*", "permission"]

_strictness := {"allow": 0, "ask": 1, "deny": 2}

_domain_of(key) := object.get(_domains, tools.canonical(key), "argument")

_domains := object.union(
	{"shell": "command", "webfetch": "url", "subagent": "agent"},
	{tool: "path" | some tool in hosts.file_tools},
)

_stray_in_pattern := "a curly quote or a stray space would be matched as it stands"

# Syntax that patterns lack, so that these would seldom or never match.
_foreign_syntax := [
	[hosts.file_tools, `\{.*,.*\}|\[.+\]`, "only * and ? are wildcards", "write a pattern for each choice"],
	[{"shell"}, ` (\|\|?|&&|>>?) |; `, "a pattern sees one command, and no redirection", "gate each by itself"],
	[{"shell"}, `^\w+=`, "a command is matched without the variables set before it", "start with the program"],
	[{"shell"}, `\S  +\S|\s$`, "a command's words have one space between them, and none after", "take the others out"],
	[hosts.file_tools, `(^|/)\.\.(/|$)|[^:]//|.\/\./`, "paths are clean, with no .. or empty step", "start from ~/ or /"],
	[hosts.file_tools, `^(!|\{workspace\}|%\w+%|\$\{?[^H{]|~\w)`, "only ./ and ~/ stand for folders", "start with one"],
	[{"webfetch"}, `^[\w+]+://[^/*?]+$`, "a URL with no path is seldom fetched", "write only the host, or end with /*"],
]

_colon_fix := `end with " *" for any arguments, or with ":?*" if the colon is meant`
