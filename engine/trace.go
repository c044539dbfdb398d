package engine

import (
	"context"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// Trace is how one decision came about. It holds prompts and arguments.
// A hook may set Decision.ID, and must change nothing else.
type Trace struct {
	At    time.Time
	Event *Event
	// Session and Agent are the graph's, which the event may have left out or named by an alias.
	Session, Agent string
	// Input is what the rules received.
	Input ast.Object
	// Org is nil unless the organisation has a policy.
	Org, Project *LayerTrace
	Decision     *Decision
	// Counts is what the decision added to the counters.
	Counts []Counter
}

// LayerTrace is what one policy read and said, given a Trace's input.
type LayerTrace struct {
	// Policy is nil when none was in force.
	Policy *rules.Policy
	// Reads is all that the rules read of the graph.
	Reads []state.Read
	// Around is the graph near the session before the event took effect, for replaying it against
	// rules that read more. It may be nil. The pointer repeats for as long as both it and Verdict do.
	Around  *state.ReadSet
	Verdict *rules.Verdict
}

func (r *ruling) trace(around *state.ReadSet) *LayerTrace {
	if r == nil {
		return nil
	}
	return &LayerTrace{r.status.Policy, r.reads.Reads, around, r.verdict}
}

// surroundings are kept apart from a ruling's own reads, so that a change to them costs no verdict.
type surroundings struct{ org, project *state.ReadSet }

func (e *Engine) around(ctx context.Context, current *evaluation) surroundings {
	read := func(r *ruling, layer string) *state.ReadSet {
		if r == nil || e.options.OnDecision == nil {
			return nil
		}
		if known := r.around.Load(); known != nil && known.Holds(e.store.View()) {
			return known
		}
		scope := current.setting.scope
		scope.Facts = factsOf(layer)
		graph := e.store.Reader(scope)
		graph.ReadAround(current.setting.session)
		fresh, _ := graph.Finish(ctx) // a decision does not fail for want of this
		r.around.Store(fresh)
		return fresh
	}
	return surroundings{read(current.org, OrgLayer), read(current.project, ProjectLayer)}
}

func (e *Engine) countAndTrace(event *Event, current *evaluation, around surroundings, decision *Decision, at time.Time) {
	counts := newCounts(current.setting.agent, event.Host)
	counts.decision(decision, current.verdict.Tally)
	counts.shadow(current.project.verdict.Unapplied())
	if current.org != nil {
		counts.shadow(current.org.verdict.Unapplied())
	}
	e.counters.Add(counts.list)
	if e.options.OnDecision != nil {
		e.options.OnDecision(&Trace{
			At: at, Event: event, Session: current.setting.session, Agent: current.setting.agent, Input: current.input,
			Org: current.org.trace(around.org), Project: current.project.trace(around.project), Decision: decision, Counts: counts.list,
		})
	}
}
