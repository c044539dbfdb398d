package tmpolicy.rules.stop_retrying

default failures := 0

failures := data.graph.facts[input.session].failures

remember contains {"key": "failures", "value": failures + 1} if {
	input.type == "tool.result"
	input.error
}

forget contains {"key": "failures"} if {
	input.type == "tool.result"
	not input.error
	failures > 0
}

advice contains {"id": "stuck", "text": "Three calls in a row have failed. Find the cause before you try again."} if {
	input.type == "tool.result"
	input.error
	failures == 2
}
