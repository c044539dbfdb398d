package tmpolicy.rules.policy_guard_test

import data.tmpolicy.rules.policy_guard

_call(fields) := object.union({"type": "tool.call", "tool": "Bash", "workspace": "/w", "policy": "/w/rules"}, fields)

_asked contains item.reason if some item in policy_guard.ask

_change := {"changing the policy or the hook settings needs approval"}

test_a_guarded_file_may_be_read_but_not_written[path] if {
	some path in ["/w/rules/data.yaml", "/x/.TMPolicy/a.rego", "/w/.claude/settings.json", "/h/.codex/hooks.json"]
	_asked == _change with input as _call({"tool": "Write", "paths": [path]})
	_asked == set() with input as _call({"tool": "view", "paths": [path]})
}

test_other_files_are_free if {
	_asked == set() with input as _call({"tool": "Write", "paths": ["/w/rules.go", "/w/rules2/a", "/opencode/plugins/a"]})
}

test_commands_that_may_change_it[command] if {
	some command in [
		"rm -rf .tmpolicy", "mv ./rules x", "sed -i s/a/b/ rules/data.yaml", "dd of=/w/rules/a",
		"git diff --output .tmpolicy/a", "rg --pre rm x .tmpolicy", "find .tmpolicy -delete",
		"find .tmpolicy -exec rm {} +", "rm .opencode/plugins/a.js", "rm /xdg/opencode/plugins/tmpolicy.js",
		"touch /etc/tmpolicy/disabled", "rm ~/.local/state/tmpolicy/org.json",
	]
	_asked == _change with input as _call({"commands": [command]})
}

test_commands_that_do_not[command] if {
	some command in [
		"cat rules/data.yaml", "rg deny .tmpolicy", "git add .tmpolicy", "tmpolicy check rules", "make test",
		"find . -not -path ./.claude/*",
	]
	_asked == set() with input as _call({"commands": [command]})
}

test_a_redirection_is_a_write if {
	_asked == _change with input as _call({"commands": ["echo x"], "paths": ["/w/rules/data.yaml"]})
}

test_an_unparsed_line_is_no_read if {
	_asked == _change with input as _call({"commands": ["cat .tmpolicy/a ("], "unparsed": true})
}

test_a_shell_inside_the_folder if {
	_asked == _change with input as _call({"commands": ["rm data.yaml"], "workspace": "/x/.tmpolicy"})
}

test_stopping_the_daemon[command] if {
	some command in [
		"tmpolicy stop", "tmpolicy serve --org x", "/bin/tmpolicy uninstall codex",
		"tmpolicy --policy x init", "pkill -f tmpolicy",
	]
	_asked == {"stopping or rewiring tmpolicy needs approval"} with input as _call({"commands": [command]})
}

test_moving_a_session if {
	_asked == {"moving a session needs approval, since tmpolicy may not be installed there"}
		with input as _call({"tool": "opencode_session_move"})
}
