package tmpolicy.rules.tool_removal

import data.tmpolicy.lib.actions
import data.tmpolicy.lib.matrix
import data.tmpolicy.lib.patterns

# Where a call does not show what it does, it needs approval, but only if the matrix gives a reason.

# A computed program or subcommand, or a line that does not parse, could be a gated command.
_doubts contains _doubt(_finding_for(source, gate, pattern), "some of this call is computed or cannot be parsed") if {
	some unknown in actions.unknowns
	unknown.why == "program"
	some [source, gate] in _command_gates
	some pattern in gate.patterns
	_could_be(gate, pattern, unknown.words)
}

# A computed target, or code that cannot be seen, could be any file or URL.
_doubts contains _doubt(_finding_for(source, gate, "*"), "this call does not show all that it touches") if {
	some unknown in actions.unknowns
	some [source, gate] in _bound_gates[_may_use(unknown)]
	gate.catch_all
}

# An unlisted program or inline code names a gated path.
_doubts contains _doubt(_finding(source, gate, "path", _hits(gate, _mentioned_files)), "this call names it") if {
	count(_mentioned_files) > 0
	some entry in ["read", "edit"]
	some [source, gate] in _bound_gates[entry]
	not gate.catch_all
}

# Or it names a gated command.
_doubts contains _doubt(_finding_for(source, gate, _named_in(gate, _mentioned_runs)), "this call names it") if {
	count(_mentioned_runs) > 0
	some [source, gate] in _command_gates
	not gate.catch_all
}

# Most calls show all that they do, and are spared the clauses above.
_is_in_doubt if {
	count(_bound_gates) + count(_own.with_patterns) > 0
	some action in input.actions
	count(object.filter(action, {"why", "mentions", "guessed"})) > 0
}

_doubt(finding, why) := {"effect": "ask", "reason": sprintf("%s, and %s", [finding.reason, why]), "catch_all": true}

_command_gates := [[source, gate] |
	some [source, keys] in _own.with_patterns
	_has_commands
	some gate in matrix.gates(source, keys, "command")
]

_could_be(gate, _, words) if {
	gate.catch_all
	words[0] == "*"
	not "*" in gate.lifted_by
}

_could_be(gate, pattern, words) if {
	not gate.catch_all
	patterns.could_be(patterns.parse_command(pattern), words)
}

_may_use(unknown) := "edit" if unknown.access in {"write", "delete"}

_may_use(unknown) := "edit" if unknown.why == "code"

_may_use(unknown) := "edit" if unknown.words == ["*"]

_may_use(unknown) := "webfetch" if unknown.access == "fetch"

_mentioned_runs := [mention | some mention in actions.mentions; mention.kind == "run"]

_mentioned_files := _as_subjects(array.concat(
	[mention | some mention in actions.mentions; mention.names],
	[action | some action in input.actions; action.guessed; _is_guess(action)],
))
