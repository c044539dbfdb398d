# METADATA
# description: |
#   Where a session sits in its tree. A host may start a child without saying which
#   spawn it belongs to; until it does, the child has `candidates`, and might be any of them.
package tmpolicy.lib.lineage

import data.tmpolicy.lib.session
import data.tmpolicy.lib.text

# Each `agent` the session might be, with its `ancestors`, nearest first.
identities contains {"agent": session.agent, "ancestors": _above(input.session)} if not session.node.candidates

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

# Every agent name that might be above this session.
possible_agents contains agent if some agent in agents(possible_ancestors)

possible_agents contains text.normalize(candidate.agent) if {
	some id in possible_ancestors
	some candidate in data.graph.sessions[id].candidates
}

# The part of a line of ancestors that is no guess, which always takes in the root.
certain(ancestors) := array.concat(array.slice(ancestors, 0, first + 1), [ancestors[count(ancestors) - 1]]) if {
	first := min({i |
		some i, id in ancestors
		count({candidate.parent | some candidate in data.graph.sessions[id].candidates}) > 1
	})
} else := ancestors

# The normalized agent names of some sessions, with "" for any that has none.
agents(ids) := {_agent_of(id) | some id in ids}

default _agent_of(_) := ""

_agent_of(id) := text.normalize(data.graph.sessions[id].agent)

_from(parent) := array.concat([parent], _above(parent))

default _above(_) := []

_above(id) := data.graph.ancestors[id]
