package tmpolicy.lib.lint_test

import data.tmpolicy.lib.lint

found(config) := {[finding.level, finding.at] | some finding in findings} if {
	# regal ignore:with-outside-test-context
	findings := lint.findings with data.config as config
}

test_a_sound_config_has_no_findings if {
	found({
		"roles": {" Team ": {"lead": true, "permission": {"Bash": {"rm *": "deny"}, "*": "deny"}}},
		"always_offered": ["read"],
		"notes": [{"id": "a", "agents": ["TEAM", "*"]}, {"id": "b", "audience": "lead"}],
	}) == set()
}

test_a_note_needs_a_role if {
	notes := [{"id": "a", "agents": ["ghost"]}]
	found({"roles": {"team": {}}, "notes": notes}) == {["error", ["notes", 0, "agents", 0]]}
	found({"roles": {"*": {}}, "notes": notes}) == {["doubt", ["notes", 0, "agents", 0]]}
	found({"notes": [{"id": "a"}]}) == {["error", ["notes", 0]]}
}

test_notes_that_reach_nobody_or_share_an_id if {
	found({"roles": {"*": {}}, "notes": [{"id": "a", "agents": []}, {"id": "a", "audience": "lead"}]}) == {
		["error", ["notes", 0, "agents"]],
		["error", ["notes", 1, "audience"]],
		["error", ["notes", 1, "id"]],
	}
}

test_keys_that_match_nothing if {
	found({"roles": {"a": {"descendants": {"Bash(rm *)": "deny", "read": {"": "deny"}, "edti": "deny"}}}}) == {
		["error", ["roles", "a", "descendants", "Bash(rm *)"]],
		["error", ["roles", "a", "descendants", "read"]],
		["hunch", ["roles", "a", "descendants", "edti"]],
	}
}

test_tool_names_with_stray_characters if {
	every key in ["edit.", "edit;", "edit|write", "“mcp__github__*”", "edit\u00a0", "ｅｄｉｔ", "mcp__github__.*"] {
		found({"roles": {"a": {"permission": {key: "deny"}}}}) == {["error", ["roles", "a", "permission", key]]}
	}
	found({"always_offered": ["read grep"]}) == {["error", ["always_offered", 0]]}
	found({"roles": {"a": {"permission": {"functions.*": "deny", "wiki-検索": "deny"}}}}) == {["hunch", [
		"roles", "a",
		"permission", "wiki-検索",
	]]}
}

test_role_names_that_fit_no_agent if {
	every name in ["", "reviewer,", "reviewer, tester", "review*", "“reviewer”", "“*”"] {
		found({"roles": {name: {}}}) == {["error", ["roles", name]]}
	}
	every name in ["reviewer.", "@reviewer", "review\u200ber"] {
		found({"roles": {name: {}}}) == {["warning", ["roles", name]]}
	}
	found({"roles": {" * ": {}, "Planner (deep)": {}, "plugin:reviewer": {}, "devil’s advocate": {}}}) == set()
}

test_patterns_that_were_pasted if {
	every pattern, level in {"“rm *”": "error", "rm\u00a0*": "error", " rm *": "error", "rm:*": "warning"} {
		config := {"roles": {"a": {"permission": {"Bash": {pattern: "deny"}}}}}
		found(config) == {[level, ["roles", "a", "permission", "Bash", pattern]]}
	}
}

test_denies_that_always_offered_overrides if {
	permission := {"View": "deny", "edit": "deny", "grep": {"secret": "deny"}}
	found({"roles": {"a": {"permission": permission}}, "always_offered": ["read", "write", "grep"]}) == {
		["warning", ["roles", "a", "permission", "View"]],
		["warning", ["roles", "a", "permission", "edit"]],
	}
}

test_patterns_that_never_match[pattern] if {
	some [tool, pattern] in [
		["shell", "git  push*"], ["shell", "git push "], ["read", "../secrets/*"], ["edit", "{workspace}/a"],
		["edit", "$PWD/a"], ["edit", "!src/*"], ["webfetch", "https://example.com"],
	]
	found({"roles": {"a": {"permission": {tool: {pattern: "deny"}}}}}) == {["warning", ["roles", "a", "permission", tool, pattern]]}
}

test_a_pattern_that_another_always_overrides if {
	found({"roles": {"a": {"permission": {"edit": {"src/gen/": "deny", "src/gen/**": "allow", "src/gen/a": "allow"}}}}}) == {[
		"warning",
		["roles", "a", "permission", "edit", "src/gen/**"],
	]}
	found({"roles": {
		"*": {"permission": {"shell": {"git push*": "deny"}}},
		"a": {"permission": {"shell": {"git push origin x": "allow", "git log": "allow"}}},
	}}) == {["warning", ["roles", "a", "permission", "shell", "git push origin x"]]}
}
