package tmpolicy.rules.delegation_detection

import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.session
import data.tmpolicy.lib.tools

# The call that this result answers, when that was a delegation.
_open := data.graph.calls[input.session][input.call]

_result := object.union({"kind": "poll"}, _polled) if _open.kind == "poll"

_result := {"kind": _open.kind, "status": "failed"} if {
	_open.kind != "poll"
	_failed
}

_result := object.union({"kind": _open.kind, "status": _usual_status}, _receipt) if {
	_open.kind != "poll"
	not _failed
}

# Stopping a child is no delegation, but its result says that the child has ended.
_result := {"kind": "poll", "id": _target(hosts.stops[tools.canonical(input.tool)]), "status": "cancelled"} if {
	not _open
	not input.error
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

# What the result of a spawn says of its child. Each host has its own form, and the first that fits counts.
default _receipt := {}

_receipt := _receipts[min(object.keys(_receipts))]

# A child writes most of its own result, so these patterns hold to the parts that the host writes.
_receipts[1] := object.union({"id": id}, _status(state)) if {
	[_, id, state] := _match(`^\s*<(?:subagent sessionID|task id)="([^"]+)" state="(\w+)"`)
}

_receipts[2] := object.union({"id": _json.agentId}, _status(_json.status)) if is_string(_json.agentId)

_receipts[3] := {"id": _json.agent_id} if {
	_open.background
	is_string(_json.agent_id)
}

_receipts[4] := {"id": id, "status": "running"} if {
	[_, id] := _match(`^\s*(?:Agent started in background with agent_id|(?s:Async agent launched.*?)agentId): ([\w-]+)`)
}

_receipts[5] := {"id": id} if [_, id] := _match(`(?s)\[Subagent hand-back\].*\nagentId: ([\w-]+)`)

# What the result of a poll says. Again the first form that fits counts.
default _polled := {}

_polled := _polls[min(object.keys(_polls))]

_polls[1] := {"status": hosts.statuses[lower(word)]} if {
	[_, word] := _match(`(?i)^[\s\pZ]*Agent[\s\v\pZ]+(\w+)\.[\s\v\pZ]*agent_id:`)
}

_polls[2] := _status(word) if [_, word] := _match(`^\s*Agent [^\n]*?agent_id: [^\n]*?\bstatus: (\w+)`)

# Copilot fails the poll of a child that failed, with the child's own error.
_polls[3] := {"status": "failed"} if {
	input.host == "copilot"
	input.error
	session.lookup(_open.target)
}

_polls[4] := object.union({"statuses": statuses}, first) if {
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
