# METADATA
# title: Tool removal
# description: |
#   Applies the roles' permission matrices. This file takes tools away. gates.rego judges calls, from what
#   own_entry.rego, across_tools.rego and doubts.rego find.
package tmpolicy.rules.tool_removal

import data.tmpolicy.lib.lineage
import data.tmpolicy.lib.matrix

# A tool goes when the session loses it whoever it turns out to be.
remove contains item if {
	input.type in {"request", "compaction"}
	certain := {matrix.sources(identity.agent, lineage.agents(lineage.certain(identity.ancestors))) |
		some identity in lineage.identities
	}
	not set() in certain
	some item in _lost_by_all(certain, input.tools)
}

_lost_by_all(alternatives, offered) := {{"tool": tool, "reason": min(union(reasons))} |
	some tool in offered
	reasons := {{matrix.removal(source, tool) | some source in sources} | some sources in alternatives}
	not set() in reasons
}
