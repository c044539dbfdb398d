package tmpolicy.rules.protected_branches_test

import data.tmpolicy.rules.protected_branches

test_push_to_a_protected_branch_is_denied if {
	denials("HEAD:main") == {{"reason": "main is protected; push a branch and open a pull request"}}
}

test_push_to_another_branch_is_allowed if {
	denials("main:fix-login") == set()
}

# `tmpolicy eval --show-input` prints the actions of any call.
denials(refspec) := found if {
	push := {"kind": "run", "program": "git", "argv": ["git", "push", "origin", refspec], "operands": ["push", "origin", refspec]}
	call := {"type": "tool.call", "session": "s1", "tool": "bash", "actions": [push]}
	found := protected_branches.deny with input as call with data.config.protected_branches as ["main"]
}
