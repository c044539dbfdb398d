package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// Decision is the engine's answer to an event. "No opinion" is the zero value.
type Decision struct {
	// ID names the decision in the log, when there is one.
	ID string `json:"-"`

	Remove []rules.Removal `json:"remove,omitempty"`
	Notes  []rules.Text    `json:"notes,omitempty"`
	Keep   []rules.Text    `json:"keep,omitempty"`
	// Advice is handed out once, with the session's next request.
	Advice     []rules.Text      `json:"advice,omitempty"`
	Gate       *rules.Gate       `json:"gate,omitzero"`
	Delegation *rules.Delegation `json:"delegation,omitzero"`
	Errors     []rules.Error     `json:"errors,omitempty"`
}

// Decide records an event and returns what the policy says of it now. Whatever that changes
// is in the journal before it returns. An adapter that edits requests calls Plan instead.
func (e *Engine) Decide(ctx context.Context, event Event) (Decision, error) {
	return e.decide(ctx, &event, func(tx *state.Tx, session *state.Session, decision *Decision) {
		if event.Type == Request {
			decision.Advice = takeAdvice(tx, session, anyText)
		}
	})
}

// A finisher adds its own changes to the transaction that commits a decision.
type finisher func(tx *state.Tx, session *state.Session, decision *Decision)

var errStale = errors.New("the graph changed during the evaluation")

func (e *Engine) decide(ctx context.Context, event *Event, finish finisher) (Decision, error) {
	subject, err := e.admit(event)
	if err != nil {
		return Decision{}, err
	}
	ctx = e.Begin(ctx)
	now := e.now()
	var found setting
	err = e.store.Update(ctx, func(tx *state.Tx) (err error) {
		found, err = observation{e, tx, event, now}.record()
		return err
	})
	for err == nil {
		var current *evaluation
		if current, err = e.evaluate(ctx, subject, found); err != nil {
			break
		}
		var decision Decision
		around := e.around(ctx, current)
		err = e.store.Update(ctx, func(tx *state.Tx) (err error) {
			holds := current.guard(tx)
			decision = decisionFrom(current)
			if session := liveSession(tx, found.session); session != nil && event.Type != SessionDeleted {
				// A parallel event may have moved the session, or opened or answered the same call.
				if found = settingOf(&tx.View, session, event); found != current.setting {
					return errStale
				}
				if err = (commit{tx, session, event, found.call, current.verdict, now}).apply(&decision); err == nil {
					finish(tx, tx.Session(session.ID), &decision)
				}
			}
			// A fresh verdict that writes nothing was true a moment ago, which is as good as now.
			if !holds && (current == subject.earlier || tx.Writes()) {
				return errStale
			}
			return err
		})
		if err == nil {
			e.countAndTrace(event, current, around, &decision, now)
			return decision, nil
		}
		if errors.Is(err, errStale) {
			subject.earlier, err = nil, ctx.Err()
		}
	}
	if errors.Is(err, state.ErrBadLink) {
		err = fmt.Errorf("%w: %w", ErrBadEvent, err)
	}
	return Decision{}, err
}

// decisionFrom copies, since the verdict may be cached and the caller may change the decision.
func decisionFrom(current *evaluation) Decision {
	verdict := current.verdict
	decision := Decision{
		Remove: slices.Clone(verdict.Remove), Notes: slices.Clone(verdict.Notes), Keep: slices.Clone(verdict.Keep),
		Errors: slices.Clone(verdict.Errors),
	}
	if verdict.Gate != nil {
		decision.Gate = new(*verdict.Gate)
	}
	if verdict.Delegation != nil {
		decision.Delegation = new(*verdict.Delegation)
		decision.Delegation.Brief = ""
	}
	return decision
}
