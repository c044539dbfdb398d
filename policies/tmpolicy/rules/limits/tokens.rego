package tmpolicy.rules.limits

# Past its budget a tree makes no more calls. Each agent can still give its answer.
deny contains {"reason": sprintf("%s is used up; stop, and say what is done and what is left", [_budget])} if {
	input.type == "tool.call"
	_share_used >= 1
}

advice contains {"id": "tree_tokens", "text": sprintf("%s Finish the most important part first.", [_warning])} if {
	input.type == "usage"
	_needs_warning
}

tell contains {"text": _warning} if {
	input.type == "usage"
	_needs_warning
}

remember contains {"key": "tree_tokens_warned", "value": true} if {
	input.type == "usage"
	_needs_warning
}

_needs_warning if {
	_share_used >= 0.8
	not data.graph.facts[input.session].tree_tokens_warned
}

# The limit is looked at first, so that no tree is added up without one.
_share_used := share if {
	limit := _limit("tree_tokens")
	share := data.graph.usage[input.session].tree.total_tokens / max([limit, 1])
}

_budget := sprintf("the budget of %d tokens for this session and its subagents", [_limit("tree_tokens")])

_warning := sprintf("Over 80%% of %s is used.", [_budget])
