package tmpolicy.rules.tool_removal_test

import data.tmpolicy.rules.tool_removal

_config := {"roles": {
	"plan": {"descendants": {"edit": "deny"}},
	"lead": {"permission": {"edit": "deny"}},
	"coder": {"permission": {
		"shell": {"git push*": "ask", "rm -rf *": "deny"},
		"edit": {"*.env": "deny", "vendor/*": "ask"},
		"webfetch": {"*": "ask", "https://go.dev/*": "allow"},
	}},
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

_secret := _denied(`role coder denies edit "*.env"`)

_vendored := _asked(`role coder needs approval for edit "vendor/*"`)

_web := _asked("role coder needs approval for webfetch")

test_arguments[name] if {
	some name, [call, want] in {
		"harmless commands": [{"tool": "Bash", "commands": ["cd x", "git status"]}, {}],
		"each command": [
			{"tool": "Bash", "commands": ["cd x", "git push", "rm -rf x"]},
			object.union(
				_asked(`role coder needs approval for shell "git push*"`),
				_denied(`role coder denies shell "rm -rf *"`),
			),
		],
		"unparsed": [
			{"tool": "Bash", "commands": ["a ("], "unparsed": true},
			_asked("role coder gates Bash by command, and this one cannot be parsed"),
		],
		"each path": [{"tool": "apply_patch", "paths": ["/w/a.go", "/w/.env"]}, _secret],
		"a file tool's command": [{"tool": "str_replace_editor", "commands": ["create"], "paths": ["/w/.env"]}, _secret],
		"from the workspace": [{"tool": "Edit", "workspace": "/w/", "paths": ["/w/vendor/a"]}, _vendored],
		"in a worktree": [{"tool": "Edit", "workspace": "/w", "paths": ["/w/.claude/worktrees/x/vendor/a"]}, _vendored],
		"a monitor": [{"tool": "Monitor", "commands": ["rm -rf x"]}, _denied(`role coder denies shell "rm -rf *"`)],
		"on Windows": [{"tool": "Edit", "workspace": `C:\w`, "paths": ["C:/w/vendor/a"]}, _vendored],
		"an allowed url": [{"tool": "WebFetch", "args": {"url": "https://go.dev/doc"}}, {}],
		"another url": [{"tool": "WebFetch", "args": {"url": "https://example.com"}}, _web],
		"no arguments": [{"tool": "WebFetch", "args": null}, _web],
	}
	_effects == want
		with input as object.union({"type": "tool.call", "session": "s", "agent": "coder"}, call)
		with data.config as _config
}
