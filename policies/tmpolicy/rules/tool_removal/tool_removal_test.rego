package tmpolicy.rules.tool_removal_test

import data.tmpolicy.rules.tool_removal

_config := {"roles": {
	"plan": {"descendants": {"edit": "deny"}},
	"lead": {"permission": {"edit": "deny"}},
	"coder": {"permission": {
		"shell": {"git push*": "ask", "rm -rf *": "deny"},
		"edit": {"*.env": "deny", "vendor/*": "ask"},
		"webfetch": {"*": "ask", "https://go.dev/*": "allow"},
		"subagent": {"general-purpose": "deny"},
		"mcp__db__query": {"*DROP*": "deny"},
	}},
}}

_graph := {
	"sessions": {
		"plan": {"agent": "plan"},
		"lead": {"agent": "lead"},
		"middle": {"agent": "general"},
		"top": {"workspace": "/w"},
		"in_subfolder": {"root": "top", "workspace": "/w/web"},
		"elsewhere": {"root": "top", "workspace": "/w2"},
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

_shell_patch := {"host": "codex", "tool": "Bash", "commands": ["apply_patch"]}

_generalist := _denied(`role coder denies subagent "general-purpose"`)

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
		"arguments inside a string": [{"tool": "WebFetch", "args": `{"url": "https://go.dev/doc"}`}, {}],
		"another url": [{"tool": "WebFetch", "args": {"url": "https://example.com"}}, _web],
		"from the project, in a subfolder": [
			{"tool": "Edit", "workspace": "/w/web", "policy": "/w/.tmpolicy", "paths": ["/w/vendor/a"]},
			_vendored,
		],
		"not from a home folder": [{"tool": "Edit", "policy": "/home/me/.tmpolicy", "paths": ["/home/me/vendor/a"]}, {}],
		"from the root's workspace": [{"tool": "Edit", "session": "in_subfolder", "paths": ["/w/vendor/a"]}, _vendored],
		"from a child's own, if apart": [{"tool": "Edit", "session": "elsewhere", "paths": ["/w2/vendor/a"]}, _vendored],
		"with no workspace": [{"tool": "Edit", "paths": ["/vendor/a"]}, _vendored],
		"a patch sent to the shell": [object.union(_shell_patch, {"paths": ["/w/.env"]}), _secret],
		"the same, with no right to edit": [object.union(_shell_patch, {"agent": "lead"}), _denied(_own)],
		"a redirection is no edit": [object.union(_shell_patch, {"commands": ["ls"], "paths": ["/w/.env"]}), {}],
		"an agent type in another case": [{"tool": "task", "args": {"subagent_type": "General-Purpose"}}, _generalist],
		"the host's default agent type": [{"tool": "Agent", "host": "claude-code", "args": {"prompt": "p"}}, _generalist],
		"a brief is no agent type": [{"tool": "task", "args": {"prompt": "general-purpose"}}, {}],
		"any argument of another tool": [
			{"tool": "mcp__db__query", "args": {"database": "main", "sql": "DROP TABLE x"}},
			_denied(`role coder denies mcp__db__query "*DROP*"`),
		],
		"no arguments": [{"tool": "WebFetch", "args": null}, _web],
	}
	_effects == want
		with input as object.union({"type": "tool.call", "session": "s", "agent": "coder"}, call)
		with data.config as _config
		with data.graph as _graph
}

test_patterns_as_people_write_them[tool][pattern][subject] if {
	some [tool, pattern, subject, fits] in [
		["read", "./secrets/**", "/w/secrets/a", true],
		["read", "config/", "/w/config/a", true],
		["read", "config/", "/w/configs", false],
		["read", "src/**/*.go", "/w/src/a.go", true],
		["read", "src/**/*.go", "/w/src/x/y/a.go", true],
		["read", "~/.ssh/", "/home/me/.ssh/id", true],
		["shell", "rm -rf /", "rm -rf /tmp/x", false],
		["webfetch", "example.org", "https://me@Example.org.:8443/a", true],
		["webfetch", "domain:example.org", "https://example.org/a", true],
		["webfetch", "*.example.org", "https://www.example.org/a", true],
		["webfetch", "example.org/docs/*", "http://example.org/docs/a", true],
		["webfetch", "example.org", "https://example.org@example.com/", false],
		["webfetch", "example.org", `https://example.com\@example.org/`, false],
	]
	views := {"read": {"paths": [subject]}, "shell": {"commands": [subject]}, "webfetch": {"args": {"url": subject}}}
	denials := tool_removal.deny
		with input as object.union({"type": "tool.call", "session": "s", "tool": tool, "workspace": "/w"}, views[tool])
		with data.config.roles as {"*": {"permission": {tool: {pattern: "deny"}}}}
	denied := count(denials) > 0
	denied == fits
}
