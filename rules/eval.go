package rules

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/builtins"

	"github.com/tmpolicy/tmpolicy/schemas"
)

// TimeLimit is how long one rule may take over one event. A policy's rules together may take
// half as long again: each gets two thirds of what is left, so several that hang leave time for the rest.
const TimeLimit = time.Second

var (
	resultVar  = ast.VarTerm("result")
	mergePath  = ast.MustParseRef("data.tmpolicy.lib.verdict.merge")
	setupQuery = queryFor(ast.MustParseRef("data.tmpolicy.setup"))
)

func queryFor(ref ast.Ref) ast.Body {
	return ast.NewBody(ast.Equality.Expr(resultVar, ast.NewTerm(ref)))
}

// Eval returns the policy's verdict on an input. It asks each rule by itself, so that one
// rule's failure is reported in the verdict and does not silence the others.
func (p *Policy) Eval(ctx context.Context, input ast.Object, graph Graph) (*Verdict, error) {
	eventType, _ := input.Get(ast.InternedTerm("type")).Value.(ast.String)
	run := p.newRun(ast.NewTerm(input), graph)
	run.forgetful = tracerOf(ctx) != nil // a tracer must see every step
	outputs := map[*rule]ast.Object{}
	for _, rule := range p.rules {
		output, err := run.outputOf(ctx, rule, string(eventType))
		if err != nil {
			output = run.failureOf(rule, err)
		}
		if output != nil {
			outputs[rule] = output
		}
	}

	verdict, err := run.merge(ctx, outputs)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		verdict, run.failed = Unavailable(string(eventType), "merging the rules' outputs: "+err.Error()), true
	}
	own := *verdict
	own.Volatile = run.failed || len(run.nondeterministic) > 0
	return &own, nil
}

// run is the evaluation of one event. Its queries share what they work out.
type run struct {
	policy           *Policy
	input            *ast.Term
	store            *store
	documents        topdown.VirtualCache
	nondeterministic builtins.NDBCache
	started          time.Time
	// deadline is that of the rule in hand, once it has needed a query.
	deadline time.Time
	failed   bool

	// A forgetful run remembers nothing, and a pureOnly one only what reads neither input nor graph.
	forgetful, pureOnly bool
	frames              int
	lasting             *ast.Term
	learnt              []*memory
}

func (p *Policy) newRun(input *ast.Term, graph Graph) *run {
	return &run{
		policy: p, input: input, store: &store{data: p.data, graph: graph},
		nondeterministic: builtins.NDBCache{}, started: time.Now(), forgetful: input == nil,
	}
}

// outputOf returns a rule's non-empty sets by name, or nil when it has none.
func (r *run) outputOf(ctx context.Context, rule *rule, eventType string) (output ast.Object, err error) {
	r.deadline = time.Time{}
	for _, effect := range rule.effects {
		if !effect.concerns(eventType) {
			continue
		}
		items, err := r.itemsOf(ctx, rule, effect)
		if err != nil {
			return nil, err
		}
		if items.Value.(ast.Set).Len() == 0 {
			continue
		}
		if output == nil {
			output = ast.NewObject()
		}
		output.Insert(ast.InternedTerm(effect.name), items)
	}
	return output, nil
}

func (r *run) itemsOf(ctx context.Context, rule *rule, effect *effect) (*ast.Term, error) {
	key := r.keyFor(effect.document, []*ast.Term{rule.term})
	if known := r.recall(key); known != nil {
		return known.value, nil
	}
	items, err := r.query(ctx, effect.query)
	if err == nil {
		r.learn(key, items)
		r.memorize()
	}
	return items, err
}

// merge checks the outputs' shapes, and has Rego make one verdict of them.
func (r *run) merge(ctx context.Context, outputs map[*rule]ast.Object) (*Verdict, error) {
	if len(outputs) == 0 {
		return &Verdict{}, nil
	}
	byName := func() *ast.Term {
		named := ast.NewObject()
		for rule, output := range outputs {
			named.Insert(rule.term, ast.NewTerm(output))
		}
		return ast.NewTerm(named)
	}
	key := r.keyFor(r.policy.merge, []*ast.Term{byName()})
	if known := r.recall(key); known != nil {
		return known.verdict, nil
	}

	for rule, output := range outputs {
		if err := checkShape(output); err != nil {
			outputs[rule] = r.failureOf(rule, err)
		}
	}
	r.deadline = time.Now().Add(TimeLimit / 2)
	merged, err := r.query(ctx, ast.NewBody(ast.NewExpr([]*ast.Term{ast.NewTerm(mergePath), byName(), resultVar})))
	if err != nil {
		return nil, err
	}
	verdict := &Verdict{}
	if err := decode(merged, verdict); err != nil {
		return nil, err
	}
	if key != nil && !r.failed {
		key.verdict = verdict
		r.learn(key, merged)
		r.memorize()
	}
	return verdict, nil
}

func checkShape(output ast.Object) error {
	plain, err := ast.JSON(output)
	if err != nil {
		return err
	}
	if violations := schemas.Output.Check(plain); len(violations) > 0 {
		return violations[0]
	}
	return nil
}

func (r *run) query(ctx context.Context, body ast.Body) (result *ast.Term, err error) {
	now := time.Now()
	if r.deadline.IsZero() {
		r.deadline = now.Add((TimeLimit*3/2 - now.Sub(r.started)) * 2 / 3)
	}
	if r.documents == nil {
		r.documents, r.frames = documentCache{topdown.NewVirtualCache(), r}, 0
	}
	cancel := topdown.NewCancel()
	defer time.AfterFunc(r.deadline.Sub(now), cancel.Cancel).Stop()
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v", fault)
		}
		if err != nil {
			r.documents, r.learnt = nil, nil // they may hold half a result
		}
		r.memorize()
	}()
	err = topdown.NewQuery(body).
		WithCompiler(r.policy.compiler).
		WithStore(r.store).
		WithInput(r.input).
		WithVirtualCache(r.documents).
		WithNDBuiltinCache(r.nondeterministic).
		WithTime(r.started).
		WithMetrics(metrics.NoOp()).
		WithCancel(cancel).
		WithQueryTracer(tracerOf(ctx)).
		Iter(ctx, func(bindings topdown.QueryResult) error {
			result = bindings[resultVar.Value.(ast.Var)]
			return nil
		})
	switch {
	// A built-in that is cut short may pass for one that found nothing.
	case topdown.IsCancel(err), cancel.Cancelled():
		return nil, fmt.Errorf("it ran for over %v, or over its share of the time", TimeLimit)
	case err == nil && result == nil:
		return nil, errors.New("the result is undefined")
	}
	return result, err
}

func (r *run) failureOf(rule *rule, err error) ast.Object {
	r.failed = true
	effects := make([]*ast.Term, len(rule.effects))
	for i, effect := range rule.effects {
		effects[i] = ast.InternedTerm(effect.name)
	}
	return ast.NewObject(ast.Item(ast.InternedTerm("failure"), ast.ObjectTerm(
		ast.Item(ast.InternedTerm("message"), ast.StringTerm(err.Error())),
		ast.Item(ast.InternedTerm("effects"), ast.ArrayTerm(effects...)),
	)))
}
