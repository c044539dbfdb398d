// Package terms has small helpers for OPA's values and syntax trees.
package terms

import (
	"slices"
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Text returns an object's field, or "" if that is no string.
func Text(object ast.Value, field string) string {
	text, _ := Child(object, field).(ast.String)
	return string(text)
}

// NameAt returns a step of a reference, if that is written out.
func NameAt(ref ast.Ref, i int) (string, bool) {
	if i >= len(ref) {
		return "", false
	}
	name, ok := ref[i].Value.(ast.String)
	return string(name), ok
}

// Child returns an object's field or an array's element, or nil.
func Child(value ast.Value, step string) ast.Value {
	switch container := value.(type) {
	case ast.Object:
		if term := container.Get(ast.StringTerm(step)); term != nil {
			return term.Value
		}
	case *ast.Array:
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < container.Len() {
			return container.Elem(index).Value
		}
	}
	return nil
}

// Identical is stricter than Rego's equality, for which 1.0 is 1, though they print differently.
func Identical(a, b *ast.Term) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	switch x := a.Value.(type) {
	case ast.String, ast.Number, ast.Boolean:
		return x == b.Value
	case *ast.Array:
		y, same := b.Value.(*ast.Array)
		same = same && x.Len() == y.Len()
		for i := 0; same && x != y && i < x.Len(); i++ {
			same = Identical(x.Elem(i), y.Elem(i))
		}
		return same
	case ast.Object:
		y, ok := b.Value.(ast.Object)
		return ok && (x == y || x.Len() == y.Len() && !x.Until(func(key, value *ast.Term) bool { return !Identical(value, y.Get(key)) }))
	case ast.Set:
		y, ok := b.Value.(ast.Set)
		return ok && (x == y || slices.EqualFunc(x.Slice(), y.Slice(), Identical))
	}
	return a.Equal(b)
}

// EachString visits every string in a syntax tree.
func EachString(node any, visit func(string)) {
	ast.WalkTerms(node, func(term *ast.Term) bool {
		if text, ok := term.Value.(ast.String); ok {
			visit(string(text))
		}
		return false
	})
}
