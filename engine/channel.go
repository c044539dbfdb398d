package engine

import (
	"context"

	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// Channel describes a hook whose reply the host adds to the conversation, and keeps there.
type Channel struct {
	// Room is how many bytes of text the host accepts. What does not fit waits for the next hook.
	Room int
	// SkipNotes leaves the notes to a proxy, which can put them in the system prompt.
	SkipNotes bool
}

// Delivery is the text for a Channel.
type Delivery struct {
	Notes, Advice []rules.Text
	Errors        []rules.Error
	Agent         string
}

// Collect is Plan for a host that lets no adapter edit its requests. It takes a request event, and
// hands out, once, the notes that the model has not had and the queued advice.
func (e *Engine) Collect(ctx context.Context, event Event, channel Channel) (delivery Delivery, err error) {
	_, err = e.decide(ctx, &event, func(tx *state.Tx, session *state.Session, decision *Decision) {
		markGated(tx, session)
		room := channel.Room
		fits := func(text rules.Text) bool {
			// The first item always goes, or one that is too long would wait for ever.
			if len(text.Text) > room && room < channel.Room {
				return false
			}
			room -= len(text.Text) + len("\n\n")
			return true
		}
		talk := conversationOf(tx, session)
		delivery = Delivery{Errors: decision.Errors, Agent: session.Agent}
		// The organisation has first call on the room, or a project's notes could crowd out its advice.
		for _, isOrg := range []bool{true, false} {
			due := func(text rules.Text) bool { return (text.Layer == OrgLayer) == isOrg && fits(text) }
			if !channel.SkipNotes || talk.Edited {
				delivery.Notes = append(delivery.Notes, talk.untold(decision.Notes, due)...)
			}
			delivery.Advice = append(delivery.Advice, takeAdvice(tx, session, due)...)
		}
		decision.Notes, decision.Advice = delivery.Notes, delivery.Advice
		if delivery.Notes != nil {
			state.Conversations.Put(tx, session, "", &talk.Conversation)
		}
	})
	return delivery, err
}

func markGated(tx *state.Tx, session *state.Session) {
	if root := tx.Root(session); !root.Tree.Gated {
		root = root.Clone()
		root.Tree.Gated = true
		tx.Put(root)
	}
}

// Edited reports whether an adapter edits a session's requests. If so it sees to compaction as
// well, and hooks must leave that alone, or the lines would arrive twice.
func (e *Engine) Edited(ctx context.Context, session string) (bool, error) {
	stored, err := e.conversation(ctx, session)
	return stored != nil && stored.Edited, err
}

// Retell makes Collect hand out a session's notes again, after a compaction has dropped them.
func (e *Engine) Retell(ctx context.Context, id string) error {
	return e.store.Update(ctx, func(tx *state.Tx) error {
		if session := liveSession(tx, id); session != nil {
			state.Conversations.Delete(tx, session, "")
		}
		return nil
	})
}
