package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"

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
	status  *rules.Status
	input   ast.Object
	reads   *state.ReadSet
	verdict *rules.Verdict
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
	status := e.folder(found.scope.Policy).Status()
	if s.earlier != nil && s.earlier.status == status && s.earlier.setting == found {
		return s.earlier, nil
	}
	input, err := s.input(found)
	if err != nil {
		return nil, err
	}
	current := &evaluation{setting: found, status: status, input: input}
	for current.reads == nil {
		graph := e.store.Reader(found.scope)
		if status.Policy == nil {
			current.verdict = withoutPolicy(s.event, status.Err)
		} else if current.verdict, err = status.Policy.Eval(ctx, input, graph); err != nil {
			return nil, err
		}
		if current.reads, err = graph.Finish(ctx); err != nil {
			return nil, err
		}
	}
	if s.key != nil && !current.verdict.Volatile {
		e.verdicts.Add(*s.key, current)
	}
	return current, nil
}

func withoutPolicy(event *Event, cause error) *rules.Verdict {
	verdict := &rules.Verdict{}
	if event.Type == ToolCall {
		verdict.Gate = &rules.Gate{Effect: rules.Deny, Rule: policyRule, Reason: noPolicy + cause.Error()}
	}
	return verdict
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
