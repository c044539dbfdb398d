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
	some note in _addressed_to(session.agent, _audience)
	_opted_in(note)
}

# A marker opts its session in for good. Some hosts show a brief only in the parent's call.
remember contains {"key": _fact(note), "value": true} if {
	input.type == "prompt"
	some note in _opt_ins
	contains(input.text, note.opt_in)
}

remember contains {"key": _fact(note), "value": true, "for": "child"} if {
	input.type == "tool.call"
	some note in _opt_ins
	some found in delegations.dispatched
	contains(found.brief, note.opt_in)
}

_opt_ins := [note | some note in settings.config.notes; note.opt_in]

_fact(note) := concat(":", ["opt_in", note.id])

default _audience := "main"

_audience := "subagent" if session.is_subagent

_addressed_to(agent, audience) := [note | some note in settings.config.notes; _is_for(note, agent, audiences)] if {
	audiences := {"all", audience} | {"lead" | some role in settings.roles_of(agent); settings.config.roles[role].lead}
}

_is_for(note, agent, audiences) if {
	trim_space(note.text) != ""
	lower(object.get(note, "audience", "all")) in audiences
	some name in object.get(note, "agents", ["*"])
	text.normalize(name) in ({agent, "*"} - {""})
}

_opted_in(note) if not note.opt_in

_opted_in(_) if session.is_known_main

_opted_in(note) if data.graph.facts[input.session][_fact(note)]
