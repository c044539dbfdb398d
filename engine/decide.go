package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/state"
)

// Decide records an event and returns what the policy says of it now. Whatever that changes
// is in the journal before it returns. To keep a conversation's prefix stable, call Plan for its requests.
func (e *Engine) Decide(ctx context.Context, event Event) (Decision, error) {
	p := pass{event: &event, finish: func(tx *state.Tx, session *state.Session, items effects.List) effects.List {
		if event.Type != Request {
			return items
		}
		return items.Replace(effects.Advice, takeAdvice(tx, session, anyItem))
	}}
	err := e.decide(ctx, &p)
	decision := DecisionOf(p.items)
	decision.ID = p.id
	return decision, err
}

// pass takes one event through the engine: it is recorded, evaluated and committed, and then counted.
type pass struct {
	event *Event
	// withNotes adds to the decision the notes that a request would get now. No request is counted or committed for that.
	withNotes bool
	// finish adds its own changes to the transaction that commits the decision, and returns the decision's items.
	finish func(tx *state.Tx, session *state.Session, items effects.List) effects.List

	// items and id are the result.
	items effects.List
	id    string
}

var errStale = errors.New("the graph changed during the evaluation")

func (e *Engine) decide(ctx context.Context, p *pass) error {
	queries, err := e.queriesFor(p)
	if err != nil {
		return err
	}
	// What has ended has ended, though the client may have stopped waiting. Dropped, it would hold a slot for good.
	if what := p.event.Type; what == ToolResult || what == Stop || what == SessionIdle || what == SessionEnded || what == SessionDeleted {
		ctx = context.WithoutCancel(ctx)
	}
	ctx = e.store.Begin(ctx)
	now := e.now()
	var found placement
	err = e.store.Update(ctx, func(tx *state.Tx) (err error) {
		found, err = observation{e, tx, p.event, now}.record()
		return err
	})
	for err == nil {
		if err = e.evaluateAll(ctx, queries, found); err != nil {
			break
		}
		nearby := e.readNearby(ctx, queries[0].current)
		if err = e.store.Update(ctx, func(tx *state.Tx) error { return p.commit(tx, queries, &found, now) }); err == nil {
			noteReservations(ctx, p, found)
			e.countAndTrace(p, queries[0].current, nearby, now)
			return nil
		}
		if errors.Is(err, errStale) {
			for _, q := range queries {
				q.cached = nil
			}
			err = ctx.Err()
		}
	}
	if p.items = nil; errors.Is(err, state.ErrBadLink) {
		return fmt.Errorf("%w: %w", ErrBadEvent, err)
	}
	return err
}

// queriesFor returns the event's own query, and then any for its notes.
func (e *Engine) queriesFor(p *pass) ([]*query, error) {
	own, err := e.newQuery(p.event)
	if err != nil || !p.withNotes || p.event.Type == Request {
		return []*query{own}, err
	}
	ev := p.event
	notes, err := e.newQuery(&Event{
		Type: Request, Session: ev.Session, Agent: ev.Agent, Parent: ev.Parent, Root: ev.Root, Host: ev.Host, Workspace: ev.Workspace, Policy: ev.Policy,
	})
	return []*query{own, notes}, err
}

func (e *Engine) evaluateAll(ctx context.Context, queries []*query, found placement) (err error) {
	for _, q := range queries {
		if q.current, err = e.evaluate(ctx, q, found); err != nil {
			return err
		}
		found.call, found.repeated = "", false // only the first is about a call
	}
	return nil
}

// commit writes what the verdict implies. It returns errStale if the verdict has to be worked out again.
func (p *pass) commit(tx *state.Tx, queries []*query, found *placement, now time.Time) (err error) {
	holds, isStale := true, false
	for _, q := range queries {
		if !q.current.guard(tx) {
			holds, isStale = false, isStale || q.current == q.cached
		}
	}
	current := queries[0].current
	if p.items = current.visible; len(queries) > 1 {
		p.items = p.items.Replace(effects.Notes, queries[1].current.visible.Of(effects.Notes))
	}
	if session := tx.Live(found.session); session != nil && p.event.Type != SessionDeleted {
		// A parallel event may have moved the session, or opened or answered the same call.
		if *found = placementOf(&tx.View, session, p.event); *found != current.placement {
			return errStale
		}
		var child *state.Session
		if child, err = (commit{tx, session, p.event, found.call, current.verdict.Items, now}).apply(); err == nil {
			p.items = raiseMessages(tx, tx.Session(session.ID), withChild(p.items, child))
			p.items = p.finish(tx, tx.Session(session.ID), p.items)
		}
	}
	// A fresh verdict that writes nothing was true a moment ago, which is as good as now.
	if isStale || !holds && tx.Writes() {
		return errStale
	}
	return err
}

func withChild(items effects.List, child *state.Session) effects.List {
	if child == nil {
		return items
	}
	return items.Map(func(item *effects.Item) {
		if item.Effect == effects.Delegates {
			*item = item.With("child", child.ID)
		}
	})
}
