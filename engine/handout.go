package engine

import (
	"context"

	"github.com/tmpolicy/tmpolicy/internal/base/edits"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/state"
)

// handOut is Plan for a hook. In the commit of the hook's own event it hands out, once, the notes
// that the model has not had and the queued advice. The host is sure to use them, so they are counted here.
func (e *Engine) handOut(ctx context.Context, event Event, info RequestInfo) (Plan, error) {
	plan, policy := Plan{Host: event.Host}, ""
	p := pass{event: &event, withNotes: info.Room > 0, finish: func(tx *state.Tx, session *state.Session, items effects.List) effects.List {
		markGated(tx, session)
		if info.Proxied {
			markLaunched(tx, tx.Session(session.ID))
		}
		plan.Agent, policy = session.Agent, tx.Root(session).Tree.Policy
		if info.Anew && !storedConversation(&tx.View, session).Edited {
			state.Conversations.Delete(tx, session, "")
			deletePages(tx, session, 0)
		}
		var due effects.List
		// A hook about a call may come after its session has ended, and then no model reads the reply.
		if isLate := event.Type == ToolResult || event.Type == SessionIdle; info.Room > 0 && !items.Refuses() && (!isLate || session.Status == state.Running) {
			due = textsDue(tx, session, items.Of(effects.Notes), info)
		}
		return items.Replace(effects.Notes, due.Of(effects.Notes)).Replace(effects.Advice, due.Of(effects.Advice))
	}}
	if err := e.decide(ctx, &p); err != nil {
		return Plan{}, err
	}
	plan.Decision = p.decision()
	plan.word(e.setupOf(policy).KeepHeading)
	for _, advice := range plan.Decision.Advice {
		plan.Advice = append(plan.Advice, edits.Advice{Text: advice.Text})
	}
	e.Count(plan, Applied{Keep: len(plan.Keep)})
	return plan, nil
}

// textsDue takes as many of the untold notes and the queued advice as there is room for.
func textsDue(tx *state.Tx, session *state.Session, notes effects.List, info RequestInfo) (due effects.List) {
	room := info.Room
	fits := func(text effects.Item) bool {
		// The first item always goes, or one that is too long would wait for ever.
		if len(text.Detail) > room && room < info.Room {
			return false
		}
		room -= len(text.Detail) + len("\n\n")
		return true
	}
	talk := conversationOf(tx, session)
	if info.Proxied && !talk.Edited {
		notes = nil // the proxy is about to put them in the system prompt
	}
	// The organisation has first call on the room, or a project's notes could crowd out its advice.
	for _, isOrg := range []bool{true, false} {
		wanted := func(text effects.Item) bool { return (text.Layer == effects.OrgLayer) == isOrg && fits(text) }
		due = append(append(due, talk.untold(notes, wanted)...), takeAdvice(tx, session, wanted)...)
	}
	if due.Has(effects.Notes) {
		talk.store(tx, session)
	}
	return due
}

// markGated notes that something other than a proxy reports on the tree, and so can refuse its calls.
func markGated(tx *state.Tx, session *state.Session) {
	if root := tx.Root(session); !root.Tree.Gated {
		root = root.Clone()
		root.Tree.Gated = true
		tx.Put(root)
	}
}

// markLaunched notes that the tree's hooks know of a proxy, so that they can tell when it has gone.
func markLaunched(tx *state.Tx, session *state.Session) {
	if root := tx.Root(session); !root.Tree.Launched {
		root = root.Clone()
		root.Tree.Launched = true
		tx.Put(root)
	}
}
