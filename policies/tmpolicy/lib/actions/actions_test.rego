package tmpolicy.lib.actions_test

import data.tmpolicy.lib.actions

_push := run_with("git -C x push --force", {"operands": ["push"]})

_call := {"actions": [
	run("ls"),
	_push,
	file("read", "svc/.env"),
	file("write", "src/a.go"),
	file_with("delete", "Old.md", {"folds_case": true}),
	{"kind": "fetch", "url": "https://example.com"},
	{"kind": "unknown", "why": "code", "mentions": [run("make")]},
]}

test_actions_by_kind if {
	counts := [count(list) |
		some list in [actions.runs, actions.reads, actions.changes, actions.fetches, actions.unknowns, actions.mentions]
	] with input as _call
	counts == [2, 1, 2, 1, 1, 1]
}

test_running if {
	actions.running("git push*") == [_push] with input as _call
	actions.running("ls *") == [run("ls")] with input as _call
	actions.running("make*") == [] with input as _call
}

test_reading_and_changing if {
	actions.reading(".env") == [file("read", "svc/.env")] with input as _call
	actions.changing("src/") == [file("write", "src/a.go")] with input as _call
	count(actions.changing("old.*")) == 1 with input as _call
	actions.changing(".env") == [] with input as _call
}
