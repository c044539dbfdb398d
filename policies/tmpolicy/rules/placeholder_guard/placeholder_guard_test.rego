package tmpolicy.rules.placeholder_guard_test

import data.tmpolicy.rules.placeholder_guard

_line := "KEY=[redacted by tmpolicy: secret setting]"

_denials(action, args) := count(found) if {
	found := placeholder_guard.deny with input as {"type": "tool.call", "actions": [action], "args": args}
}

test_a_placeholder_is_not_written[name] if {
	some name, [action, args] in {
		"a file": [{"kind": "write"}, {"content": _line}],
		"one of several edits": [{"kind": "write"}, {"edits": [{"old_string": "a", "new_string": _line}]}],
		"a patch": [{"kind": "write"}, _line],
		"inline code": [{"kind": "unknown", "why": "code"}, {"command": _line}],
	}
	_denials(action, args) == 1
}

test_other_uses_pass[name] if {
	some name, [action, args] in {
		"a search": [{"kind": "read"}, {"pattern": _line}],
		"its removal": [{"kind": "write"}, {"old_string": _line, "new_string": ""}],
		"other text": [{"kind": "write"}, {"content": "KEY=[redacted]", "limit": 3}],
	}
	_denials(action, args) == 0
}
