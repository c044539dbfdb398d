package policytest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/schemas"
)

// scenario is a series of events, on a graph that starts empty.
type scenario struct {
	file, name string
	line       int
	steps      []step
}

type step struct {
	line   int
	event  engine.Event
	expect []expectation
	setting
}

// setting is what surrounds an event. A scenario has only the signals that it sets, so that it passes on any machine.
type setting struct {
	signals engine.Signals
	// now is zero for the real time.
	now time.Time
}

// expectation is what one part of a decision should be, as decoded JSON. nil means absent.
type expectation struct {
	part  string
	line  int
	value any
}

// part is a field of a decision in JSON.
type part struct {
	// shorthand is the field that a bare string stands for, and keys are all the fields of its items.
	shorthand string
	keys      []string
}

// parts has a part for each effect that decisions show.
var parts = sync.OnceValue(func() map[string]part {
	parts := map[string]part{}
	for _, row := range effects.Table() {
		p := part{cmp.Or(row.Subject, "rule"), slices.Concat(schemas.Output.Fields(row.Name), row.Safe, []string{"rule", "layer", cmp.Or(row.Detail, "rule")})}
		if row.IsGate() {
			p = part{"effect", append(p.keys, "effect")}
		}
		if p.keys = slices.Compact(slices.Sorted(slices.Values(p.keys))); !row.Private {
			parts[row.Field()] = p
		}
	}
	parts["args"], parts["text"] = part{}, part{} // a call after its rewrites, and a result after redaction
	return parts
})

func (s scenario) run(ctx context.Context, dir string) (Result, error) {
	var shadow effects.List
	e, err := engine.New(engine.Options{Policy: dir, OnDecision: func(trace *engine.Trace) { shadow = trace.Project().Verdict.Shadow }})
	if err != nil {
		return Result{}, err
	}
	result := Result{File: s.file, Line: s.line, Name: s.name, Status: Passed}
	for _, step := range s.steps {
		step.event.Policy = "" // the folder under test decides, whatever a recorded event names
		step.event.Client.Signals = &step.signals
		ctx := ctx
		if !step.now.IsZero() {
			ctx = rules.WithClock(ctx, step.now)
		}
		decision, err := e.Decide(ctx, step.event)
		if errors.Is(err, engine.ErrBadEvent) {
			result.Failures = append(result.Failures, Failure{Line: step.line, Message: err.Error()})
			break
		} else if err != nil {
			return result, errors.Join(err, e.Close())
		}
		result.Failures = append(result.Failures, step.compare(decision, shadow)...)
	}
	if len(result.Failures) > 0 {
		result.Status = Failed
	}
	return result, e.Close()
}

func (s step) compare(got engine.Decision, shadow effects.List) (failures []Failure) {
	if !slices.ContainsFunc(s.expect, func(want expectation) bool { return want.part == "errors" }) {
		for _, failure := range got.Errors {
			failures = append(failures, Failure{Line: s.line, Message: fmt.Sprintf("rule %s failed: %s", failure.Rule, failure.Message)})
		}
	}
	fields := decoded(got)
	if shadow != nil {
		fields["shadow"] = decoded(engine.DecisionOf(shadow))
	}
	for _, want := range s.expect {
		if !matches(want.value, fields[want.part], parts()[want.part].shorthand) {
			failures = append(failures, Failure{want.line, want.part + " differs", show(want.value), show(fields[want.part])})
		}
	}
	return failures
}

func decoded(decision engine.Decision) (fields map[string]any) {
	_ = json.Unmarshal([]byte(show(decision)), &fields) // just encoded
	return fields
}

// matches compares the fields that want names, and whole lists in order. null, [] and {} match only nothing.
func matches(want, got any, shorthand string) bool {
	object, isObject := got.(map[string]any)
	switch want := want.(type) {
	case []any:
		items, isList := got.([]any)
		return (isList || got == nil) && slices.EqualFunc(want, items, func(w, g any) bool { return matches(w, g, shorthand) })
	case map[string]any:
		for key, value := range want {
			if !matches(value, object[key], parts()[key].shorthand) {
				return false
			}
		}
		return len(want) > 0 && isObject || len(want) == 0 && got == nil
	case string:
		if isObject {
			got = object[shorthand]
		}
	}
	return reflect.DeepEqual(want, got)
}

func show(value any) string {
	if value == nil {
		return "nothing"
	}
	// Decisions and decoded JSON always encode.
	text, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
	return string(text)
}
