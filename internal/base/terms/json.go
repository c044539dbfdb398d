package terms

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"
)

// AppendJSON encodes a value, without the detour through maps that ast.JSON takes.
func AppendJSON(out []byte, value ast.Value) (_ []byte, err error) {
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
	case interface {
		Iter(func(*ast.Term) error) error
	}: // an array or a set
		out = append(out, '[')
		err = value.Iter(func(element *ast.Term) (err error) {
			separate('[')
			out, err = AppendJSON(out, element.Value)
			return err
		})
		return append(out, ']'), err
	case ast.Object:
		out = append(out, '{')
		err = value.Iter(func(key, member *ast.Term) (err error) {
			separate('{')
			name, isText := key.Value.(ast.String)
			if !isText {
				name = ast.String(key.String())
			}
			out, _ = AppendJSON(out, name) // a string always encodes
			out, err = AppendJSON(append(out, ':'), member.Value)
			return err
		})
		return append(out, '}'), err
	}
	return out, fmt.Errorf("a %s has no form in JSON", ast.ValueName(value))
}

// Decode fills a Go value from a Rego one, in which sets count as arrays.
func Decode(value ast.Value, into any) error {
	text, err := AppendJSON(nil, value)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
