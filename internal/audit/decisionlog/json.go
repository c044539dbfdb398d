package decisionlog

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"
)

// appendJSON encodes a value that came from JSON, without the detour through maps that ast.JSON takes.
func appendJSON(out []byte, value ast.Value) (_ []byte, err error) {
	separate := func(opener byte) {
		if out[len(out)-1] != opener {
			out = append(out, ',')
		}
	}
	switch value := value.(type) {
	case ast.String:
		out, _ = jsontext.AppendQuote(out, string(value)) // it mends invalid UTF-8, which is all that it reports
		return out, nil
	case ast.Null, ast.Boolean, ast.Number:
		return append(out, value.String()...), nil
	case *ast.Array:
		out = append(out, '[')
		err = value.Iter(func(element *ast.Term) (err error) {
			separate('[')
			out, err = appendJSON(out, element.Value)
			return err
		})
		return append(out, ']'), err
	case ast.Object:
		out = append(out, '{')
		err = value.Iter(func(key, member *ast.Term) (err error) {
			separate('{')
			if out, err = appendJSON(out, key.Value); err == nil {
				out, err = appendJSON(append(out, ':'), member.Value)
			}
			return err
		})
		return append(out, '}'), err
	}
	return out, fmt.Errorf("a %s has no form in JSON", ast.ValueName(value))
}
