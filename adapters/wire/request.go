package wire

import "fmt"

// A Request is a body that has been checked and indexed. It aliases the body,
// which must not change while it is in use. Its methods only read, so they may
// be called in any order and from any goroutine.
type Request struct {
	format  Format
	root    value
	history value  // messages, or input
	turns   []turn // one for each entry of history
	sites   []site // everywhere a tool is defined, added or withdrawn

	referenced  []string // tools that a tool_reference in a result points to
	toolHistory bool     // the history holds a call or a result
	pending     int      // calls that are unanswered at its end
}

// Parse checks and indexes a request body, in time and memory linear in its size.
//
// It refuses what a server might read differently: invalid JSON, a body beyond
// [MaxDepth] or [MaxValues], a tool without one clear name, and a field that is
// read here but is repeated, of the wrong type or spelled in another case. The
// error gives a field or an offset, and never quotes the body.
func Parse(f Format, body []byte) (*Request, error) {
	sh, ok := requestShapes[f]
	if !ok {
		return nil, fmt.Errorf("unknown format %d", f)
	}
	root, err := scan(body, sh)
	if err != nil {
		return nil, err
	}

	r := &Request{format: f, root: root}
	if f == Responses {
		r.history = root.get(keyInput)
	} else if r.history = root.get(keyMessages); !r.history.exists() {
		return nil, root.refuse("has no messages")
	}
	r.readTurns()
	r.hashTurns()
	if err := r.readTools(); err != nil {
		return nil, err
	}
	return r, nil
}

// Chained reports whether the server holds the earlier history, by
// previous_response_id, conversation or thread. It then keeps what was added to
// a request's input, so advice must not be put back in the next one.
func (r *Request) Chained() bool {
	conversation := r.root.get(keyConversation)
	return r.root.get(keyPreviousResponseID).hasText() || conversation.hasText() || conversation.is(kindObject) ||
		r.root.get(keyThread).hasType("continue")
}

// Compacts reports whether the input has a compaction_trigger item, or the
// request has Anthropic's compaction parameter.
func (r *Request) Compacts() bool {
	for _, t := range r.turns {
		if t.speaker == trigger {
			return true
		}
	}
	return r.root.has(keyCompaction)
}

// HasCompactionPrompt reports whether the request gives Anthropic's server-side
// compaction its instructions. The server may summarize on any such request,
// and [Edits.Keep] can go with each, as it leaves the conversation alone.
func (r *Request) HasCompactionPrompt() bool { return r.compactionEdit().exists() }

// compactionEdit returns the parameter or context edit that holds those instructions.
// One without them is no use: they would replace the server's default prompt.
func (r *Request) compactionEdit() value {
	instructs := func(edit value) bool { return !isBlank(string(edit.get(keyInstructions).text())) }
	if parameter := r.root.get(keyCompaction); instructs(parameter) {
		return parameter
	}
	for edit := range r.root.get(keyContextManagement).get(keyEdits).children {
		if edit.hasType("compact_20260112") && instructs(edit) {
			return edit
		}
	}
	return value{}
}
