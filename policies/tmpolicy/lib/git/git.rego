# METADATA
# description: The branches that a call is about.
package tmpolicy.lib.git

import data.tmpolicy.lib.actions

# The branches that the call pushes to. A push names each last, as in `main`, `+main` or `HEAD:refs/heads/main`.
pushed contains branch if {
	some i, push in input.actions
	_is_push(push)
	some refspec in _refspecs(push)
	branch := _meant(regex.replace(refspec, `^\+?(.*:)?(refs/heads/)?`, ""), i, push)
}

# Whether the call pushes every branch.
pushes_all if {
	some push in actions.runs
	_is_push(push)
	some word in array.concat(push.options, push.operands)
	regex.match(`^--(all|branches|mirror)$|refs/heads/\*$`, word)
}

# Whether a `git checkout` names a file, whose changes it then discards, and not a branch.
restores_file(run) if {
	_is_git(run, {"checkout"})
	some file in actions.changes
	file.by == "git"
	some operand in array.slice(run.operands, 1, count(run.operands))
	file.path == trim_suffix(concat("/", [run.cwd, trim_prefix(trim_suffix(operand, "/"), "./")]), "/.")
}

_is_push(run) if {
	_is_git(run, {"push"})
	not "--dry-run" in object.get(run, "options", [])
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

_meant(name, _, _) := name if not _is_current(name)

_meant(name, i, push) := _branch_before(i, push) if _is_current(name)

# Agents also write `$(git branch --show-current)`, which stays as it is written.
_is_current(name) if regex.match(`^(HEAD|@)$|show-current|abbrev-ref|symbolic-ref`, name)

# The branch that is checked out when an action runs. The line itself may have changed it, or gone to another checkout.
_branch_before(i, push) := branch if {
	branch := max({[j, _target(run)] | some j, run in array.slice(input.actions, 0, i)})[1]
	branch != "-"
} else := push.branch if {
	push.branch
} else := input.signals.git.branch

# The branch that a run leaves checked out.
_target(run) := name if {
	_is_git(run, {"checkout", "switch", "worktree"})
	name := [value | some option in ["-b", "-B", "--create", "--force-create"]; some value in run.values[option]][0]
} else := run.operands[1] if {
	_is_git(run, {"checkout", "switch"})
	not run.dashes
	not restores_file(run)
} else := run.operands[1] if {
	_is_git(run, {"branch"})
	count(run.operands) == 2
	run.options in {["--move"], ["-M"]}
} else := concat(" ", run.operands) if {
	run.program == "gh"
	array.slice(run.operands, 0, 2) == ["pr", "checkout"]
}
