package tmpolicy.rules.tool_removal

import data.tmpolicy.lib.lineage
import data.tmpolicy.lib.matrix
import data.tmpolicy.lib.patterns

# A call is refused when any matrix that might apply denies it.
deny contains {"reason": reason} if {
	input.type == "tool.call"
	_has_findings
	some reason in _reasons("deny")
}

# It needs approval when one says so, or when it may do what one gates.
ask contains {"reason": reason} if {
	input.type == "tool.call"
	_has_findings
	some reason in _reasons("ask")
}

# The host reads a file that a prompt mentions, with no call. Whoever typed it needs no asking.
deny_prompt contains {"reason": sprintf("%s, which this prompt attaches", [reason])} if {
	input.type == "prompt"
	some reason in _reasons("deny")
}

# Each has an `effect`, a `reason`, and `catch_all` if its pattern is "*".
# A call to a removed tool is not looked into, so `tmpolicy diff` can replay it without its arguments.
_findings := _removals if {
	count(_own.removals) > 0
} else := (_own_findings | _bound_findings) | _doubts if {
	_is_in_doubt
} else := _own_findings | _bound_findings

_has_findings if count(_findings) > 0

# A pattern that names the thing says more than "*" does.
_reasons(effect) := {finding.reason | some finding in found; finding.catch_all == all_catch_all} if {
	found := {finding | some finding in _findings; finding.effect == effect}
	all_catch_all := min({finding.catch_all | some finding in found})
}

# While it is in doubt who a session is, the matrices of every candidate bind it.
_sources contains source if {
	some identity in lineage.identities
	some source in matrix.sources(identity.agent, lineage.possible_agents)
}

# The subjects that a gate stops. A subject has its `line` of spellings, and says whether it `folds` case.
_hits(gate, subjects) := [subject |
	some subject in subjects
	regex.match(gate.fits[subject.folds], subject.line)
	not regex.match(gate.unless[subject.folds], subject.line)
]

_finding(source, gate, domain, hits) := _finding_for(source, gate, _culprit(gate, domain, hits[0]))

_finding_for(source, gate, pattern) := {
	"effect": gate.effect,
	"reason": matrix.reason(source, gate.effect, gate.key, pattern),
	"catch_all": gate.catch_all,
}

# The longest of a gate's patterns that fits a subject.
_culprit(gate, domain, subject) := max({[count(pattern), pattern] |
	some pattern in gate.patterns
	regex.match(patterns.matcher(domain, [pattern])[subject.folds], subject.line)
})[1]
