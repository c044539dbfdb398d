# METADATA
# description: The branches that a call is about.
package tmpolicy.lib.git

import data.tmpolicy.lib.actions

# The branches that the call pushes to. A push names each last, as in `main`, `+main` or `HEAD:refs/heads/main`.
pushed contains branch if {
	some i, push in input.actions
	_is_git(push, {"push"})
	some refspec in _refspecs(push)
	branch := _meant(regex.replace(refspec, `^\+?(.*:)?(refs/heads/)?`, ""), i)
}

# Whether the call pushes every branch.
pushes_all if {
	some push in actions.runs
	_is_git(push, {"push"})
	push.options[_] in {"--all", "--branches", "--mirror"}
}

_is_git(run, subcommands) if {
	run.program == "git"
	run.operands[0] in subcommands
	not run.help
}

_refspecs(push) := array.slice(push.operands, 2, count(push.operands)) if count(push.operands) > 2

_refspecs(push) := ["HEAD"] if {
	count(push.operands) <= 2
	not "--tags" in object.get(push, "options", [])
}

_meant(name, _) := name if not _is_current(name)

_meant(name, i) := _branch_before(i) if _is_current(name)

# Agents also write `$(git branch --show-current)`, which stays as it is written.
_is_current(name) if regex.match(`^(HEAD|@)$|show-current|abbrev-ref`, name)

# The branch that is checked out when an action runs. The line itself may have changed it.
_branch_before(i) := max(switches)[1] if {
	switches := {[j, _target(run)] |
		some j, run in array.slice(input.actions, 0, i)
		_is_git(run, {"checkout", "switch"})
		not run.dashes
	}
} else := input.signals.git.branch

_target(run) := array.flatten([
	[name | some option in ["-b", "-B", "--create", "--force-create"]; some name in run.values[option]],
	array.slice(run.operands, 1, 2),
])[0]
