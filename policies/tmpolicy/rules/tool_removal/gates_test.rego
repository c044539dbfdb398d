package tmpolicy.rules.tool_removal_test

import data.tmpolicy.lib.actions_test as did
import data.tmpolicy.rules.tool_removal

_coder := {"roles": {"coder": {"permission": {
	"shell": {"git push*": "ask", "rm -rf *": "deny"},
	"read": {"./vault/keys/": "deny"},
	"edit": {"*.env": "deny", "vendor/*": "ask"},
	"webfetch": {"*": "ask", "https://go.dev/*": "allow"},
	"subagent": {"general-purpose": "deny"},
	"glob": {"vault/*": "deny"},
	"question": "ask",
	"mcp__db__query": {"*DROP*": "deny"},
	"mcp__chat__post": {"*": "deny", "channel=#eng": "allow", "hello*": "allow"},
	"mcp__gh": "deny",
}}}}

_shell(actions) := {"tool": "Bash", "actions": actions}

_fetch(url) := {"kind": "fetch", "url": url}

_unknown(fields) := object.union({"kind": "unknown"}, fields)

_secret := _denied(`role coder denies edit "*.env"`)

_pushed := `role coder needs approval for shell "git push*"`

_keys := `role coder denies read "./vault/keys/"`

_generalist := _denied(`role coder denies subagent "general-purpose"`)

_web := "role coder needs approval for webfetch"

_dropped := _denied(`role coder denies mcp__db__query "*DROP*"`)

_calls := {
	"harmless commands": [_shell([did.run("cd x"), did.run("git status")]), {}],
	"each command": [
		_shell([did.run("git push"), did.run("rm -rf x")]),
		object.union(_asked(_pushed), _denied(`role coder denies shell "rm -rf *"`)),
	],
	"after a global option": [_shell([did.run("git --no-pager push")]), _asked(_pushed)],
	"unparsed": [
		_shell([_unknown({"why": "program", "words": ["*"]})]),
		{"ask": {{"reason": sprintf("%s, and some of this call is computed or cannot be parsed", [gate])} |
			some gate in [_pushed, `role coder denies shell "rm -rf *"`]
		}},
	],
	"a named command": [
		_shell([did.run_with("new git push", {"mentions": [did.run("git push")]})]),
		_asked(sprintf("%s, and this call names it", [_pushed])),
	],
	"a named path": [
		_shell([_unknown({"why": "code", "mentions": [did.file("path", "vault/keys/a")]})]),
		_asked(sprintf("%s, and this call names it", [_keys])),
	],
	"a computed url": [
		_shell([_unknown({"why": "target", "access": "fetch"})]),
		_asked(sprintf("%s, and this call does not show all that it touches", [_web])),
	],
	"a computed file, with no reason to ask": [_shell([_unknown({"why": "target", "access": "write"})]), {}],
	"each path": [{"tool": "apply_patch", "actions": [did.file("write", "a.go"), did.file("write", ".env")]}, _secret],
	"a redirection": [_shell([did.file_with("write", ".env", {})]), _secret],
	"in a deleted folder": [_shell([did.file_with("delete", "svc", {"recursive": true, "contents": [".env"]})]), _secret],
	"below a copied folder": [_shell([did.file_with("read", "vault", {"recursive": true, "by": "cp"})]), _denied(_keys)],
	"below a searched folder": [_shell([did.file_with("read", "vault", {"recursive": true, "by": "grep"})]), {}],
	"a tool whose name says that it writes": [
		{"tool": "mcp__fs__write_file", "actions": [object.union(did.file("write", ".env"), {"guessed": true})]},
		_secret,
	],
	"a listing": [{"tool": "Glob", "workspace": "/w", "paths": ["/w/vault/a"]}, _denied(`role coder denies glob "vault/*"`)],
	"a monitor": [{"tool": "Monitor", "actions": [did.run("rm -rf x")]}, _denied(`role coder denies shell "rm -rf *"`)],
	"an allowed url": [{"tool": "WebFetch", "actions": [_fetch("https://go.dev/doc")]}, {}],
	"another url": [{"tool": "WebFetch", "actions": [_fetch("https://example.com")]}, _asked(_web)],
	"curl": [_shell([object.union(_fetch("https://example.com"), {"by": "curl"})]), _asked(_web)],
	"curl to this machine": [_shell([object.union(_fetch("http://localhost"), {"by": "curl", "loopback": true})]), {}],
	"no arguments": [{"tool": "WebFetch", "args": null}, _asked(_web)],
	"a plain ask": [{"tool": "AskUserQuestion"}, _asked("role coder needs approval for question")],
	"an agent type in another case": [{"tool": "task", "args": {"subagent_type": "General-Purpose"}}, _generalist],
	"the host's default agent type": [{"tool": "Agent", "host": "claude-code", "args": {"prompt": "p"}}, _generalist],
	"a brief is no agent type": [{"tool": "task", "args": {"prompt": "general-purpose"}}, {}],
	"any argument, at any depth": [{"tool": "mcp__db__query", "args": {"name": "q", "all": [{"sql": "DROP x"}]}}, _dropped],
	"arguments inside a string": [{"tool": "mcp__db__query", "args": `{"sql": "DROP x"}`}, _dropped],
	"an argument by name": [{"tool": "mcp__chat__post", "args": {"channel": "#eng", "text": "a"}}, {}],
	"the main argument": [{"tool": "mcp__chat__post", "args": {"query": "hello", "text": "a"}}, {}],
	"a name in another's text": [
		{"tool": "mcp__chat__post", "args": {"channel": "#all", "text": "channel=#eng"}},
		_denied("role coder denies mcp__chat__post"),
	],
	"a server's resources": [{"tool": "ReadMcpResourceTool", "args": {"server": "gh"}}, _denied("role coder denies mcp__gh")],
}

