package tmpolicy.rules.compaction_lines_test

import data.tmpolicy.rules.compaction_lines

_config := {"roles": {"team": {}}, "compaction": {"keep": [{"id": "authors", "text": "No co-author lines."}]}}

_graph := {
	"sessions": {
		"a1": {"id": "a1", "agent": "tester", "status": "running", "aliases": ["sub_s_c1"]},
		"a2": {"id": "a2", "agent": "tester", "status": "completed"},
	},
	"children": {"s": ["a1", "a2"]},
}

_running := `Subagent "a1" ("tester") is still running. Collect its result; do not send that work out again.`

_heading := "## After compaction\nThe summary may have dropped these points. They still hold:"

_topics := "Objective, subagents, evidence and todo. "

_event(fields) := object.union({"session": "s", "agent": "team"}, fields)

_lines[line.order] := line if some line in compaction_lines.keep

_restoring(lost) := {{"id": "restore", "text": concat("\n- ", array.concat([_heading], lost))}}

test_topics_then_the_teams_lines_then_running_children if {
	lines := _lines with input as _event({"type": "compaction"}) with data.config as _config with data.graph as _graph
	[line.id | some line in lines] == ["goal", "children", "sources", "todo", "authors", "child:a1"]
	[lines[4].text, lines[5].text] == ["No co-author lines.", _running]
}

test_each_builtin_line_can_be_switched_off[id] if {
	all_ids := {"goal": "goal", "children": "children", "sources": "sources", "todo": "todo", "running": "child:a1"}
	some id, gone in all_ids
	lines := _lines with input as _event({"type": "compaction"})
		with data.config as {"roles": {"team": {}}, "compaction": {"builtin": {id: false}}}
		with data.graph as _graph
	{line.id | some line in lines} == {kept | some kept in all_ids; kept != gone}
}

test_a_teams_line_survives_by_its_signs[summary] if {
	keep := [{"id": "board", "text": "Keep the board's paths.", "signs": ["Board"]}]
	some summary, want in {"See .board/plan.md": set(), "Nothing else.": _restoring(["Keep the board's paths."])}
	compaction_lines.advice == want
		with input as _event({"type": "compacted", "text": concat("", [_topics, summary])})
		with data.config as {"roles": {"team": {}}, "compaction": {"keep": keep}}
}

test_an_agent_with_no_role_gets_nothing[kind] if {
	some kind in ["compaction", "compacted"]
	[compaction_lines.keep, compaction_lines.advice] == [set(), set()]
		with input as _event({"type": kind, "agent": "build"})
		with data.config as _config
}

test_only_what_was_lost_is_restored[summary] if {
	some summary, want in {
		"Nothing else.": _restoring(["No co-author lines.", _running]),
		"no  co-author\nlines, ever; a12 is done": _restoring([_running]),
		"(a1) runs": _restoring(["No co-author lines."]),
		"No co-author lines. Waiting for sub_s_c1.": set(),
	}
	compaction_lines.advice == want
		with input as _event({"type": "compacted", "text": concat("", [_topics, summary])})
		with data.config as _config
		with data.graph as _graph
}

test_restored_lines_are_counted[mode] if {
	some mode, want in {"enforce": {{"name": "lines_restored", "amount": 2}}, "shadow": set()}
	compaction_lines.tally == want
		with input as _event({"type": "compacted", "text": _topics})
		with data.config as object.union(_config, {"mode": mode})
		with data.graph as _graph
}

test_an_unreadable_summary_lost_everything if {
	lines := _lines with input as _event({"type": "compaction"})
	compaction_lines.advice == _restoring([line.text | some line in lines]) with input as _event({"type": "compacted"})
}
