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

// TimeLimit is how long one rule may take over one event.
const TimeLimit = time.Second

var (
	resultVar  = ast.VarTerm("result")
	mergeFunc  = ast.MustParseTerm("data.tmpolicy.lib.verdict.merge")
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
	outputs, failed := ast.NewObject(), false
	for _, rule := range p.rules {
		output, err := run.outputOf(ctx, rule, string(eventType))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			output, failed = failureOf(rule, err), true
			run.documents = topdown.NewVirtualCache() // the old one may hold half a result
		}
		if output != nil {
			outputs.Insert(ast.StringTerm(rule.name), ast.NewTerm(output))
		}
	}

	verdict := &Verdict{}
	if outputs.Len() > 0 {
		merged, err := run.query(ctx, ast.NewBody(ast.NewExpr([]*ast.Term{mergeFunc, ast.NewTerm(outputs), resultVar})))
		if err == nil {
			err = decode(merged, verdict)
		}
		if err != nil {
			return nil, fmt.Errorf("merging the rules' outputs: %w", err)
		}
	}
	verdict.Volatile = failed || len(run.nondeterministic) > 0
	return verdict, nil
}

// run is the evaluation of one event. Its queries share what they work out.
type run struct {
	policy           *Policy
	input            *ast.Term
	store            *store
	documents        topdown.VirtualCache
	nondeterministic builtins.NDBCache
	started          time.Time
}

func (p *Policy) newRun(input *ast.Term, graph Graph) *run {
	return &run{p, input, &store{data: p.data, graph: graph}, topdown.NewVirtualCache(), builtins.NDBCache{}, time.Now()}
}

// outputOf returns a rule's non-empty sets by name, or nil when it has none.
func (r *run) outputOf(ctx context.Context, rule *rule, eventType string) (output ast.Object, err error) {
	for _, effect := range rule.effects {
		if !effect.concerns(eventType) {
			continue
		}
		items, err := r.query(ctx, effect.query)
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
	if output == nil {
		return nil, nil
	}
	plain, err := ast.JSON(output)
	if err != nil {
		return nil, err
	}
	if violations := schemas.Output.Check(plain); len(violations) > 0 {
		return nil, violations[0]
	}
	return output, nil
}

func (r *run) query(ctx context.Context, body ast.Body) (result *ast.Term, err error) {
	cancel := topdown.NewCancel()
	defer time.AfterFunc(TimeLimit, cancel.Cancel).Stop()
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v", fault)
		}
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
	case topdown.IsCancel(err):
		return nil, fmt.Errorf("it ran for over %v", TimeLimit)
	case err == nil && result == nil:
		return nil, errors.New("the result is undefined")
	}
	return result, err
}

func failureOf(rule *rule, err error) ast.Object {
	effects := make([]*ast.Term, len(rule.effects))
	for i, effect := range rule.effects {
		effects[i] = ast.InternedTerm(effect.name)
	}
	return ast.NewObject(ast.Item(ast.InternedTerm("failure"), ast.ObjectTerm(
		ast.Item(ast.InternedTerm("message"), ast.StringTerm(err.Error())),
		ast.Item(ast.InternedTerm("effects"), ast.ArrayTerm(effects...)),
	)))
}