test_calls[name] if {
	some name, [call, want] in _calls
	_effects == want
		with input as object.union({"type": "tool.call", "session": "s", "agent": "coder"}, call)
		with data.config as _coder
}

_strict := {"roles": {"*": {"permission": {
	"edit": {"*": "deny", "docs/": "allow"},
	"shell": {"*": "ask", "npm test*": "allow", "npx vitest*": "allow", "ls -l -a": "allow"},
}}}}

test_allow_lists[name] if {
	npm := did.run("npm test")
	some name, [actions, want] in {
		"a harmless wrapper": [[did.run_with("timeout 5 npm test", {"wrapper": true}), npm], set()],
		"sudo": [[did.run("sudo npm test"), npm], {"ask"}],
		"a runner": [[did.run_with("npx vitest", {"runner": true}), did.run_with("vitest", {"parent": 0})], set()],
		"another machine": [[npm, did.run_with("ls", {"remote": true})], set()],
		"options in another order": [[did.run("ls -a -l")], set()],
		"only bookkeeping": [[did.run_with("cd x", {"builtin": true})], {"ask"}],
		"nothing": [[], {"ask"}],
		"the temporary folder": [[npm, did.outside("write", "/tmp/a", "temp")], set()],
		"the workspace's docs": [[npm, did.file_with("write", "docs/a", {})], set()],
		"other docs": [[npm, did.outside("write", "/srv/docs/a", "other")], {"deny"}],
		"a computed target": [[npm, _unknown({"why": "target", "access": "delete"})], {"ask"}],
		"inline code": [[npm, _unknown({"why": "code"})], {"ask"}],
		"a computed program": [[npm, _unknown({"why": "program", "words": ["*", "x"]})], {"ask"}],
	}
	object.keys(_effects) == want
		with input as {"type": "tool.call", "session": "s", "tool": "Bash", "actions": actions}
		with data.config as _strict
}

test_a_prompt_that_attaches_a_denied_file if {
	tool_removal.deny_prompt == {{"reason": sprintf("%s, which this prompt attaches", [_keys])}}
		with input as {"type": "prompt", "session": "s", "agent": "coder", "actions": [did.file("read", "vault/keys/a")]}
		with data.config as _coder
}
