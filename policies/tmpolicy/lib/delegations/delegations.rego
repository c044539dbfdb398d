# METADATA
# description: The delegation in the event, whichever rule detected it, for rules that build on it.
package tmpolicy.lib.delegations

import data.tmpolicy.lib.session
import data.tmpolicy.lib.settings

# The spawns and resumes that this tool call makes.
dispatched contains found if {
	input.type == "tool.call"
	some name
	detected := data.tmpolicy.rules[name].delegation
	not name in settings.disabled_rules
	some found in detected
	found.kind != "poll"
}

# The sessions that an id or a name means, when this session uses it.
# An id never means the session itself, one above it, or one in another tree.
addressed(reference) := {target} if {
	target := session.lookup(reference)
	_in_tree(target)
	not _at_or_above(target.id)
} else := {child | some child in session.children; child.name == reference}

_in_tree(target) if target.root == session.node.root

_at_or_above(id) if id == input.session

_at_or_above(id) if id in data.graph.ancestors[input.session]
