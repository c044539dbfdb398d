# METADATA
# title: Note scoping
# description: Puts each of the team's notes into the system prompt of the sessions it is meant for.
package tmpolicy.rules.note_scoping

import data.tmpolicy.lib.delegations
import data.tmpolicy.lib.session
import data.tmpolicy.lib.settings
import data.tmpolicy.lib.text

# A note is due when its agents, its audience and its opt-in all fit.
notes contains {"id": note.id, "text": replace(note.text, "{workspace}", session.workspace)} if {
	input.type in {"request", "compaction"}
	session.in_scope
	some note in settings.config.notes
	trim_space(note.text) != ""
	_names_agent(note)
	_in_audience(object.get(note, "audience", "all"))
	_opted_in(note)
}

# A marker opts its session in for good. Some hosts show a brief only in the parent's call.
remember contains {"key": _fact(note), "value": true} if {
	input.type == "prompt"
	some note in settings.config.notes
	contains(input.text, note.opt_in)
}

remember contains {"key": _fact(note), "value": true, "for": "child"} if {
	input.type == "tool.call"
	some note in settings.config.notes
	marker := note.opt_in
	some found in delegations.dispatched
	contains(found.brief, marker)
}

_fact(note) := concat(":", ["opt_in", note.id])

_names_agent(note) if not note.agents

_names_agent(note) if {
	some name in note.agents
	text.normalize(name) in ({session.agent, "*"} - {""})
}

_in_audience("all")

_in_audience("main") if session.is_main

_in_audience("subagent") if session.is_subagent

_in_audience("lead") if {
	some role in session.roles
	settings.config.roles[role].lead
}

_opted_in(note) if not note.opt_in

_opted_in(_) if session.is_known_main

_opted_in(note) if data.graph.facts[input.session][_fact(note)]
