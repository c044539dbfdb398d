package rules

import (
	"context"
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Strings returns every string that the policy's code and data spell out, and its files' names.
func (p *Policy) Strings() []string {
	found := map[string]bool{}
	add := func(text string) { found[text] = true }
	eachString(ast.NewTerm(p.data), add)
	for name, module := range p.compiler.Modules {
		add(name)
		eachString(module, add)
	}
	return slices.Sorted(maps.Keys(found))
}

func eachString(node any, visit func(string)) {
	ast.WalkTerms(node, func(term *ast.Term) bool {
		if text, ok := term.Value.(ast.String); ok {
			visit(string(text))
		}
		return false
	})
}

// Cast is whom and what a policy speaks of.
type Cast struct {
	Roles []string `json:"roles"`
	// Tools are canonical names.
	Tools []string `json:"tools"`
}

var castQuery = queryFor(ast.MustParseRef("data.tmpolicy.cast"))

// Cast returns the policy's roles, and the tools that it knows of together with those offered.
func (p *Policy) Cast(ctx context.Context, offered []string) (cast Cast, err error) {
	input := ast.ObjectTerm(ast.Item(ast.InternedTerm("tools"), ast.NewTerm(ast.MustInterfaceToValue(offered))))
	results, err := p.plainQuery(castQuery, nil).WithInput(input).Run(ctx)
	for _, result := range results {
		err = decode(result[resultVar.Value.(ast.Var)], &cast)
	}
	return cast, err
}
