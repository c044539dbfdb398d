package tmpolicy.lib.session_test

import data.tmpolicy.lib.session

_graph := {
	"sessions": {
		"lead": {"id": "lead", "agent": " Team", "announced": true, "workspace": "/w"},
		"a": {"id": "a", "parent": "lead", "announced": true, "status": "running"},
		"b": {"id": "b", "parent": "lead", "status": "completed"},
	},
	"children": {"lead": ["a", "b"]},
}

_traits contains "main" if session.is_main

_traits contains "known main" if session.is_known_main

_traits contains "subagent" if session.is_subagent

_traits contains "in scope" if session.in_scope

test_session[name] if {
	some name, [event, want] in {
		"a lead": [{"session": "lead"}, ["team", "/w", {"main", "known main", "in scope"}, ["a"]]],
		"the event's agent wins": [{"session": "lead", "agent": "Plan"}, ["plan", "/w", {"main", "known main"}, ["a"]]],
		"a child": [{"session": "a"}, ["", ".", {"subagent"}, []]],
		"unknown is main": [{"session": "x", "workspace": "/x"}, ["", "/x", {"main"}, []]],
		"unknown, with a parent": [{"session": "x", "parent": "y"}, ["", ".", {"subagent"}, []]],
	}
	[session.agent, session.workspace, _traits, [child.id | some child in session.running_children]] == want
		with input as event
		with data.graph as _graph
		with data.config as {"roles": {"team": {}}}
}
