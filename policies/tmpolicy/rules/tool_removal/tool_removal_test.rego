package tmpolicy.rules.tool_removal_test

import data.tmpolicy.rules.tool_removal

_config := {"roles": {
	"plan": {"descendants": {"edit": "deny"}},
	"lead": {"permission": {"edit": "deny"}},
}}

_graph := {
	"sessions": {
		"plan": {"agent": "plan"},
		"lead": {"agent": "lead"},
		"middle": {"agent": "general"},
		"either": {"candidates": [{"parent": "lead", "agent": "general"}, {"parent": "plan", "agent": "general"}]},
		"both": {"candidates": [{"parent": "lead", "agent": "lead"}, {"parent": "plan", "agent": "general"}]},
		"nameless": {"candidates": [{"parent": "lead", "agent": "plan"}, {"parent": "lead", "agent": "general"}]},
	},
	"ancestors": {"grandchild": ["middle", "plan"], "worker": ["lead"], "under_nameless": ["nameless", "lead"]},
}

_effects[name] := items if {
	some name, items in {"remove": tool_removal.remove, "deny": tool_removal.deny, "ask": tool_removal.ask}
	count(items) > 0
}

_removed(reason) := {"remove": {{"tool": "Write", "reason": reason}}}

_denied(reason) := {"deny": {{"reason": reason}}}

_asked(reason) := {"ask": {{"reason": reason}}}

_own := "role lead denies edit"

_inherited := "role plan denies edit in its descendants"

# Doubt about who a session is gates its calls, and removes only what every candidate loses.
test_who_loses_a_tool[session][kind] if {
	some session, [on_request, on_call] in {
		"lead": [_removed(_own), _denied(_own)],
		"worker": [{}, {}],
		"plan": [{}, {}],
		"grandchild": [_removed(_inherited), _denied(_inherited)],
		"unknown": [{}, {}],
		"either": [{}, _denied(_inherited)],
		"under_nameless": [{}, _denied(_inherited)],
		"both": [_removed(_own), {"deny": {{"reason": _own}, {"reason": _inherited}}}],
	}
	some kind, want in {"request": on_request, "compaction": on_request, "tool.call": on_call}
	_effects == want
		with input as {"type": kind, "session": session, "tools": ["Read", "Write"], "tool": "Write"}
		with data.config as _config
		with data.graph as _graph
}
