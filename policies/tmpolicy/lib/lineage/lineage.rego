# METADATA
# description: |
#   Where a session sits in its tree. A host may start a child without saying which
#   spawn it belongs to; until it does, the child has `candidates`, and might be any of them.
package tmpolicy.lib.lineage

import data.tmpolicy.lib.session
import data.tmpolicy.lib.text

# Each `agent` the session might be, with its `ancestors`, nearest first.
identities contains {"agent": session.agent, "ancestors": ancestors} if {
	not session.node.candidates
	ancestors := [id | some id in data.graph.ancestors[input.session]]
}

identities contains {"agent": agent, "ancestors": _from(candidate.parent)} if {
	some candidate in session.node.candidates
	agent := text.normalize(object.get(candidate, "agent", session.agent))
}

# Every session that might be above this one.
possible_ancestors contains id if {
	some identity in identities
	some id in identity.ancestors
}

possible_ancestors contains id if {
	some identity in identities
	some ancestor in identity.ancestors
	some candidate in data.graph.sessions[ancestor].candidates
	some id in _from(candidate.parent)
}

# The part of a line of ancestors that is no guess, which always takes in the root.
certain(ancestors) := array.concat(array.slice(ancestors, 0, first + 1), [ancestors[count(ancestors) - 1]]) if {
	first := min({i |
		some i, id in ancestors
		count({candidate.parent | some candidate in data.graph.sessions[id].candidates}) > 1
	})
} else := ancestors

# The normalized agent names of some sessions.
agents(ids) := {text.normalize(object.get(data.graph.sessions[id], "agent", "")) | some id in ids}

_from(parent) := array.concat([parent], data.graph.ancestors[parent])
