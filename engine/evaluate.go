package engine

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/actions"
	"github.com/tmpolicy/tmpolicy/internal/base/redact"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// Only events that recur are worth keeping, and only small ones.
const maxCachedEventBytes = 32 << 10

// query is a valid event that the rules are to be asked about.
type query struct {
	event *Event
	key   string
	// parsed is nil on a cache hit, since that event was already validated.
	parsed ast.Object
	// cached is an earlier evaluation of the same event, or nil. current is the one in use.
	cached, current *evaluation
}

// evaluation is a verdict, with all that it depends on.
type evaluation struct {
	placement placement
	signals   Signals
	// layers has the organisation's, if there is one, and then the project's.
	layers  []*layer
	verdict *effects.Verdict
	// visible is the part of the verdict that goes into the decision.
	visible effects.List
	// redactor has the patterns of the verdict.
	redactor *redact.Redactor
}

// layer is one policy's part in an evaluation.
type layer struct {
	name    string
	status  *rules.Status
	input   ast.Object
	reads   *state.ReadSet
	verdict *effects.Verdict
	nearby  atomic.Pointer[state.ReadSet]
}

func (l *layer) programs() *actions.Table {
	if l.status.Policy == nil {
		return actions.Builtin()
	}
	return l.status.Policy.Programs()
}

func (ev *evaluation) guard(tx *state.Tx) bool {
	holds := true
	for _, l := range ev.layers {
		holds = l.reads.Guard(tx) && holds
	}
	return holds
}

// isUnder reports whether the evaluation was made under the policies that are now in force.
func (ev *evaluation) isUnder(org, project *rules.Status) bool {
	if org == nil {
		return len(ev.layers) == 1 && ev.layers[0].status == project
	}
	return len(ev.layers) == 2 && ev.layers[0].status == org && ev.layers[1].status == project
}

func (e *Engine) newQuery(event *Event) (_ *query, err error) {
	event.normalize()
	q := &query{event: event, key: event.cacheKey()}
	if q.key != "" {
		q.cached, _ = e.verdicts.GetIfPresent(q.key)
	}
	if q.cached == nil {
		q.parsed, err = e.validate(event)
	}
	return q, err
}

// evaluate returns the verdict on an event. A cached one still has to pass the commit's guard.
func (e *Engine) evaluate(ctx context.Context, q *query, found placement) (_ *evaluation, err error) {
	org, project := e.orgStatus(), e.folder(found.scope.Policy).Status()
	now := signalsOf(q.event.Client, found.workspace)
	if q.cached != nil && q.cached.isUnder(org, project) && q.cached.placement == found && q.cached.signals == now {
		return q.cached, nil
	}
	if q.parsed == nil {
		if q.parsed, err = e.validate(q.event); err != nil {
			return nil, err
		}
	}
	current := &evaluation{placement: found, signals: now, layers: []*layer{{name: effects.ProjectLayer, status: project}}}
	if org != nil {
		current.layers = slices.Insert(current.layers, 0, &layer{name: effects.OrgLayer, status: org})
	}
	for i, l := range current.layers {
		// Each layer has its own program table, so that a project's rows cannot hide anything from the organisation.
		if first := current.layers[0]; i > 0 && l.programs() == first.programs() {
			l.input = first.input
		} else {
			l.input = inputOf(*q.event, q.parsed, found, l.programs(), e.signalsTerm(signalsKey{now, org}))
		}
		if err := e.consult(ctx, l, found.scope, org != nil && l.name == effects.ProjectLayer); err != nil {
			return nil, err
		}
	}
	current.verdict = e.withTrustedRewrites(current.layers[len(current.layers)-1].withLoadError(q.event), q.event, found.scope.Policy)
	if org != nil {
		current.verdict = effects.Combine(current.layers[0].withLoadError(q.event), current.verdict)
	}
	current.visible, current.redactor = visibleOf(current.verdict.Items), redact.For(current.verdict.Items.Patterns())
	if q.key != "" && !current.verdict.Volatile {
		e.verdicts.Set(q.key, current)
	}
	return current, nil
}

// visibleOf leaves out what reaches a decision only later: advice through the session's queue,
// a pattern if it matches, and a rewrite if it is made.
func visibleOf(items effects.List) effects.List {
	visible := items.Where(func(item effects.Item) bool {
		return item.Effect != effects.Advice && item.Effect != effects.Redact && item.Effect != effects.Rewrite && !item.Row().Private
	})
	for i, item := range visible {
		visible[i] = item.With("brief", "") // that is for other rules to read
	}
	return visible
}

// consult fills in a layer's verdict, and what it read.
func (e *Engine) consult(ctx context.Context, l *layer, scope state.Scope, isUntrusted bool) (err error) {
	eval := (*rules.Policy).Eval
	if isUntrusted {
		eval = (*rules.Policy).EvalUntrusted
	}
	scope.Facts, l.verdict = factsOf(l.name), &effects.Verdict{}
	for l.reads == nil && err == nil {
		graph := e.store.Reader(scope)
		if l.status.Policy != nil {
			if l.verdict, err = eval(l.status.Policy, ctx, l.input, graph); err != nil {
				return err
			}
		}
		l.reads, err = graph.Finish(ctx)
	}
	return err
}

func factsOf(layer string) state.Table[state.Fact] {
	if layer == effects.OrgLayer {
		return state.OrgFacts
	}
	return state.Facts
}

const noPolicy = "no policy is in force until this is fixed: "

// withLoadError returns the verdict, along with any word that the policy does not load.
func (l *layer) withLoadError(event *Event) *effects.Verdict {
	switch {
	case l.status.Err == nil:
		return l.verdict
	case l.status.Policy == nil:
		return effects.Unavailable(string(event.Type), noPolicy+l.status.Err.Error())
	}
	verdict := *l.verdict
	message := "the policy does not load, so the last good one is in force: " + l.status.Err.Error()
	verdict.Items = append(slices.Clip(verdict.Items), effects.Item{Effect: effects.Failed, Rule: effects.PolicyRule, Detail: message})
	return &verdict
}

// bytes estimates what keeping an evaluation costs. Its verdict is mostly shared with others.
func (ev *evaluation) bytes(key string) uint32 {
	bytes := 6<<10 + 2*len(key) + 128*len(ev.visible) // the first part allows for the input, and for the log's reads near the session
	for _, l := range ev.layers {
		bytes += 1024 * len(l.reads.Reads)
	}
	return uint32(bytes)
}
