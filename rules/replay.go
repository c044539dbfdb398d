package rules

import (
	"bytes"
	"context"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/tmpolicy/tmpolicy/internal/base/terms"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

// Trace evaluates one rule under a tracer. It uses no index, and shares no work that reads the input or the
// graph, so the tracer sees all that the rule depends on. It reports whether the rule ran out of time.
func (p *Policy) Trace(ctx context.Context, name string, input ast.Object, graph Graph, tracer topdown.QueryTracer) (cutShort bool) {
	ctx, stop := context.WithTimeout(ctx, TimeLimit)
	defer stop()
	cancel := topdown.NewCancel()
	defer context.AfterFunc(ctx, cancel.Cancel)()

	rule := p.rules[slices.Index(p.Rules(), name)]
	pure := &run{policy: p, pureOnly: true, noMemo: slices.ContainsFunc(rule.effects, func(e *effect) bool { return e.isolated })}
	documents, failed := documentCache{topdown.NewVirtualCache(), pure}, false
	for _, effect := range rule.effects {
		if effect.concerns(terms.Text(input, "type")) {
			err := topdown.NewQuery(effect.query).WithCompiler(p.Compiler).WithStore(&store{data: p.Data, graph: graph}).
				WithInput(ast.NewTerm(input)).WithVirtualCache(documents).WithIndexing(false).WithQueryTracer(tracer).WithCancel(cancel).
				Iter(ctx, func(topdown.QueryResult) error { return nil })
			failed = failed || err != nil
		}
	}
	if !failed && !cancel.Cancelled() {
		pure.commitMemo()
	}
	return cancel.Cancelled()
}

// Assuming returns a policy in which the named rules are not asked, but say what they said in an
// earlier verdict. It is for replaying an event of which a part is no longer known.
func (p *Policy) Assuming(names []string, earlier *effects.Verdict) *Policy {
	// The memo holds for both: the assumed sets have no document, so nothing of them is kept.
	assumed := &Policy{
		Compiler: p.Compiler, Data: p.Data, rules: slices.Clone(p.rules), uninterruptible: p.uninterruptible,
		documents: p.documents, merge: p.merge, memo: p.memo,
	}
	said := slices.Concat(earlier.Items, earlier.Unapplied()).Where(func(item effects.Item) bool { return !item.Row().Bookkeeping && item.Effect != effects.Redact })
	for i, original := range p.rules {
		if slices.Contains(names, original.name) {
			assumed.rules[i] = ruleSaying(original, said.Where(func(item effects.Item) bool { return item.Rule == original.name }))
		}
	}
	return assumed
}

// ruleSaying undoes the merge, as far as that can be done.
func ruleSaying(original *rule, items effects.List) *rule {
	r := &rule{name: original.name, term: original.term}
	for _, name := range effects.Names() {
		var set []*ast.Term
		for _, item := range items.Of(name) {
			fields, _ := ast.ValueFromReader(bytes.NewReader(item.AppendJSON(nil))) // it was just encoded
			set = append(set, ast.NewTerm(fields.(ast.Object).Diff(addedByMerge)))
		}
		if set != nil {
			r.effects = append(r.effects, &effect{name: name, query: ast.NewBody(ast.Equality.Expr(resultVar, ast.SetTerm(set...)))})
		}
	}
	return r
}

var addedByMerge = ast.MustParseTerm(`{"effect": "", "rule": "", "layer": ""}`).Value.(ast.Object)
