package tmpolicy.rules.one_writer

import data.tmpolicy.lib.delegations
import data.tmpolicy.lib.session
import data.tmpolicy.lib.text

deny contains {"reason": sprintf("implementer %s is still at work; wait for it", [id])} if {
	input.type == "tool.call"
	some spawn in delegations.dispatched
	spawn.kind == "spawn"
	text.normalize(spawn.agent_type) == "implementer"
	some id in data.graph.descendants[session.node.root]
	other := data.graph.sessions[id]
	text.normalize(other.agent) == "implementer"
	other.status == "running"
}
