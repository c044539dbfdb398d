package rules

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/builtins"

	"github.com/tmpolicy/tmpolicy/internal/base/terms"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/schemas"
)

var (
	resultVar = ast.VarTerm("result")
	mergePath = ast.MustParseRef("data.tmpolicy.lib.verdict.merge")
)

func queryFor(ref ast.Ref) ast.Body {
	return ast.NewBody(ast.Equality.Expr(resultVar, ast.NewTerm(ref)))
}

func callOf(function ast.Ref, argument *ast.Term) ast.Body {
	return ast.NewBody(ast.NewExpr([]*ast.Term{ast.NewTerm(function), argument, resultVar}))
}

// run makes queries about one event, which share what they work out.
type run struct {
	policy           *Policy
	input            *ast.Term
	store            *store
	documents        topdown.VirtualCache
	nondeterministic builtins.NDBCache
	started          time.Time
	cancel           topdown.Cancel
	failed           bool
	ended            atomic.Bool

	// With noMemo the run remembers nothing. With pureOnly it remembers only what reads neither input nor graph.
	noMemo, pureOnly bool
	// frames counts the `with` statements that are open.
	frames    int
	recurring *ast.Term
	pending   []*memoEntry
}

func (p *Policy) newRun(input *ast.Term, graph Graph) *run {
	return &run{
		policy: p, input: input, store: &store{data: p.Data, graph: graph}, cancel: topdown.NewCancel(),
		nondeterministic: builtins.NDBCache{}, started: time.Now(),
	}
}

// stop may be called from any goroutine. Once it returns, the run reads no more of the graph, and remembers nothing new.
func (r *run) stop() {
	r.cancel.Cancel()
	r.store.close()
}

// recoverInto keeps a fault over one policy from ending the process that serves all the others.
func recoverInto(err *error) {
	if fault := recover(); fault != nil {
		*err = fmt.Errorf("internal error: %v", fault)
	}
}

// outputOf returns a rule's non-empty sets by name, or nil when it has none.
func (r *run) outputOf(ctx context.Context, rule *rule, eventType, session string) (output ast.Object, err error) {
	defer recoverInto(&err)
	for _, effect := range rule.effects {
		if !effect.concerns(eventType) {
			continue
		}
		if rule.overruns.tooMany(session) {
			return nil, errStuck
		}
		if rule.isAside() {
			return nil, errAside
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
	if effect.isolated {
		// Nothing that this rule works out may be shared with the others, or remembered.
		documents, noMemo := r.documents, r.noMemo
		r.documents, r.noMemo = nil, true
		defer func() { r.documents, r.noMemo = documents, noMemo }()
	}
	key := r.keyFor(effect.document, []*ast.Term{rule.term})
	if known := r.lookUp(key); known != nil {
		return known.value, nil
	}
	items, err := r.query(ctx, effect.query)
	if err == nil {
		r.stage(key, items)
		r.commitMemo()
	}
	return items, err
}

// merge checks the outputs' shapes, and has Rego make one verdict of them.
func (r *run) merge(ctx context.Context, outputs []ast.Object) (_ *effects.Verdict, err error) {
	defer recoverInto(&err)
	if !slices.ContainsFunc(outputs, func(output ast.Object) bool { return output != nil }) {
		return &effects.Verdict{}, nil
	}
	byName := func() *ast.Term {
		named := ast.NewObject()
		for i, output := range outputs {
			if output != nil {
				named.Insert(r.policy.rules[i].term, ast.NewTerm(output))
			}
		}
		return ast.NewTerm(named)
	}
	key := r.keyFor(r.policy.merge, []*ast.Term{byName()})
	if known := r.lookUp(key); known != nil {
		return known.verdict, nil
	}

	for i, output := range outputs {
		if err := checkShape(output); err != nil {
			outputs[i], r.failed = failureOf(r.policy.rules[i], err), true
		}
	}
	merged, err := r.query(ctx, callOf(mergePath, byName()))
	if err != nil {
		return nil, err
	}
	verdict := &effects.Verdict{}
	if err := terms.Decode(merged.Value, verdict); err != nil {
		return nil, err
	}
	if key != nil && !r.failed {
		key.verdict = verdict
		r.stage(key, merged)
		r.commitMemo()
	}
	return verdict, nil
}

func checkShape(output ast.Object) error {
	if output == nil {
		return nil
	}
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
	if r.documents == nil {
		r.documents, r.frames = documentCache{topdown.NewVirtualCache(), r}, 0
	}
	defer func() {
		if err != nil {
			r.documents, r.pending = nil, nil // they may hold half a result
		}
		r.commitMemo()
	}()
	defer recoverInto(&err)
	err = topdown.NewQuery(body).
		WithCompiler(r.policy.Compiler).
		WithStore(r.store).
		WithInput(r.input).
		WithVirtualCache(r.documents).
		WithNDBuiltinCache(r.nondeterministic).
		WithTime(clockOf(ctx, r.started)).
		WithMetrics(metrics.NoOp()).
		WithCancel(r.cancel).
		WithQueryTracer(tracerOf(ctx)).
		Iter(ctx, func(bindings topdown.QueryResult) error {
			result = bindings[resultVar.Value.(ast.Var)]
			return nil
		})
	switch {
	// A built-in that is cut short may pass for one that found nothing.
	case r.cancel.Cancelled():
		return nil, errLate
	case err == nil && result == nil:
		return nil, errors.New("the result is undefined")
	}
	return result, err
}
