package tmpolicy.lib.git_test

import data.tmpolicy.lib.git

_git(operands) := {"kind": "run", "program": "git", "operands": operands, "options": [], "cwd": "/w"}

_push := _git(["push"])

test_pushed[name] if {
	some name, [runs, want] in {
		"a bare push": [[_push], {"main"}],
		"HEAD": [[_git(["push", "origin", "HEAD"])], {"main"}],
		"refspecs": [[_git(["push", "origin", "+a", "HEAD:refs/heads/b"])], {"a", "b"}],
		"only tags": [[object.union(_push, {"options": ["--tags"]})], set()],
		"after a switch": [[_git(["switch", "a"]), _push, _git(["switch", "b"])], {"a"}],
		"a dry run": [[object.union(_push, {"options": ["--dry-run"]})], set()],
		"another checkout": [[object.union(_push, {"branch": "fix"})], {"fix"}],
		"back again": [[_git(["switch", "a"]), _git(["switch", "-"]), _push], {"main"}],
		"a file": [[_git(["checkout", "a"]), {"kind": "write", "by": "git", "path": "/w/a"}, _push], {"main"}],
		"a new branch": [[object.union(_git(["checkout", "main"]), {"values": {"-b": ["fix"]}}), _push], {"fix"}],
	}
	git.pushed == want with input as {"actions": runs, "signals": {"git": {"branch": "main"}}}
}

test_pushes_all if {
	git.pushes_all with input.actions as [object.union(_push, {"options": ["--all"]})]
	not git.pushes_all with input.actions as [_push]
}
