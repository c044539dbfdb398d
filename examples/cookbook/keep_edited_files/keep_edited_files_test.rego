package tmpolicy.rules.keep_edited_files_test

import data.tmpolicy.rules.keep_edited_files

test_an_edit_is_remembered if {
	call := {"type": "tool.call", "session": "lead", "actions": [{"kind": "write", "path": "/app/a.go", "names": ["./a.go"]}]}
	facts := keep_edited_files.remember with input as call
	facts == {{"key": "edited:/app/a.go", "value": "/app/a.go"}}
}

test_a_summary_keeps_the_files_of_subagents_too if {
	graph := {
		"descendants": {"lead": ["child"]},
		"facts": {"lead": {"edited:b.go": "b.go", "other": "x"}, "child": {"edited:a.go": "a.go"}},
	}
	lines := keep_edited_files.keep with input as {"type": "compaction", "session": "lead"} with data.graph as graph
	lines == {{"id": "edited", "text": "Files edited so far: a.go, b.go"}}
}

test_no_edits_no_line if {
	graph := {"descendants": {"lead": []}, "facts": {"lead": {}}}
	keep_edited_files.keep == set() with input as {"type": "compaction", "session": "lead"} with data.graph as graph
}
