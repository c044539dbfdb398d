package rules

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

var (
	rulesPath = ast.MustParseRef("data.tmpolicy.rules")
	inputType = ast.MustParseTerm("input.type")
)

// effectNames are the sets that a rule may define.
var effectNames = []string{"remove", "notes", "keep", "advice", "deny", "ask", "remember", "forget", "delegation", "tally"}

// rule is one package under tmpolicy.rules.
type rule struct {
	name       string
	term       *ast.Term // the name
	effects    []*effect
	stragglers stragglers
}

// effect is one of a rule's sets, as a query.
type effect struct {
	name  string
	query ast.Body
	// path leads to document, which is known once the policy is compiled.
	path     ast.Ref
	document *document
	// types are the events for which the set can hold anything; nil means all.
	types []string
}

func (e *effect) concerns(eventType string) bool {
	return e.types == nil || slices.Contains(e.types, eventType)
}

// findRules returns the rules in order of name.
func findRules(modules map[string]*ast.Module) (found []*rule, problems Problems) {
	clauses := map[string]map[string][]*ast.Rule{}
	for _, file := range slices.Sorted(maps.Keys(modules)) {
		module := modules[file]
		path := module.Package.Path
		if !path.HasPrefix(rulesPath) {
			continue
		}
		if len(path) != len(rulesPath)+1 {
			problems = append(problems, problemAt(module.Package.Location, "a rule's package is tmpolicy.rules.<name>, with no further dots"))
			continue
		}
		name := string(path[len(rulesPath)].Value.(ast.String))
		if clauses[name] == nil {
			clauses[name] = map[string][]*ast.Rule{}
		}
		for _, clause := range module.Rules {
			set := clause.Head.Ref()[0].String()
			if !slices.Contains(effectNames, set) {
				continue
			}
			if clause.Head.RuleKind() != ast.MultiValue || len(clause.Head.Ref()) > 1 {
				problems = append(problems, problemAt(clause.Location, "%s must be a set: write `%s contains {...} if ...`", set, set))
			}
			clauses[name][set] = append(clauses[name][set], clause)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(clauses)) {
		found = append(found, newRule(name, clauses[name]))
	}
	return found, problems
}

func newRule(name string, clauses map[string][]*ast.Rule) *rule {
	r := &rule{name: name, term: ast.StringTerm(name)}
	for _, set := range effectNames {
		if clauses[set] == nil {
			continue
		}
		ref := rulesPath.Concat([]*ast.Term{ast.StringTerm(name), ast.StringTerm(set)})
		r.effects = append(r.effects, &effect{name: set, query: queryFor(ref), path: ref, types: eventTypes(clauses[set])})
		if set == "remove" {
			refused := ast.MustParseRef("data.tmpolicy.refused")
			r.effects = append(r.effects, &effect{name: "refused", query: queryFor(refused.Append(r.term)), path: refused, types: []string{"tool.call"}})
		}
	}
	return r
}

// eventTypes returns the types to which the clauses confine themselves, or nil if any does not.
func eventTypes(clauses []*ast.Rule) (types []string) {
	for _, clause := range clauses {
		i := slices.IndexFunc(clause.Body, func(expr *ast.Expr) bool { return typesTested(expr) != nil })
		if i < 0 {
			return nil
		}
		types = append(types, typesTested(clause.Body[i])...)
	}
	return types
}

// typesTested reads `input.type == "a"` and `input.type in {"a", "b"}`.
func typesTested(expr *ast.Expr) (types []string) {
	if expr.Negated || len(expr.With) > 0 || !expr.IsCall() || len(expr.Operands()) != 2 || !expr.Operand(0).Equal(inputType) {
		return nil
	}
	var options []*ast.Term
	if set, ok := expr.Operand(1).Value.(ast.Set); ok && expr.Operator().Equal(ast.Member.Ref()) {
		options = set.Slice()
	} else if expr.Operator().Equal(ast.Equal.Ref()) {
		options = expr.Operands()[1:]
	}
	for _, option := range options {
		name, ok := option.Value.(ast.String)
		if !ok {
			return nil
		}
		types = append(types, string(name))
	}
	return types
}
