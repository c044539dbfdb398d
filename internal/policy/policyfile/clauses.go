package policyfile

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// InputType is how a clause asks for the event's type.
var InputType = ast.MustParseTerm("input.type")

// EventTypes returns the types to which the clauses confine themselves, or nil if any does not.
func EventTypes(clauses []*ast.Rule) (types []string) {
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
	if expr.Negated || len(expr.With) > 0 || !expr.IsCall() || len(expr.Operands()) != 2 || !expr.Operand(0).Equal(InputType) {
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
