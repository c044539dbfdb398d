package tmpolicy.rules.protected_branches_test

import data.tmpolicy.rules.protected_branches

test_push_to_a_protected_branch_is_denied if {
	want := {{"reason": "main is protected; push a branch and open a pull request"}}
	denials({"operands": ["push", "origin", "HEAD:main"]}, "fix-login") == want
	denials({"operands": ["push"]}, "main") == want
	denials({"operands": ["push"], "options": ["--all"]}, "fix-login") == want
}

test_push_to_another_branch_is_allowed if {
	denials({"operands": ["push"]}, "fix-login") == set()
}

# `tmpolicy eval --show-input` prints the actions and signals of any call.
denials(push, branch) := found if {
	run := object.union(push, {"kind": "run", "program": "git"})
	call := {"type": "tool.call", "session": "s1", "actions": [run], "signals": {"git": {"branch": branch}}}
	found := protected_branches.deny with input as call with data.config.protected_branches as ["main"]
}
