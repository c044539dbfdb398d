package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// Seam describes a request that an adapter is about to edit.
type Seam struct {
	// Anchors name the messages so far. A message keeps its anchor until the history is rewritten.
	Anchors []string
	// Opening is the anchor that tells this conversation from others. It defaults to the first.
	Opening string
	// Tail is the anchor after which new advice can go, or "" if none can now.
	Tail string
	// Mark, on a compaction, is an anchor that will be gone once the summary replaces the history.
	// It defaults to Opening.
	Mark string
	// Summary returns the text that opens the history, when that may be a summary. It may be nil.
	Summary func() string

	// Anew says that the request starts a conversation, whatever others the session has had.
	Anew bool
	// ToolsOnly is for tools that are offered apart from the request's text.
	ToolsOnly bool
	// Remote says that the provider keeps the history, and with it any advice, once sent.
	Remote bool
	// Proxied says that the adapter cannot refuse calls itself.
	Proxied bool
	// Preview is for a request that will not be answered, such as a token count. It fixes and uses up nothing.
	Preview bool
}

// Edits are what to do to a request. They only ever append to what the conversation has been sent.
type Edits struct {
	Remove []rules.Removal
	Notes  []rules.Text
	Keep   []rules.Text
	// Advice holds all that was ever placed in this history, each to go after its anchor.
	Advice []state.Placed
	// Fresh is the advice that is being sent for the first time.
	Fresh  []rules.Text
	Errors []rules.Error
	// Agent is the session's, for counting. Ungated says that nothing will refuse this session's calls.
	Agent   string
	Ungated bool
}

// Unchecked returns the error for which the request must not be sent, or nil: a rule that might
// have removed a tool failed, and nothing will refuse a call to it.
func (e Edits) Unchecked() *rules.Error {
	for _, failure := range e.Errors {
		if failure.Grave && e.Ungated {
			return &failure
		}
	}
	return nil
}

// Plan is Decide for a request or a compaction that the adapter can edit. The policy's present
// verdict may differ from one request to the next, but a conversation's prefix must not: so a
// tool's fate and the notes are fixed when first sent, and what falls due later comes as advice.
func (e *Engine) Plan(ctx context.Context, event Event, seam Seam) (edits Edits, err error) {
	if err := e.noticeCompaction(ctx, event, seam); err != nil {
		return edits, err
	}
	_, err = e.decide(ctx, &event, func(tx *state.Tx, session *state.Session, decision *Decision) {
		talk := conversationOf(tx, session)
		if seam.Anew {
			talk.startAfresh()
		}
		edits = Edits{Keep: decision.Keep, Errors: decision.Errors, Agent: session.Agent}
		if !seam.Proxied {
			markGated(tx, session)
		}
		edits.Ungated = !tx.Root(tx.Session(session.ID)).Tree.Gated
		if edits.Unchecked() != nil {
			return
		}
		edits.Remove = talk.fixTools(event.Tools, decision.Remove, edits.Ungated)
		if talk.isAnothers(seam) {
			edits.Keep = nil
			return
		}
		if !seam.ToolsOnly {
			talk.Proxied = seam.Proxied
			edits.Notes = talk.fixNotes(decision.Notes)
			if event.Type == Request && seam.Tail != "" && !seam.Preview {
				talk.forgetLost(decision.Notes, seam.Anchors)
				decision.Advice = append(talk.untold(decision.Notes, anyText), takeAdvice(tx, session, anyText)...)
			}
			talk.place(&edits, decision.Advice, seam)
		}
		if len(seam.Anchors) > 0 && !seam.Remote {
			talk.Opening = cmp.Or(seam.Opening, seam.Anchors[0])
		}
		if event.Type == Compaction {
			talk.Compacting = cmp.Or(seam.Mark, talk.Opening)
		}
		if !seam.Preview {
			state.Conversations.Put(tx, session, "", &talk.Conversation)
		}
	})
	return edits, err
}

// noticeCompaction sends `compacted` when a summary has replaced the history. Hosts tell of that
// late or never, and the prefix may change at this request and no later one.
func (e *Engine) noticeCompaction(ctx context.Context, event Event, seam Seam) error {
	if len(seam.Anchors) == 0 || seam.Preview {
		return nil
	}
	stored, err := e.conversation(ctx, event.Session)
	if err != nil || stored == nil {
		return err
	}
	if talk := (conversation{*stored}); talk.Compacting == "" || talk.isAnothers(seam) || slices.Contains(seam.Anchors, talk.Compacting) {
		return nil
	}
	event.Type, event.Tools = Compacted, nil
	if seam.Summary != nil {
		event.Text = seam.Summary()
	}
	_, err = e.decide(ctx, &event, func(tx *state.Tx, session *state.Session, _ *Decision) {
		placed := slices.DeleteFunc(slices.Clone(conversationOf(tx, session).Placed), func(p state.Placed) bool {
			return !slices.Contains(seam.Anchors, p.Anchor)
		})
		state.Conversations.Put(tx, session, "", &state.Conversation{Agent: session.Agent, Placed: placed})
	})
	return err
}

func (e *Engine) conversation(ctx context.Context, id string) (stored *state.Conversation, err error) {
	err = e.store.Update(ctx, func(tx *state.Tx) error {
		if session := liveSession(tx, id); session != nil {
			stored = state.Conversations.Get(&tx.View, session, "")
		}
		return nil
	})
	return stored, err
}
