// Package rules loads, validates, compiles and reloads a policy folder, and evaluates it.
package rules

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/actions"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
)

// Policy is a compiled policy folder. It never changes, and is safe for concurrent use.
type Policy struct {
	Source   policyfile.Source
	Revision string
	Setup
	// Compiler and Data are for tools that look into the policy. They must not be changed.
	Compiler *ast.Compiler
	Data     ast.Object

	// programs is nil unless the config adds rows to the program table.
	programs *actions.Table
	rules    []*rule
	// uninterruptible says that Eval must not wait for a rule to stop.
	uninterruptible bool
	// What the evaluator may remember from one event to the next, and what it does.
	documents, merge *document
	memo             *otter.Cache[uint64, *memoEntry]
	seenOnce         [seenOnceSlots]atomic.Uint64
	doubts           policyfile.Problems
	// storeDir is where the rules that are set aside are noted, or "".
	storeDir string
}

// Doubts returns what is valid but may not be meant, and the Warnings, each with its place.
func (p *Policy) Doubts() policyfile.Problems {
	doubts := slices.Clone(p.doubts)
	if len(p.Source.Files) == 0 {
		doubts = append(doubts, policyfile.Problem{Message: "the folder holds no data or rules, so the built-in defaults apply"})
	}
	for _, warning := range p.Warnings {
		setting, _, _ := strings.Cut(warning, " ")
		doubts = append(doubts, p.Source.Locate(strings.Split("config."+setting, "."), warning))
	}
	return doubts.InOrder().Under(p.Source.Dir)
}

// Setup is data.tmpolicy.setup: the settings that Go acts on.
type Setup struct {
	DisabledRules []string `json:"disabled_rules"`
	// IdleLife is how long a tree is kept after its last event.
	IdleLife Seconds `json:"idle_seconds"`
	// SpawnStart is how long a spawn holds its slot once the caller has moved on to other calls.
	// A child that starts over SpawnLateStart after its spawn was given up on is taken for some other child.
	SpawnStart     Seconds `json:"spawn_start_seconds"`
	SpawnLateStart Seconds `json:"spawn_late_start_seconds"`
	// KeepHeading introduces the lines for a summarizer.
	KeepHeading string `json:"keep_heading"`
	// MaxStopRefusals is how many times in a row a layer can send an agent back to work.
	MaxStopRefusals int `json:"max_stop_refusals"`
	// Labels count in an organisation's policy alone.
	Labels map[string]string `json:"labels"`
	// LogText says that the decision log may hold prompts and arguments.
	LogText bool `json:"log_text"`
	// Warnings are about settings that are valid but costly.
	Warnings []string `json:"warnings"`
}

// Seconds is a length of time in Rego.
type Seconds float64

// Duration converts the length.
func (s Seconds) Duration() time.Duration {
	return time.Duration(float64(s) * float64(time.Second))
}

// Programs returns the program table, with the config's own rows.
func (p *Policy) Programs() *actions.Table {
	if p.programs == nil {
		return actions.Builtin()
	}
	return p.programs
}

// Rules returns the names of the rules in force, in order.
func (p *Policy) Rules() (names []string) {
	for _, rule := range p.rules {
		names = append(names, rule.name)
	}
	return names
}

// HasOwn reports whether a rule that is not built in defines an effect.
func (p *Policy) HasOwn(name string) bool {
	return slices.ContainsFunc(p.rules, func(r *rule) bool {
		return !r.builtin && slices.ContainsFunc(r.effects, func(e *effect) bool { return e.name == name })
	})
}

// Query evaluates a reference, or a call of one of the policy's functions, without a graph. The input may be nil.
func (p *Policy) Query(ctx context.Context, expression, input *ast.Term) (ast.Value, error) {
	body := ast.NewBody(ast.Equality.Expr(resultVar, expression))
	if call, isCall := expression.Value.(ast.Call); isCall {
		body = ast.NewBody(call.MakeExpr(resultVar))
	}
	r := p.newRun(input, nil)
	r.noMemo = true
	result, err := r.query(ctx, body)
	if err != nil {
		return nil, err
	}
	return result.Value, nil
}
