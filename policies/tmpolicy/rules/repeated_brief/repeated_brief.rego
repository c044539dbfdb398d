# METADATA
# title: Repeated brief
# description: Tells a subagent that it handed its own brief on unchanged, which is how endless chains begin.
package tmpolicy.rules.repeated_brief

import data.tmpolicy.lib.delegations
import data.tmpolicy.lib.session
import data.tmpolicy.lib.text

# Compares digests, so the graph never has to hold a brief.
advice contains {"id": "repeated_brief", "text": _message} if {
	input.type == "tool.call"
	some found in delegations.dispatched
	text.digest(found.brief) in _own_briefs
	session.in_scope
}

_own_briefs contains session.node.brief_digest if not session.node.candidates

_own_briefs contains candidate.brief_digest if some candidate in session.node.candidates

_message := concat(" ", [
	"## Repeated brief\nYou passed your own brief to a subagent unchanged, so it may do the same.",
	"Do the work yourself, or hand on one smaller part of it.",
])
