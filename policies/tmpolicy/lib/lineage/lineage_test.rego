package tmpolicy.lib.lineage_test

import data.tmpolicy.lib.lineage

# "doubt" was spawned by "plan" or by "build", and has a child of its own.
_graph := {
	"sessions": {
		"root": {"agent": "Lead"},
		"plan": {"agent": "plan"},
		"build": {"agent": "build"},
		"doubt": {"candidates": [{"parent": "build", "agent": "Coder"}, {"parent": "plan", "agent": "scout"}]},
		"leaf": {"agent": "leaf"},
	},
	"ancestors": {
		"plan": ["root"],
		"build": ["root"],
		"doubt": ["build", "root"],
		"leaf": ["doubt", "build", "root"],
	},
}

test_with_no_graph_a_session_is_a_root if {
	lineage.identities == {{"agent": "x", "ancestors": []}} with input as {"session": "s", "agent": "X"}
}

test_a_session_in_doubt_has_an_identity_for_each_candidate if {
	lineage.identities == {
		{"agent": "coder", "ancestors": ["build", "root"]},
		{"agent": "scout", "ancestors": ["plan", "root"]},
	}
		with input.session as "doubt"
		with data.graph as _graph
}

test_a_parent_missing_from_the_graph_costs_no_identity if {
	[lineage.identities, lineage.possible_agents] == [{{"agent": "a", "ancestors": ["gone"]}}, {""}]
		with input.session as "s"
		with data.graph.sessions as {"s": {"candidates": [{"parent": "gone", "agent": "a"}]}}
}

test_doubt_above_widens_what_is_possible if {
	[lineage.possible_ancestors, lineage.possible_agents] == [
		{"doubt", "build", "plan", "root"},
		{"", "coder", "scout", "build", "plan", "lead"},
	]
		with input.session as "leaf"
		with data.graph as _graph
}

test_certain_skips_the_guess if {
	lineage.certain(["doubt", "build", "root"]) == ["doubt", "root"] with data.graph as _graph
	lineage.certain(["build", "root"]) == ["build", "root"] with data.graph as _graph
}
