package tmpolicy.rules.team_exception

import data.tmpolicy.lib.actions

deny contains {"reason": "deploys go through the pipeline"} if {
	input.type == "tool.call"
	count(actions.running("kubectl apply*")) > 0
	not _is_excepted
}

_is_excepted if time.now_ns() < time.parse_ns("2006-01-02", data.config.exceptions[input.signals.labels.team])
