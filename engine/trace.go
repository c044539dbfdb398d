package engine

import (
	"context"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// Trace is how one decision came about. It holds prompts and arguments.
// Options.OnDecision may set ID, and must change nothing else.
type Trace struct {
	ID    string
	At    time.Time
	Event *Event
	// Session and Agent are the graph's, which the event may have left out or named by an alias.
	Session, Agent string
	// Layers has the organisation's, if there is one, and then the project's.
	Layers []LayerTrace
	// Items are the decision's.
	Items effects.List
	// Superseded says that the call was rewritten, and that the next trace has the decision.
	Superseded bool
	// Redacted is the decision's Text.
	Redacted string
	// Counts is what the decision added to the counters.
	Counts []counters.Counter
}

// LayerTrace is what one policy received, read and said.
type LayerTrace struct {
	Name string
	// Policy is nil when none was in force.
	Policy *rules.Policy
	Input  ast.Object
	// Reads is all that the rules read of the graph.
	Reads []state.Read
	// Nearby is the graph near the session before the event took effect, for replaying it against
	// rules that read more. It may be nil. The pointer repeats for as long as both it and Verdict do.
	Nearby  *state.ReadSet
	Verdict *effects.Verdict
}

// Project returns the project's layer.
func (t *Trace) Project() *LayerTrace {
	return &t.Layers[len(t.Layers)-1]
}

// readNearby returns each layer's LayerTrace.Nearby. That is kept apart from the layer's own reads,
// so that a change to it does not invalidate the verdict.
func (e *Engine) readNearby(ctx context.Context, current *evaluation) (nearby [2]*state.ReadSet) {
	if e.options.OnDecision == nil {
		return nearby
	}
	for i, l := range current.layers {
		if nearby[i] = l.nearby.Load(); nearby[i] != nil && nearby[i].Holds(e.store.View()) {
			continue
		}
		scope := current.placement.scope
		scope.Facts = factsOf(l.name)
		graph := e.store.Reader(scope)
		graph.ReadNearby(current.placement.session)
		nearby[i], _ = graph.Finish(ctx) // a decision does not fail for want of this
		l.nearby.Store(nearby[i])
	}
	return nearby
}

// trace completes a Trace and hands it on. A call that is rewritten has two: for the original, and then for what runs.
func (e *Engine) trace(p *pass, current *evaluation, nearby [2]*state.ReadSet, known Trace) {
	if e.options.OnDecision == nil {
		return
	}
	trace := new(known)
	trace.Event, trace.Session, trace.Agent, trace.Items = p.event, current.placement.session, current.placement.agent, p.items
	if p.items.Has(effects.Redact) {
		trace.Redacted = p.redaction.text
	}
	for i, l := range current.layers {
		trace.Layers = append(trace.Layers, LayerTrace{l.name, l.status.Policy, l.input, l.reads.Reads, nearby[i], l.verdict})
	}
	e.options.OnDecision(trace)
	p.id = trace.ID
}
