package rules

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
)

// rule is one package under tmpolicy.rules.
type rule struct {
	name     string
	term     *ast.Term // the name
	effects  []*effect
	overruns overruns
	builtin  bool
	// asideUntil is the Unix time until which the rule is not asked, or 0.
	asideUntil atomic.Int64
}

// effect is one of a rule's sets, as a query.
type effect struct {
	name  string
	query ast.Body
	// path leads to document, which is known once the policy is compiled.
	path     ast.Ref
	document *document
	// clausesPath leads to the rule's own clauses. It differs from path for the refusals that follow from `remove`.
	clausesPath ast.Ref
	// isolated says that the clauses override data or functions, so that the memo does not hold for them.
	isolated bool
	// types are the events for which the set can hold anything; nil means all.
	types []string
}

func (e *effect) concerns(eventType string) bool {
	return e.types == nil || slices.Contains(e.types, eventType)
}

// findRules returns the rules in order of name.
func findRules(modules map[string]*ast.Module) (found []*rule, problems policyfile.Problems) {
	clauses := map[string]map[string][]*ast.Rule{}
	builtin := map[string]bool{}
	for _, file := range slices.Sorted(maps.Keys(modules)) {
		module := modules[file]
		path := module.Package.Path
		if !path.HasPrefix(policyfile.RulesPath) {
			continue
		}
		if len(path) != len(policyfile.RulesPath)+1 {
			problems = append(problems, policyfile.ProblemAt(module.Package.Location, "a rule's package is tmpolicy.rules.<name>, with no further dots"))
			continue
		}
		name := string(path[len(policyfile.RulesPath)].Value.(ast.String))
		builtin[name] = policyfile.IsBuiltin(module, file)
		if clauses[name] == nil {
			clauses[name] = map[string][]*ast.Rule{}
		}
		for _, clause := range module.Rules {
			set := clause.Head.Ref()[0].String()
			if !slices.Contains(effects.Names(), set) {
				continue
			}
			if clause.Head.RuleKind() != ast.MultiValue || len(clause.Head.Ref()) > 1 {
				problems = append(problems, policyfile.ProblemAt(clause.Location, "%s must be a set: write `%s contains {...} if ...`", set, set))
			}
			clauses[name][set] = append(clauses[name][set], clause)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(clauses)) {
		r := newRule(name, clauses[name])
		r.builtin = builtin[name]
		found = append(found, r)
	}
	return found, problems
}

func newRule(name string, clauses map[string][]*ast.Rule) *rule {
	r := &rule{name: name, term: ast.StringTerm(name)}
	for _, set := range effects.Names() {
		if clauses[set] == nil {
			continue
		}
		ref := policyfile.RulesPath.Concat([]*ast.Term{ast.StringTerm(name), ast.StringTerm(set)})
		r.effects = append(r.effects, &effect{name: set, query: queryFor(ref), path: ref, clausesPath: ref, types: policyfile.EventTypes(clauses[set])})
		if set == effects.Remove {
			refused := ast.MustParseRef("data.tmpolicy.refused")
			r.effects = append(r.effects, &effect{name: "refused", query: queryFor(refused.Append(r.term)), path: refused, clausesPath: ref, types: []string{"tool.call"}})
		}
	}
	return r
}
