package tmpolicy.lib.delegations_test

import data.tmpolicy.lib.delegations

_spawn := {"type": "tool.call", "session": "s", "tool": "task", "args": {"prompt": "p"}}

test_a_spawn_is_dispatched if {
	delegations.dispatched == {{"kind": "spawn", "brief": "p", "background": false}} with input as _spawn
}

test_a_poll_is_not if {
	delegations.dispatched == set() with input as object.union(_spawn, {"tool": "read_agent", "args": {"agent_id": "a"}})
}

test_a_disabled_rule_detects_nothing if {
	delegations.dispatched == set()
		with input as _spawn
		with data.config.rules as {"delegation_detection": {"enabled": false}}
}

test_addressed[reference] if {
	tree := {
		"sessions": {
			"top": {"id": "top", "root": "top"},
			"s": {"id": "s", "root": "top"},
			"c": {"id": "c", "root": "top", "name": "lint"},
			"other": {"id": "other", "root": "other"},
		},
		"children": {"s": ["c"]},
		"ancestors": {"s": ["top"]},
	}
	some reference, want in {"c": ["c"], "lint": ["c"], "typo": [], "s": [], "top": [], "other": []}
	found := delegations.addressed(reference) with input as _spawn with data.graph as tree
	[target.id | some target in found] == want
}
