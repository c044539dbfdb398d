package tmpolicy.rules.limits_test

import data.tmpolicy.rules.limits

test_a_budget_warns_once_and_then_denies[[kind, tokens, facts]] if {
	some [kind, tokens, facts, want] in [
		["usage", 799, {}, set()],
		["usage", 800, {}, {"advice", "tell", "remember"}],
		["usage", 900, {"tree_tokens_warned": true}, set()],
		["tool.call", 999, {}, set()],
		["tool.call", 1000, {}, {"deny"}],
	]
	sets := {"deny": limits.deny, "advice": limits.advice, "tell": limits.tell, "remember": limits.remember}
		with input as {"type": kind, "session": "s", "tool": "Read"}
		with data.config as {"limits": {"tree_tokens": 1000}}
		with data.graph as {"usage": {"s": {"tree": {"total_tokens": tokens}}}, "facts": {"s": facts}}
	{name | some name, items in sets; count(items) > 0} == want
}
