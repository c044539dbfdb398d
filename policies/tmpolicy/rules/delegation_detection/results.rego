package tmpolicy.rules.delegation_detection

import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.tools

# The call that this result answers, when that was a delegation.
_open := data.graph.calls[input.session][input.call]

_result := object.union({"kind": "poll"}, _polled) if {
	_open.kind == "poll"
} else := {"kind": _open.kind, "status": "failed"} if {
	_failed
} else := object.union({"kind": _open.kind, "status": _usual_status}, _receipt) if {
	_open
} else := {"kind": "poll", "id": _target(fields), "status": "cancelled"} if {
	not input.error
	fields := hosts.stops[tools.canonical(input.tool)]
}

_failed if input.error

# Codex flags no errors. A spawn that worked answers in JSON.
_failed if {
	input.host == "codex"
	_open.kind == "spawn"
	not _json
}

# Claude Code reports a message that it could not deliver in an ordinary result.
_failed if {
	_open.kind == "resume"
	_open.background
	_json.success == false
}

default _usual_status := "completed"

_usual_status := "running" if _open.background

_json := value if {
	startswith(trim_space(input.text), "{")
	value := json.unmarshal(input.text)
}

_text := _json.content if {
	is_string(_json.content)
} else := input.text

default _receipt := {}

# A child writes most of its own result, so these patterns hold to the parts that the host writes.
_receipt := object.union({"id": id}, _status(state)) if {
	[_, id, state] := _match(`^\s*<(?:subagent sessionID|task id)="([^"]+)" state="(\w+)"`)
} else := object.union({"id": _json.agentId}, _status(_json.status)) if {
	is_string(_json.agentId)
} else := {"id": _json.agent_id} if {
	_open.background
	is_string(_json.agent_id)
} else := {"id": id, "status": "running"} if {
	[_, id] := _match(`^\s*(?:Agent started in background with agent_id|(?s:Async agent launched.*?)agentId): ([\w-]+)`)
} else := {"id": id} if {
	[_, id] := _match(`(?s)\[Subagent hand-back\].*\nagentId: ([\w-]+)`)
}

default _polled := {}

_polled := {"status": hosts.statuses[lower(word)]} if {
	[_, word] := _match(`(?i)^[\s\pZ]*Agent[\s\v\pZ]+(\w+)\.[\s\v\pZ]*agent_id:`)
} else := _status(word) if {
	[_, word] := _match(`^\s*Agent [^\n]*?agent_id: [^\n]*?\bstatus: (\w+)`)
} else := {"status": "failed"} if {
	# Copilot fails the poll of a child that failed, with the child's own error.
	input.host == "copilot"
	input.error
	data.graph.sessions[_open.target]
} else := object.union({"statuses": statuses}, first) if {
	is_object(_json.status)
	statuses := {id: hosts.statuses[_state_word(state)] | some id, state in _json.status}
	first := {"status": status | some id, status in statuses; id == _open.target}
}

# A word that the table lacks says nothing, and must not cost the rest of the result.
default _status(_) := {}

_status(word) := {"status": hosts.statuses[lower(word)]}

# Codex writes a state as a word, or as an object with that word for its key.
_state_word(state) := state if is_string(state)

_state_word(state) := min(object.keys(state)) if is_object(state)

_match(pattern) := regex.find_all_string_submatch_n(pattern, _text, 1)[0]
