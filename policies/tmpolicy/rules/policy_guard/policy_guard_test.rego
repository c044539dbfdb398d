package tmpolicy.rules.policy_guard_test

import data.tmpolicy.lib.actions_test as did
import data.tmpolicy.rules.policy_guard

_asked(actions) := reasons if {
	call := {"type": "tool.call", "tool": "Bash", "policy": "/w/rules", "actions": actions, "commands": ["cat .tmpolicy/a ("]}
	items := policy_guard.ask with input as call
	reasons := {item.reason | some item in items}
}

_change := {"changing the policy or the hook settings needs approval"}

test_a_guarded_file_may_be_read_but_not_changed[path] if {
	some path in [
		"/w/rules", "/w/rules/data.yaml", "/x/.TMPolicy/a.rego", "/w/.claude/settings.json", "/h/.codex/hooks.json",
		"/w/.opencode/plugins/a.js", "/xdg/opencode/plugins/tmpolicy.js", "/etc/tmpolicy/disabled",
		"/h/.local/state/tmpolicy/org.json",
	]
	every kind in ["write", "delete"] {
		_asked([did.outside(kind, path, "other")]) == _change
	}
	_asked([did.outside("read", path, "other")]) == set()
}

test_other_files_are_free[path] if {
	some path in ["/w/rules.go", "/w/rules2/a", "/opencode/plugins/a"]
	_asked([did.outside("write", path, "other")]) == set()
}

test_the_defaults_are_guarded_too if {
	count(policy_guard.ask) == 1 with input as {"type": "tool.call", "actions": [did.file("write", ".tmpolicy/a")]}
}

test_deleting_a_folder_above_it if {
	_asked([did.file_with("delete", "app", {"recursive": true, "contents": [".tmpolicy"]})]) == _change
}

test_what_names_it_may_change_it if {
	_asked([{"kind": "unknown", "why": "code", "mentions": [did.file("path", "rules/data.yaml")]}]) == _change
	_asked([{"kind": "unknown", "why": "program", "words": ["*"]}]) == _change
}

test_stopping_the_daemon[run.argv] if {
	some run in [
		did.run("tmpolicy stop"), did.run("tmpolicy serve --org x"), did.run("tmpolicy uninstall codex"),
		did.run("pkill -f tmpolicy"), did.run_with("kill $(pgrep,tmpolicy)", {"fed_by": ["pgrep"]}),
	]
	_asked([run]) == {"stopping or rewiring tmpolicy needs approval"}
	_asked([did.run("tmpolicy check rules")]) == set()
}

test_moving_a_session if {
	policy_guard.ask == {{"reason": "moving a session needs approval, since tmpolicy may not be installed there"}}
		with input as {"type": "tool.call", "tool": "opencode_session_move"}
}
