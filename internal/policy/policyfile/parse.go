package policyfile

import (
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

const (
	// OPA's parser recurses a few times for each bracket or operator, and its own limit takes a huge stack.
	maxParserDepth = 2000
	// The time that OPA's compiler takes doubles with each level.
	maxBodyNesting = 8
)

// ParseModule refuses nesting that would stall the compiler, which cannot be interrupted.
func ParseModule(name, text string) (*ast.Module, error) {
	_, _, errs := ast.NewParser().WithFilename(name).WithReader(strings.NewReader(text)).WithMaxRecursionDepth(maxParserDepth).Parse()
	for _, err := range errs {
		if err.Message == ast.ErrMaxParsingRecursionDepthExceeded.Error() {
			return nil, ast.NewError(ast.ParseErr, err.Location, "this expression nests too deeply; split it")
		}
	}
	module, err := ast.ParseModule(name, text)
	if err != nil {
		return nil, err
	}
	if body := bodyBelow(module, maxBodyNesting+1); body != nil {
		return nil, ast.NewError(ast.ParseErr, body.Loc(), "comprehensions and `every` nest deeper than %d levels here; move some into a function", maxBodyNesting)
	}
	return module, nil
}

// bodyBelow returns a comprehension or an `every` that is so many levels of those below a node, or nil.
func bodyBelow(node any, levels int) (found ast.Body) {
	ast.NewGenericVisitor(func(inner any) bool {
		var body ast.Body
		switch nested := inner.(type) {
		case *ast.ArrayComprehension:
			body = nested.Body
		case *ast.SetComprehension:
			body = nested.Body
		case *ast.ObjectComprehension:
			body = nested.Body
		case *ast.Every:
			body = nested.Body
		}
		if found != nil || body == nil || inner == node {
			return found != nil
		}
		if found = body; levels > 1 {
			found = bodyBelow(inner, levels-1)
		}
		return true
	}).Walk(node)
	return found
}
