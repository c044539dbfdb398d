package tmpolicy.rules.no_push_after_web

import data.tmpolicy.lib.session
import data.tmpolicy.lib.tools

remember contains {"key": "saw_web", "value": true} if {
	input.type == "tool.call"
	tools.canonical(input.tool) in {"webfetch", "websearch"}
}

ask contains {"reason": "an agent in this tree has read the web, so a person approves the push"} if {
	input.type == "tool.call"
	some command in input.commands
	startswith(command, "git push")
	root := session.node.root
	some id in array.concat([root], data.graph.descendants[root])
	data.graph.facts[id].saw_web
}
