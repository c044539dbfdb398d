package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/toolargs"
	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// Only events that recur are worth keeping, and only small ones, so that the cache is bounded in bytes.
const maxCachedEventBytes = 32 << 10

type eventKey [sha256.Size]byte

// subject is an event that has passed the schema.
type subject struct {
	event *Event
	text  []byte
	key   *eventKey // nil when the event is not to be cached
	// fields is nil while earlier vouches for the event.
	fields  map[string]any
	earlier *evaluation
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

func (e *Engine) admit(event *Event) (*subject, error) {
	event.mendNames()
	text, err := json.Marshal(event, lenient)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadEvent, err)
	}
	if event.Policy != "" && !filepath.IsAbs(event.Policy) {
		return nil, fmt.Errorf("%w: policy: must be an absolute path", ErrBadEvent)
	}
	s := &subject{event: event, text: text}
	if event.Call == "" && event.Text == "" && len(text) <= maxCachedEventBytes {
		s.key = new(eventKey(sha256.Sum256(text)))
		s.earlier, _ = e.verdicts.Get(*s.key)
	}
	if s.earlier == nil {
		s.fields, err = validate(text)
	}
	return s, err
}

// evaluate returns the verdict on an event. A cached one still has to pass the commit's guard.
func (e *Engine) evaluate(ctx context.Context, s *subject, found setting) (*evaluation, error) {
	org, project := e.orgStatus(), e.folder(found.scope.Policy).Status()
	if old := s.earlier; old != nil && old.project.status == project && old.org.statusOrNil() == org && old.setting == found {
		return old, nil
	}
	input, err := s.input(found)
	if err != nil {
		return nil, err
	}
	current := &evaluation{setting: found, input: input}
	if current.project, err = e.consult(ctx, project, input, found.scope); err != nil {
		return nil, err
	}
	current.verdict = current.project.withLoadError(s.event)
	if org != nil {
		scope := found.scope
		scope.Facts = state.OrgFacts
		if current.org, err = e.consult(ctx, org, input, scope); err != nil {
			return nil, err
		}
		current.verdict = combine(current.org.withLoadError(s.event), current.verdict)
	}
	if s.key != nil && !current.verdict.Volatile {
		e.verdicts.Add(*s.key, current)
	}
	return current, nil
}

func (e *Engine) consult(ctx context.Context, status *rules.Status, input ast.Object, scope state.Scope) (_ *ruling, err error) {
	r := &ruling{status: status, verdict: &rules.Verdict{}}
	for r.reads == nil {
		graph := e.store.Reader(scope)
		if status.Policy != nil {
			if r.verdict, err = status.Policy.Eval(ctx, input, graph); err != nil {
				return nil, err
			}
		}
		if r.reads, err = graph.Finish(ctx); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// policyRule stands in for a rule's name when the policy as a whole is at fault.
const (
	policyRule = "policy"
	noPolicy   = "no policy is in force until this is fixed: "
)

// withLoadError returns the verdict, along with any word that the policy does not load.
func (r *ruling) withLoadError(event *Event) *rules.Verdict {
	if r.status.Err == nil {
		return r.verdict
	}
	verdict := *r.verdict
	failure := rules.Error{Rule: policyRule, Message: "the policy does not load, so the last good one is in force: " + r.status.Err.Error()}
	if r.status.Policy == nil {
		failure.Message, failure.Grave = noPolicy+r.status.Err.Error(), true
		if event.Type == ToolCall {
			verdict.Gate = &rules.Gate{Effect: rules.Deny, Rule: policyRule, Reason: failure.Message}
		}
	}
	verdict.Errors = append(slices.Clip(verdict.Errors), failure)
	return &verdict
}

// input is the event as rules receive it. What the engine adds replaces anything of that name.
func (s *subject) input(found setting) (ast.Object, error) {
	if s.fields == nil {
		var err error
		if s.fields, err = validate(s.text); err != nil {
			return nil, err
		}
	}
	fields := maps.Clone(s.fields)
	set := func(name string, value any, present bool) {
		if delete(fields, name); present {
			fields[name] = value
		}
	}
	set("session", found.session, true)
	set("agent", found.agent, found.agent != "")
	set("workspace", filepath.ToSlash(found.workspace), found.workspace != "")
	set("policy", filepath.ToSlash(found.scope.Policy), found.scope.Policy != "")
	set("call", found.call, found.call != "")
	set("repeated", true, found.repeated)
	if s.event.Type == ToolCall {
		views := toolargs.Parse(s.event.Args, found.workspace)
		set("commands", views.Commands, views.Commands != nil)
		set("paths", views.Paths, views.Paths != nil)
		set("unparsed", true, views.Unparsed)
	}
	input, err := ast.InterfaceToValue(fields)
	if err != nil {
		return nil, err
	}
	return input.(ast.Object), nil
}
