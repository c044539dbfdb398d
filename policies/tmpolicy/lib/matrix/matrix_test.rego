package tmpolicy.lib.matrix_test

import data.tmpolicy.lib.matrix

_source := ["r", "permission"]

_config(permission) := {"roles": {"r": {"permission": permission}}, "always_offered": ["grep"]}

_removed(offered) := {tool: matrix.removal(_source, tool) | some tool in offered}

_ruling(tool, subject) := [ruling | ruling := matrix.ruling(_source, tool, {subject})]

test_sources if {
	roles := {
		"*": {"permission": {"a": "deny"}},
		"Plan": {"permission": {"b": "deny"}, "descendants": {"c": "deny"}},
		"empty": {"permission": null, "descendants": {}},
		"bare": null,
	}
	matrix.sources("empty", {"plan", "empty", "bare"}) == {["*", "permission"], ["Plan", "descendants"]}
		with data.config.roles as roles
}

test_only_a_literal_deny_removes if {
	_removed(["a", "b", "c", "d"]) == {"a": "role r denies a"}
		with data.config as _config({"a": "deny", "b": "ask", "c": {"*": "deny"}, "d": "allow"})
}

test_exact_beats_implied_beats_glob if {
	permission := {"*": "deny", "edit": "allow", "patch": "deny"}
	_removed(["Edit", "Write", "apply_patch", "NewTool", "Grep"]) == {
		"apply_patch": "role r denies patch",
		"NewTool": "role r denies *",
	}
		with data.config as _config(permission)
}

test_a_longer_glob_beats_a_shorter if {
	_removed(["tm_a", "tm_b"]) == {"tm_a": "role r denies tm_*"}
		with data.config as _config({"tm_*": "deny", "tm_b*": "allow"})
}

test_of_two_spellings_the_stricter_wins if {
	_removed(["shell"]) == {"shell": "role r denies bash"}
		with data.config as _config({"bash": "deny", "shell": "allow"})
}

test_a_key_may_name_a_whole_mcp_server if {
	_removed(["db-drop", "db-get", "dbx-drop"]) == {
		"db-drop": "role r denies mcp__db",
	}
		with data.config as _config({"mcp__db": "deny", "mcp__db__get": "allow"})
}

test_the_most_specific_pattern_rules[command] if {
	permission := {"*": "deny", "shell": {"git *": "allow", "git push *": "ask", "git push -n": "allow"}}
	some command, [effect, reason] in {
		"git log": ["allow", `role r allows shell "git *"`],
		"git push": ["ask", `role r needs approval for shell "git push *"`],
		"git push -n": ["allow", `role r allows shell "git push -n"`],
		"rm x": ["deny", "role r denies *"],
	}
	_ruling("Bash", command) == [{"effect": effect, "reason": reason}]
		with data.config as _config(permission)
}

test_a_tilde_is_any_home_folder if {
	_ruling("Read", "/home/a/.ssh/id") == [{
		"effect": "deny",
		"reason": `role r denies read "~/.ssh/*"`,
	}]
		with data.config as _config({"read": {"~/.ssh/*": "deny"}})
}

test_always_offered_lifts_no_gate_on_arguments if {
	_ruling("rg", "a.env") == []
		with data.config as _config({"grep": "deny"})
	_ruling("rg", "a.env") == [{"effect": "deny", "reason": `role r denies grep "*.env"`}]
		with data.config as _config({"grep": {"*.env": "deny"}})
}

test_gates_arguments if {
	found := {tool | some tool in ["a", "b", "c", "d"]; matrix.gates_arguments(_source, tool)}
		with data.config as _config({"a": {"x": "deny"}, "b": {"x": "allow"}, "c": "ask"})
	found == {"a"}
}
