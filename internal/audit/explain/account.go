// Package explain works out from a compiled policy what each rule did with an input, and which rules an edit can have changed.
package explain

import (
	"context"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
	"github.com/tmpolicy/tmpolicy/rules"
)

// Account is what one rule did with an input.
type Account struct {
	Rule string
	// Clauses are all that define the rule's sets, in the order of the source.
	Clauses []Clause
	// Fields are those of the input that the rule looked at. WholeInput says that it may have seen any.
	Fields     []string
	WholeInput bool
	// Reads are the paths that it read below data.graph.
	Reads [][]string
	// Volatile says that it asked for the time or for a random value.
	Volatile bool
}

// Clause is one definition of a rule's set.
type Clause struct {
	Effect string `json:"effect"`
	// File is below the policy folder, and below BuiltinDir for a built-in rule.
	File string `json:"file"`
	Line int    `json:"line"`
	// Head is the clause's first line.
	Head  string `json:"head"`
	Fired bool   `json:"-"`
}

// Accounts evaluates each rule under OPA's tracer, but for those to skip. It is far slower than Eval.
func Accounts(ctx context.Context, p *rules.Policy, input ast.Object, graph rules.Graph, skip []string) (accounts []Account, _ error) {
	for _, name := range p.Rules() {
		if slices.Contains(skip, name) {
			continue
		}
		t := &tracer{Account: Account{Rule: name}, graph: graph, fired: map[*ast.Rule]bool{}, copies: map[ast.Var]bool{}}
		if cutShort := p.Trace(ctx, name, input, t, t); cutShort {
			t.WholeInput = true // it might have gone on to read anything
		}
		accounts = append(accounts, t.finish(clausesOf(p, name)))
	}
	return accounts, ctx.Err()
}

func clausesOf(p *rules.Policy, name string) (clauses []*ast.Rule) {
	for _, set := range effects.Names() {
		clauses = append(clauses, p.Compiler.GetRulesExact(policyfile.RulesPath.Concat([]*ast.Term{ast.StringTerm(name), ast.StringTerm(set)}))...)
	}
	slices.SortFunc(clauses, func(a, b *ast.Rule) int { return a.Location.Compare(b.Location) })
	return clauses
}

// tracer follows one rule, as both its topdown.QueryTracer and its Graph.
type tracer struct {
	Account
	graph rules.Graph
	fired map[*ast.Rule]bool
	// copies are the variables that hold the whole input, and whether object.get was the use of each.
	copies map[ast.Var]bool
}

func (t *tracer) finish(clauses []*ast.Rule) Account {
	for _, clause := range clauses {
		head, _, _ := strings.Cut(string(clause.Location.Text), "\n")
		t.Clauses = append(t.Clauses, Clause{
			Effect: clause.Head.Ref()[0].String(), File: clause.Location.File, Line: clause.Location.Row,
			Head: strings.TrimSpace(head), Fired: t.fired[clause],
		})
	}
	for _, accounted := range t.copies {
		t.WholeInput = t.WholeInput || !accounted
	}
	slices.Sort(t.Fields)
	return t.Account
}

func (t *tracer) Read(path []string) (ast.Value, []string) {
	t.Reads = append(t.Reads, slices.Clone(path))
	return t.graph.Read(path)
}

func (*tracer) Enabled() bool { return true }

func (*tracer) Config() topdown.TraceConfig { return topdown.TraceConfig{} }

// These files hand a changed input to the rules, and so read all of it without depending on any.
var entryFiles = []string{policyfile.BuiltinDir + "/tmpolicy/decision.rego", policyfile.BuiltinDir + "/tmpolicy/lib/inputs/inputs.rego"}

func (t *tracer) TraceEvent(event topdown.Event) {
	switch node := event.Node.(type) {
	case *ast.Rule:
		t.fired[node] = t.fired[node] || event.Op == topdown.ExitOp
	case *ast.Expr:
		if event.Op == topdown.EvalOp && (node.Location == nil || !slices.Contains(entryFiles, node.Location.File)) {
			t.step(node, event.Plug)
		}
	}
}

// step notes what an expression takes from the input.
func (t *tracer) step(expr *ast.Expr, plug func(*ast.Term) *ast.Term) {
	if expr.IsCall() {
		builtin := ast.BuiltinMap[expr.Operator().String()]
		t.Volatile = t.Volatile || builtin != nil && builtin.Nondeterministic
		// The compiler turns object.get(input, key, fallback) into `copy = input; object.get(copy, key, fallback)`.
		if first := expr.Operand(0); first != nil {
			name, isVar := first.Value.(ast.Var)
			if builtin == ast.Equality && isVar && name.IsGenerated() && isInput(expr.Operand(1)) {
				t.copies[name] = false
				return
			}
			if builtin == ast.ObjectGet && t.isWholeInput(first) {
				if t.field(plug(expr.Operand(1))); isVar {
					t.copies[name] = true
				}
				return
			}
		}
	}
	var visitor *ast.GenericVisitor
	visitor = ast.NewGenericVisitor(func(node any) bool {
		switch node := node.(type) {
		case *ast.ArrayComprehension, *ast.SetComprehension, *ast.ObjectComprehension:
			return true // their expressions have events of their own
		case ast.Var:
			_, isCopy := t.copies[node]
			t.WholeInput = t.WholeInput || isCopy || node == ast.InputRootDocument.Value
		case ast.Ref:
			if len(node) > 1 && node[0].Equal(ast.InputRootDocument) {
				t.field(plug(node[1]))
				visitor.Walk(ast.Args(node[1:]))
				return true
			}
		}
		return false
	})
	visitor.Walk(expr)
}

func isInput(term *ast.Term) bool {
	return term.Equal(ast.InputRootDocument) || ast.InputRootRef.Equal(term.Value)
}

func (t *tracer) isWholeInput(term *ast.Term) bool {
	name, _ := term.Value.(ast.Var)
	_, isCopy := t.copies[name]
	return isCopy || isInput(term)
}

// field notes a key of the input, or the first of a path into it.
func (t *tracer) field(key *ast.Term) {
	if path, isPath := key.Value.(*ast.Array); isPath && path.Len() > 0 {
		key = path.Elem(0)
	}
	switch name, isKnown := key.Value.(ast.String); {
	case !isKnown:
		t.WholeInput = true
	case !slices.Contains(t.Fields, string(name)):
		t.Fields = append(t.Fields, string(name))
	}
}
