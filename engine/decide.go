package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tmpolicy/tmpolicy/internal/base/redact"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// Decide records an event and returns what the policy says of it now. Whatever that changes
// is in the journal before it returns. To keep a conversation's prefix stable, call Plan for its requests.
func (e *Engine) Decide(ctx context.Context, event Event) (Decision, error) {
	p := pass{event: &event, withRedactor: event.Type == Prompt, finish: func(tx *state.Tx, session *state.Session, items effects.List) effects.List {
		if event.Type != Request {
			return items
		}
		return items.Replace(effects.Advice, takeAdvice(tx, session, anyItem))
	}}
	err := e.decide(ctx, &p)
	return p.decision(), err
}

// pass takes one event through the engine: it is recorded, evaluated and committed, and then counted.
type pass struct {
	event *Event
	// withNotes adds to the decision the notes that a request would get now. No request is counted or committed for that.
	withNotes bool
	// withRedactor asks for the patterns that a result would get, for a request or for a prompt's attachments.
	withRedactor bool
	// finish adds its own changes to the transaction that commits the decision, and returns the decision's items.
	finish func(tx *state.Tx, session *state.Session, items effects.List) effects.List

	// The rest is the result.
	items     effects.List
	id        string
	rewriting *rewriting
	redactor  *redact.Redactor
	redaction redaction
	// unredacted is set if the redactor lacks the patterns of a rule that failed.
	unredacted *Error
}

func (p *pass) decision() Decision {
	decision := DecisionOf(p.items)
	if decision.ID, decision.Redactor = p.id, p.redactor; decision.Rewrite != nil {
		decision.Args = p.event.Args
	}
	if decision.Redact != nil {
		decision.Text = p.redaction.text
	}
	return decision
}

var errStale = errors.New("the graph changed during the evaluation")

func (e *Engine) decide(ctx context.Context, p *pass) error {
	own, err := e.newQuery(p.event)
	if err != nil {
		return err
	}
	// What has ended has ended, though the client may have stopped waiting. Dropped, it would hold a slot for good.
	if what := p.event.Type; what == ToolResult || what == Usage || what == Stop || what == SessionIdle || what == SessionEnded || what == SessionDeleted {
		ctx = context.WithoutCancel(ctx)
	}
	ctx = e.store.Begin(ctx)
	now := e.now()
	var found placement
	err = e.store.Update(ctx, func(tx *state.Tx) (err error) {
		found, err = observation{e, tx, p.event, now}.record()
		return err
	})
	queries := []*query{own}
	if err == nil {
		queries, err = e.withSideQuery(p, queries, found)
	}
	for err == nil {
		if err = e.evaluateAll(ctx, p, queries, found); err != nil {
			break
		}
		nearby := e.readNearby(ctx, queries[0].current)
		if next := p.nextCall(queries[0].current.verdict.Items); next != nil {
			p.items = queries[0].current.visible.Replace(effects.Rewrite, p.rewriting.made)
			e.trace(p, queries[0].current, nearby, Trace{At: now, Superseded: true})
			p.event = next
			queries[0], err = e.newQuery(next)
			continue
		}
		if err = e.store.Update(ctx, func(tx *state.Tx) error { return e.commit(tx, p, queries, &found, now) }); err == nil {
			noteReservations(ctx, p, found)
			counts := countsOf(p, queries[0].current)
			e.totals.Add(counts)
			e.trace(p, queries[0].current, nearby, Trace{At: now, Counts: counts})
			return nil
		}
		if errors.Is(err, errStale) {
			for _, q := range queries {
				q.cached = nil
			}
			err = ctx.Err()
		}
	}
	switch p.items = nil; {
	case errors.Is(err, errCounted):
		return nil
	case errors.Is(err, state.ErrBadLink):
		return fmt.Errorf("%w: %w", ErrBadEvent, err)
	}
	return err
}

// withSideQuery adds one about another event of the session, which is never committed: a request for its notes,
// or a result for its patterns, since a rule about results means those in a request too.
func (e *Engine) withSideQuery(p *pass, queries []*query, found placement) ([]*query, error) {
	ev, kind := p.event, Request
	redactsResults := func(status *rules.Status) bool {
		return status != nil && status.Policy != nil && status.Policy.HasOwn(effects.Redact)
	}
	if p.withRedactor && (ev.Type == Prompt || redactsResults(e.orgStatus()) || redactsResults(e.folder(found.scope.Policy).Status())) {
		kind = ToolResult
	} else if !p.withNotes || ev.Type == Request {
		return queries, nil
	}
	side, err := e.newQuery(&Event{
		Type: kind, Session: ev.Session, Agent: ev.Agent, Parent: ev.Parent, Root: ev.Root,
		Host: ev.Host, Workspace: ev.Workspace, Policy: ev.Policy, Client: ev.Client,
	})
	return append(queries, side), err
}

func (e *Engine) evaluateAll(ctx context.Context, p *pass, queries []*query, found placement) (err error) {
	for _, q := range queries {
		if q.current, err = e.evaluate(ctx, q, found); err != nil {
			return err
		}
		found.call, found.repeated = "", false // only the first is about a call
	}
	if current := queries[0].current; p.event.Type == ToolResult {
		p.redactor, p.redaction = current.redactor, redactResult(p.event.Text, current)
	} else if p.withRedactor {
		p.redactor, p.unredacted = redactorOf(queries)
	}
	return nil
}

// commit writes what the verdict implies. It returns errStale if the verdict has to be worked out again.
func (e *Engine) commit(tx *state.Tx, p *pass, queries []*query, found *placement, now time.Time) (err error) {
	holds, isStale := true, false
	for _, q := range queries {
		if !q.current.guard(tx) {
			holds, isStale = false, isStale || q.current == q.cached
		}
	}
	current := queries[0].current
	items := current.verdict.Items
	if p.items = current.visible; p.rewriting != nil {
		if items = p.rewriting.carry(items); items.Refuses() {
			p.items = visibleOf(items)
		} else {
			p.items = visibleOf(items).Replace(effects.Rewrite, p.rewriting.made)
		}
	}
	if p.items = p.items.Replace(effects.Redact, p.redaction.found); p.withNotes && len(queries) > 1 {
		p.items = p.items.Replace(effects.Notes, queries[1].current.visible.Of(effects.Notes))
	}
	if session := tx.Live(found.session); session != nil && p.event.Type != SessionDeleted {
		// A parallel event may have moved the session, or opened or answered the same call.
		if *found = placementOf(&tx.View, session, p.event); *found != current.placement {
			return errStale
		}
		var child *state.Session
		if child, err = (commit{tx, session, p.event, found.call, items, now}).apply(); err == nil {
			if p.event.Type == Stop {
				p.items = capRefusals(tx, session, p.items, e.setupOf(found.scope.Policy).MaxStopRefusals)
			}
			p.items = raiseMessages(tx, tx.Session(session.ID), withChild(p.items, child))
			p.items = p.finish(tx, tx.Session(session.ID), p.items)
		}
	} else {
		p.items = p.items.Replace(effects.DenyStop, nil) // with no session there is no count, and so no end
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
