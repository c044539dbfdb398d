package engine

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// Only events that recur are worth keeping, and only small ones.
const maxCachedEventBytes = 32 << 10

// subject is an event that has passed the schema.
type subject struct {
	event *Event
	key   string
	// structured is nil while earlier vouches for the event.
	structured ast.Object
	earlier    *evaluation
}

// evaluation is a verdict, with all that it depends on.
type evaluation struct {
	setting setting
	input   ast.Object
	// org is nil when there is no such policy.
	org, project *ruling
	verdict      *rules.Verdict
}

// ruling is one layer's part in an evaluation.
type ruling struct {
	status  *rules.Status
	reads   *state.ReadSet
	verdict *rules.Verdict
	around  atomic.Pointer[state.ReadSet]
}

func (r *ruling) statusOrNil() *rules.Status {
	if r == nil {
		return nil
	}
	return r.status
}

func (ev *evaluation) guard(tx *state.Tx) bool {
	holds := ev.project.reads.Guard(tx)
	return (ev.org == nil || ev.org.reads.Guard(tx)) && holds
}

func (e *Engine) admit(event *Event) (_ *subject, err error) {
	event.mendNames()
	s := &subject{event: event, key: event.cacheKey()}
	if s.key != "" {
		s.earlier, _ = e.verdicts.GetIfPresent(s.key)
	}
	if s.earlier == nil {
		s.structured, err = e.check(event)
	}
	return s, err
}

// evaluate returns the verdict on an event. A cached one still has to pass the commit's guard.
func (e *Engine) evaluate(ctx context.Context, s *subject, found setting) (_ *evaluation, err error) {
	org, project := e.orgStatus(), e.folder(found.scope.Policy).Status()
	if old := s.earlier; old != nil && old.project.status == project && old.org.statusOrNil() == org && old.setting == found {
		return old, nil
	}
	if s.structured == nil {
		if s.structured, err = e.check(s.event); err != nil {
			return nil, err
		}
	}
	input := inputOf(*s.event, s.structured, found)
	current := &evaluation{setting: found, input: input}
	eval := (*rules.Policy).Eval
	if org != nil {
		eval = (*rules.Policy).EvalUntrusted
	}
	if current.project, err = e.consult(ctx, eval, project, input, found.scope); err != nil {
		return nil, err
	}
	current.verdict = current.project.withLoadError(s.event)
	if org != nil {
		scope := found.scope
		scope.Facts = state.OrgFacts
		if current.org, err = e.consult(ctx, (*rules.Policy).Eval, org, input, scope); err != nil {
			return nil, err
		}
		current.verdict = Combine(current.org.withLoadError(s.event), current.verdict)
	}
	if s.key != "" && !current.verdict.Volatile {
		e.verdicts.Set(s.key, current)
	}
	return current, nil
}

type evaluator func(*rules.Policy, context.Context, ast.Object, rules.Graph) (*rules.Verdict, error)

func (e *Engine) consult(ctx context.Context, eval evaluator, status *rules.Status, input ast.Object, scope state.Scope) (_ *ruling, err error) {
	r := &ruling{status: status, verdict: &rules.Verdict{}}
	for r.reads == nil {
		graph := e.store.Reader(scope)
		if status.Policy != nil {
			if r.verdict, err = eval(status.Policy, ctx, input, graph); err != nil {
				return nil, err
			}
		}
		if r.reads, err = graph.Finish(ctx); err != nil {
			return nil, err
		}
	}
	return r, nil
}

const noPolicy = "no policy is in force until this is fixed: "

// withLoadError returns the verdict, along with any word that the policy does not load.
func (r *ruling) withLoadError(event *Event) *rules.Verdict {
	switch {
	case r.status.Err == nil:
		return r.verdict
	case r.status.Policy == nil:
		return rules.Unavailable(string(event.Type), noPolicy+r.status.Err.Error())
	}
	verdict := *r.verdict
	message := "the policy does not load, so the last good one is in force: " + r.status.Err.Error()
	verdict.Errors = append(slices.Clip(verdict.Errors), rules.Error{Rule: rules.PolicyRule, Message: message})
	return &verdict
}

// bytes estimates what keeping an evaluation costs. Its verdict is mostly shared with others.
func (ev *evaluation) bytes(key string) uint32 {
	reads := len(ev.project.reads.Reads)
	if ev.org != nil {
		reads += len(ev.org.reads.Reads)
	}
	return uint32(6<<10 + 2*len(key) + 1024*reads) // the first part allows for the input, and for the log's reads around the session
}
