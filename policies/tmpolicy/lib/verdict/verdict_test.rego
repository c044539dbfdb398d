package tmpolicy.lib.verdict_test

import data.tmpolicy.lib.verdict

_call := {"type": "tool.call", "tool": "Bash"}

_note := {"id": "n", "text": "N"}

test_no_opinion_is_empty if verdict.merge({"a": {"deny": set()}}) == {} with input as _call

test_each_offered_tool_goes_once_in_the_offered_order if {
	outputs := {
		"b": {"remove": {{"tool": "shell", "reason": "B"}, {"tool": "edit", "reason": "B"}}},
		"a": {"remove": {{"tool": "bash", "reason": "A"}, {"tool": "absent", "reason": "A"}}},
	}
	verdict.merge(outputs) == {"remove": [
		{"tool": "Edit", "rule": "b", "reason": "B"},
		{"tool": "Bash", "rule": "a", "reason": "A"},
	]} with input as {"type": "request", "tools": ["Edit", "Read", "Bash"]}
}

test_text_sorts_by_rule_then_order_then_id if {
	outputs := {
		"b": {"keep": {{"id": "x", "text": "X", "order": 1}, {"id": "z", "text": "Z"}, {"id": "y", "text": "Y"}}},
		"a": {"keep": {_note}},
	}
	verdict.merge(outputs) == {"keep": [
		{"id": "n", "text": "N", "rule": "a"},
		{"id": "y", "text": "Y", "rule": "b"},
		{"id": "z", "text": "Z", "rule": "b"},
		{"id": "x", "text": "X", "rule": "b"},
	]} with input as {"type": "compaction"}
}

test_effects_that_do_not_fit_the_event_are_dropped if {
	outputs := {"a": {"notes": {_note}, "keep": {_note}, "deny": {{"reason": "D"}}, "delegation": {{"kind": "poll"}}}}
	verdict.merge(outputs) == {} with input as {"type": "prompt"}
}

test_deny_beats_ask if {
	outputs := {"a": {"ask": {{"reason": "A"}}}, "b": {"deny": {{"reason": "D"}}}}
	verdict.merge(outputs) == {"gate": {"effect": "deny", "rule": "b", "reason": "D"}} with input as _call
}

test_ask_denies_where_the_host_cannot_ask if {
	outputs := {"a": {"ask": {{"reason": "A"}}}}
	verdict.merge(outputs) == {"gate": {"effect": "ask", "rule": "a", "reason": "A"}} with input as _call
	verdict.merge(outputs) == {"gate": {
		"effect": "deny", "rule": "a",
		"reason": "A, and this host cannot ask for approval",
	}} with input as object.union(_call, {"cannot_ask": true})
}

test_only_the_called_tool_is_refused if {
	outputs := {"a": {"refused": {{"tool": "edit", "reason": "A"}}}, "b": {"refused": {{"tool": "shell", "reason": "B"}}}}
	verdict.merge(outputs) == {"gate": {"effect": "deny", "rule": "b", "reason": "B"}} with input as _call
}

test_a_failure_denies_unless_the_rule_only_adds_text if {
	outputs := {
		"a": {"failure": {"message": "A", "effects": ["notes", "tally"]}},
		"b": {"failure": {"message": "B", "effects": ["notes", "deny", "ask"]}},
	}
	verdict.merge(outputs) == {
		"errors": [{"rule": "a", "message": "A", "grave": false}, {"rule": "b", "message": "B", "grave": true}],
		"gate": {"effect": "deny", "rule": "b", "reason": "rule b failed: B"},
	} with input as _call
}

test_claims_that_agree_add_up if {
	outputs := {"a": {"delegation": {{"kind": "spawn", "name": "n"}}}, "b": {"delegation": {{"kind": "spawn", "id": "i"}}}}
	verdict.merge(outputs) == {"delegation": {"kind": "spawn", "name": "n", "id": "i"}} with input as _call
}

test_claims_that_disagree_are_an_error if {
	message := "it disagrees with a about the delegation's kind"
	verdict.merge({"a": {"delegation": {{"kind": "spawn"}}}, "b": {"delegation": {{"kind": "poll"}}}}) == {
		"errors": [{"rule": "b", "message": message, "grave": true}],
		"gate": {"effect": "deny", "rule": "b", "reason": concat(": ", ["rule b failed", message])},
	} with input as _call
}

test_shadow_mode_hides_effects_and_keeps_the_books if {
	outputs := {"a": {"deny": {{"reason": "D"}}, "forget": {{"key": "k"}}}, "off": {"advice": {_note}}}
	verdict.merge(outputs) == {
		"forget": [{"key": "k", "rule": "a"}],
		"shadow": {"gate": {"effect": "deny", "rule": "a", "reason": "D"}},
	}
		with input as _call
		with data.config.rules as {"a": {"mode": "shadow"}, "off": {"enabled": false}}
}

test_a_prompt_is_refused_unless_the_host_made_it if {
	outputs := {"a": {"deny_prompt": {{"reason": "A"}}}}
	verdict.merge(outputs) == {"deny_prompt": [{"rule": "a", "reason": "A"}]} with input as {"type": "prompt"}
	verdict.merge(outputs) == {} with input as {"type": "prompt", "synthetic": true}
}

test_only_a_failed_rule_that_refuses_prompts_refuses_one if {
	outputs := {
		"a": {"failure": {"message": "A", "effects": ["deny"]}},
		"b": {"failure": {"message": "B", "effects": ["deny_prompt"]}},
	}
	verdict.merge(outputs).deny_prompt == [{"rule": "b", "reason": "rule b failed: B"}] with input as {"type": "prompt"}
}
