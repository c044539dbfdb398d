package explain

import (
	"context"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/base/terms"
	"github.com/tmpolicy/tmpolicy/rules"
)

// Subjects are the roles and tools that a policy speaks of.
type Subjects struct {
	Roles []string `json:"roles"`
	// Tools are canonical names.
	Tools []string `json:"tools"`
}

// SubjectsOf returns a policy's roles, and the tools that it knows of together with those offered.
func SubjectsOf(ctx context.Context, p *rules.Policy, offered []string) (subjects Subjects, _ error) {
	input := ast.ObjectTerm(ast.Item(ast.InternedTerm("tools"), ast.NewTerm(ast.MustInterfaceToValue(offered))))
	value, err := p.Query(ctx, ast.MustParseTerm("data.tmpolicy.subjects"), input)
	if err == nil {
		err = terms.Decode(value, &subjects)
	}
	return subjects, err
}
