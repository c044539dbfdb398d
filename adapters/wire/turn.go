package wire

import "bytes"

// A speaker is who a turn comes from. The numbers are hashed into anchors,
// which callers store, so they must not change.
type speaker uint8

const (
	model   speaker = iota // also whatever is not known: nothing is put after it
	user                   // a person, or another agent
	system                 // system and developer messages
	harness                // tool results, approvals and compacted history
	toolbox                // an additional_tools item
	trigger                // a compaction_trigger item
)

// A turn is one message or input item, in terms that all formats share.
type turn struct {
	entry   value
	content value  // a string or a list of blocks
	hash    uint64 // what its anchor spells
	speaker speaker
	// open says that text may follow this turn. It depends on no later turn, so
	// advice that was placed once can be placed again.
	open bool
}

// traffic is what a turn does to the tool calls that are in flight.
type traffic struct {
	calls, results int
	programmatic   bool // a call is made by code that waits on the server
}

func (r *Request) readTurns() {
	if r.history.is(kindString) {
		r.turns = []turn{{entry: r.history, content: r.history, speaker: user, open: true}}
		return
	}
	r.turns = make([]turn, 0, r.history.count())
	var open, programmatic bool
	for entry := range r.history.children {
		t := turn{entry: entry, content: entry.get(keyContent), speaker: speakerOf(entry)}
		flow := r.trafficOf(t)
		r.toolHistory = r.toolHistory || flow.calls+flow.results > 0
		// A chained request has results whose calls are not in the body.
		r.pending = max(0, r.pending+flow.calls-flow.results)

		switch t.speaker {
		case model:
			open, programmatic = false, flow.programmatic
		case user, harness:
			open = r.pending == 0 && !programmatic
		case system, toolbox, trigger: // these change nothing
		}
		t.open = open && t.speaker != trigger && (r.format != Messages || t.speaker == user && t.content.exists())
		r.turns = append(r.turns, t)

		// A call that the user has talked past will never be answered.
		if t.speaker == user && flow.results == 0 {
			r.pending = 0
		}
	}
}

func speakerOf(entry value) speaker {
	switch itemType := entry.get(keyType).text(); string(itemType) {
	case "", "message":
		return speakerOfRole(entry.get(keyRole))
	case "agent_message":
		return user
	case "additional_tools":
		return toolbox
	case "compaction_trigger":
		return trigger
	case "compaction", "mcp_approval_response":
		return harness
	default:
		if isOutput(itemType) {
			return harness
		}
		return model
	}
}

func speakerOfRole(role value) speaker {
	switch string(role.text()) {
	case "user":
		return user
	case "system", "developer":
		return system
	case "tool", "function":
		return harness
	}
	return model
}

func isOutput(itemType []byte) bool { return bytes.HasSuffix(itemType, []byte("_output")) }

func (r *Request) trafficOf(t turn) (flow traffic) {
	switch {
	case r.format == Messages:
		return blockTraffic(t.content)
	case t.speaker == model:
		flow.calls = t.entry.get(keyToolCalls).count()
		if t.entry.has(keyCallID) || t.entry.has(keyFunctionCall) {
			flow.calls++
		}
	case t.speaker == harness:
		// An item with no call_id answers nothing, but for one that uses id.
		if r.format == Chat || t.entry.has(keyCallID) || t.entry.hasType("local_shell_call_output") {
			flow.results++
		}
	}
	return flow
}

// blockTraffic counts the calls of client and server tools alike.
func blockTraffic(content value) (flow traffic) {
	for block := range content.children {
		if block.has(keyToolUseID) {
			flow.results++
		} else if bytes.HasSuffix(block.get(keyType).text(), []byte("tool_use")) {
			flow.calls++
			if caller := block.get(keyCaller); caller.exists() && !caller.hasType("direct") {
				flow.programmatic = true
			}
		}
	}
	return flow
}

// preamble returns the turns that come before the conversation proper.
func (r *Request) preamble() []turn {
	for i, t := range r.turns {
		if t.speaker != system && t.speaker != toolbox {
			return r.turns[:i]
		}
	}
	return r.turns
}

// lastBefore returns the index of the last turn before end that added text has
// to follow, or -1. A trigger must stay last, and so must the system entries
// that trail an Anthropic user message.
func (r *Request) lastBefore(end int) int {
	for i := end - 1; i >= 0; i-- {
		if s := r.turns[i].speaker; s != trigger && (s != system || r.format != Messages) {
			return i
		}
	}
	return -1
}
