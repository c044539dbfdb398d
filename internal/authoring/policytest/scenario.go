package policytest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/rules"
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
}

// expectation is what one part of a decision should be, as decoded JSON. nil means absent.
type expectation struct {
	part  string
	line  int
	value any
}

// shorthands has the parts of a decision, each with the field that a bare string stands for.
var shorthands = map[string]string{
	"remove": "tool", "notes": "id", "keep": "id", "advice": "id",
	"gate": "effect", "delegation": "kind", "errors": "rule", "shadow": "",
}

// outcome is a decision, with what the rules in shadow mode would have made of it.
type outcome struct {
	engine.Decision
	Shadow *rules.Effects `json:"shadow,omitzero"`
}

func (s scenario) run(ctx context.Context, dir string) (Result, error) {
	var last outcome
	e, err := engine.New(engine.Options{Policy: dir, OnDecision: func(trace *engine.Trace) {
		last = outcome{*trace.Decision, trace.Project.Verdict.Shadow}
	}})
	if err != nil {
		return Result{}, err
	}
	result := Result{File: s.file, Line: s.line, Name: s.name, Status: Passed}
	for _, step := range s.steps {
		step.event.Policy = "" // the folder under test decides, whatever a recorded event names
		if _, err := e.Decide(ctx, step.event); errors.Is(err, engine.ErrBadEvent) {
			result.Failures = append(result.Failures, Failure{Line: step.line, Message: err.Error()})
			break
		} else if err != nil {
			return result, errors.Join(err, e.Close())
		}
		result.Failures = append(result.Failures, step.compare(last)...)
	}
	if len(result.Failures) > 0 {
		result.Status = Failed
	}
	return result, e.Close()
}

func (s step) compare(got outcome) (failures []Failure) {
	if !slices.ContainsFunc(s.expect, func(want expectation) bool { return want.part == "errors" }) {
		for _, failure := range got.Errors {
			failures = append(failures, Failure{Line: s.line, Message: fmt.Sprintf("rule %s failed: %s", failure.Rule, failure.Message)})
		}
	}
	var parts map[string]any
	_ = json.Unmarshal([]byte(show(got)), &parts) // just encoded
	for _, want := range s.expect {
		if !matches(want.value, parts[want.part], shorthands[want.part]) {
			failures = append(failures, Failure{want.line, want.part + " differs", show(want.value), show(parts[want.part])})
		}
	}
	return failures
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
			if !matches(value, object[key], shorthands[key]) {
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
