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
addressed(reference) := {target} if {
	target := data.graph.sessions[reference]
} else := {child | some child in session.children; child.name == reference}
