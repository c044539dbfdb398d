package tmpolicy.rules.protected_branches_test

import data.tmpolicy.rules.protected_branches

test_push_to_a_protected_branch_is_denied if {
	denials("git push origin main") == {{"reason": "main is protected; push a branch and open a pull request"}}
}

test_push_to_another_branch_is_allowed if {
	denials("git push origin fix-login") == set()
}

denials(command) := found if {
	call := {"type": "tool.call", "session": "s1", "tool": "bash", "commands": [command]}
	found := protected_branches.deny with input as call with data.config.protected_branches as ["main"]
}
