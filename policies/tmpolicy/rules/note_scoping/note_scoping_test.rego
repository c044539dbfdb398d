package tmpolicy.rules.note_scoping_test

import data.tmpolicy.rules.note_scoping

_config := {
	"roles": {"team": {"lead": true}, "coder": {}},
	"notes": [
		{"id": "all", "text": "In {workspace}"},
		{"id": "blank", "text": " "},
		{"id": "coder", "agents": [" Coder"], "text": "C"},
		{"id": "graph", "opt_in": "[[graph]]", "text": "G"},
		{"id": "lead", "audience": "lead", "text": "L"},
		{"id": "main", "audience": "main", "text": "M"},
		{"id": "subagent", "audience": "subagent", "text": "S"},
	],
}

_graph := {
	"sessions": {
		"lead": {"announced": true, "workspace": "/w"},
		"child": {"announced": true, "parent": "lead"},
		"marked": {"parent": "lead"},
	},
	"facts": {"marked": {"opt_in:graph": true}},
}

test_who_gets_what[[kind, session, agent]] if {
	some kind in ["request", "compaction"]
	some [session, agent, want] in [
		["lead", "team", {"all": "In /w", "graph": "G", "lead": "L", "main": "M"}],
		["lead", "build", {}],
		["child", "coder", {"all": "In .", "coder": "C", "subagent": "S"}],
		["marked", "coder", {"all": "In .", "coder": "C", "graph": "G", "subagent": "S"}],
		["unknown", "coder", {"all": "In .", "coder": "C", "main": "M"}],
	]
	note_scoping.notes == {{"id": id, "text": text} | some id, text in want}
		with input as {"type": kind, "session": session, "agent": agent}
		with data.config as _config
		with data.graph as _graph
}

test_a_marker_in_a_prompt_opts_in if {
	note_scoping.remember == {{"key": "opt_in:graph", "value": true}}
		with input as {"type": "prompt", "text": "use [[graph]]"}
		with data.config as _config
	note_scoping.remember == set()
		with input as {"type": "prompt", "text": "use [[GRAPH]]"}
		with data.config as _config
}

test_a_marker_in_a_brief_opts_the_child_in if {
	call := {"type": "tool.call", "tool": "task", "args": {"prompt": "use [[graph]]"}}
	note_scoping.remember == {{"key": "opt_in:graph", "value": true, "for": "child"}}
		with input as call
		with data.config as _config
	note_scoping.remember == set()
		with input as object.union(call, {"tool": "WebFetch"})
		with data.config as _config
}
