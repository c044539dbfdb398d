package tmpolicy.rules.test_before_commit

import data.tmpolicy.lib.actions

facts := data.graph.facts[input.session]

edits if actions.changing("./**")[0]

remember contains {"key": "untested", "value": true} if {
	input.type == "tool.call"
	edits
}

# A result does not repeat its command, so note which call runs the tests.
remember contains {"key": "test_call", "value": input.call} if {
	input.type == "tool.call"
	input.commands == [data.config.test_command]
}

# A run that began before the edit says nothing about it.
forget contains {"key": "test_call"} if {
	input.type == "tool.call"
	edits
}

forget contains {"key": "untested"} if {
	input.type == "tool.result"
	input.call == facts.test_call
	not input.error
}

deny contains {"reason": sprintf("run `%s` by itself, and commit once it passes", [data.config.test_command])} if {
	input.type == "tool.call"
	facts.untested
	count(actions.running("git commit*")) > 0
}
