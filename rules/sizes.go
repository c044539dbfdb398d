package rules

import (
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// Some built-ins cannot be stopped while they make their result, and small arguments can make that larger than the
// machine's memory, which ends a Go process on the spot. So they are refused a result that is over the limit.
// OPA has one table of built-ins, so this holds for all of a program's queries.
func init() {
	limitResult(ast.Concat, concatBytes)
	for _, printer := range []*ast.Builtin{ast.JSONMarshal, ast.JSONMarshalWithOptions, ast.YAMLMarshal} {
		limitResult(printer, func(operands []*ast.Term) float64 { return printedBytes(operands[0]) })
	}
	limitResult(ast.Sprintf, func(operands []*ast.Term) float64 { return printedBytes(operands[1]) })
	limitResult(ast.Replace, func(operands []*ast.Term) float64 {
		text, _ := operands[0].Value.(ast.String)
		old, _ := operands[1].Value.(ast.String)
		with, _ := operands[2].Value.(ast.String)
		if len(with) <= len(old) {
			return 0
		}
		return float64(strings.Count(string(text), string(old))) * float64(len(with))
	})
	limitResult(ast.BitsShiftLeft, func(operands []*ast.Term) float64 {
		shift, _ := operands[1].Value.(ast.Number)
		bits, _ := shift.Float64() // the built-in objects to anything else
		return bits / 8
	})
}

func limitResult(builtin *ast.Builtin, bytes func(operands []*ast.Term) float64) {
	original := topdown.GetBuiltin(builtin.Name)
	topdown.RegisterBuiltinFunc(builtin.Name, func(call topdown.BuiltinContext, operands []*ast.Term, yield func(*ast.Term) error) error {
		// A result is built in one place and then copied, so it takes twice its size.
		if 2*bytes(operands) > memoryLimit {
			return topdown.Halt{Err: errMemory}
		}
		return original(call, operands, yield)
	})
}

func concatBytes(operands []*ast.Term) (bytes float64) {
	separator, _ := operands[0].Value.(ast.String)
	if parts, ok := operands[1].Value.(interface{ Foreach(func(*ast.Term)) }); ok {
		parts.Foreach(func(part *ast.Term) {
			text, _ := part.Value.(ast.String)
			bytes += float64(len(text) + len(separator))
		})
	}
	return bytes - float64(len(separator))
}

// printedBytes estimates a value's size as text, as far as the limit. A value that is held once may be in it many times.
func printedBytes(value *ast.Term) (bytes float64) {
	const bytesPerValue = 16
	var add func(*ast.Term) (isOver bool)
	add = func(term *ast.Term) bool {
		bytes += bytesPerValue
		switch inner := term.Value.(type) {
		case ast.String:
			bytes += float64(len(inner))
		case ast.Object:
			inner.Until(func(key, value *ast.Term) bool { return add(key) || add(value) })
		case *ast.Array:
			inner.Until(add)
		case ast.Set:
			inner.Until(add)
		}
		return bytes > memoryLimit
	}
	add(value)
	return bytes
}
