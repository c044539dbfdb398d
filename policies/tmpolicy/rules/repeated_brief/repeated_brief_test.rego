package tmpolicy.rules.repeated_brief_test

import data.tmpolicy.rules.repeated_brief

_digest := crypto.sha256("find X")

_advised := {{"id": "repeated_brief", "text": concat(" ", [
	"## Repeated brief\nYou passed your own brief to a subagent unchanged, so it may do the same.",
	"Do the work yourself, or hand on one smaller part of it.",
])}}

_call(brief) := {"type": "tool.call", "session": "s", "tool": "task", "args": {"prompt": brief}}

test_advice[name] if {
	some name, [node, brief, want] in {
		"the same brief": [{"brief_digest": _digest}, " find X\n", _advised],
		"a smaller part": [{"brief_digest": _digest}, "find X in src", set()],
		"a lead has no brief": [{}, "find X", set()],
		"any candidate's brief": [{"candidates": [{"brief_digest": "other"}, {"brief_digest": _digest}]}, "find X", _advised],
	}
	repeated_brief.advice == want with input as _call(brief) with data.graph.sessions as {"s": node}
}

test_an_agent_with_no_role_is_left_alone if {
	repeated_brief.advice == set()
		with input as _call("find X")
		with data.graph.sessions as {"s": {"brief_digest": _digest}}
		with data.config.roles as {"team": {}}
}
