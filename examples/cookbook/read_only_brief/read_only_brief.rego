package tmpolicy.rules.read_only_brief

import data.tmpolicy.lib.delegations
import data.tmpolicy.lib.tools

remember contains {"key": "read_only", "value": true, "for": "child"} if {
	input.type == "tool.call"
	some spawn in delegations.dispatched
	contains(spawn.brief, "[[read-only]]")
}

# Calls to a removed tool are refused as well, with no further clause.
remove contains {"tool": tool, "reason": "the brief says [[read-only]]"} if {
	input.type in {"request", "compaction"}
	some id in array.concat([input.session], data.graph.ancestors[input.session])
	data.graph.facts[id].read_only
	some tool in input.tools
	tools.canonical(tool) in {"edit", "write", "patch", "shell"}
}
