package tmpolicy.rules.no_push_after_web

import data.tmpolicy.lib.actions
import data.tmpolicy.lib.session
import data.tmpolicy.lib.tools

remember contains {"key": "saw_web", "value": true} if {
	input.type == "tool.call"
	true in {count(actions.fetches) > 0, tools.canonical(input.tool) == "websearch"}
}

ask contains {"reason": "an agent in this tree has read the web, so a person approves the push"} if {
	input.type == "tool.call"
	count(actions.running("git push*")) > 0
	some id in array.concat([session.node.root], data.graph.descendants[session.node.root])
	data.graph.facts[id].saw_web
}
