package tmpolicy.lib.matrix_test

import data.tmpolicy.lib.matrix

_source := ["r", "permission"]

_config(permission) := {"roles": {"r": {"permission": permission}}, "always_offered": ["grep"]}

_removed(offered) := {tool: matrix.removal(_source, tool) | some tool in offered}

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

test_of_two_globs_that_overlap_the_stricter_wins if {
	_removed(["mcp__github__delete", "mcp__github__get"]) == {"mcp__github__delete": "role r denies *__delete"}
		with data.config as _config({"*__delete": "deny", "mcp__github__*": "allow"})
}

test_a_servers_name_matches_whole if {
	object.keys(_removed(["mcp__docs__get", "mcp__docs_admin__purge", "mcp__a_b__c"])) == {"mcp__docs_admin__purge", "mcp__a_b__c"}
		with data.config as _config({"mcp__*": "Deny", "mcp__docs": "allow", "mcp__a__b_c": "allow"})
}

_gates(tool, domain) := {[gate.effect, gate.patterns, gate.lifted_by] |
	some gate in matrix.gates(_source, matrix.gating_keys(_source, tool), domain)
}

test_a_narrower_pattern_or_a_higher_key_lifts if {
	permission := {"*": "deny", "shell": {"git *": "allow", "git push *": "ask", "git push -n": "allow"}}
	_gates("Bash", "command") == {
		["deny", {"*"}, {"git *", "git push *", "git push -n"}],
		["ask", {"git push *"}, {"git push -n"}],
	}
		with data.config as _config(permission)
}

test_always_offered_lifts_no_gate_on_arguments if {
	_gates("rg", "path") == set() with data.config as _config({"grep": "deny"})
	_gates("rg", "path") == {["deny", {"*.env"}, set()]} with data.config as _config({"grep": {"*.env": "deny"}})
}

test_which_keys_bind_other_tools if {
	bound := {tool | some tool in ["read", "edit", "webfetch"]; count(matrix.bound_keys(_source, tool)) > 0}
		with data.config as _config({"*": "deny", "read": "deny", "Edit": "ask"})
	bound == {"edit"}
}
