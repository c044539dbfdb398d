package engine

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/schemas"
)

// validate holds an event against the schema, and returns the fields that are not plain text as
// Rego values. They are built directly, since a trip through map[string]any costs more than most rules.
func (e *Engine) validate(ev *Event) (parsed ast.Object, err error) {
	if ev.Policy != "" && !filepath.IsAbs(ev.Policy) {
		return nil, fmt.Errorf("%w: policy: must be an absolute path", ErrBadEvent)
	}
	for _, field := range ev.tokenFields() {
		if field.count < 0 || field.count > math.MaxUint32 {
			return nil, fmt.Errorf("%w: %s: must be from 0 to %d", ErrBadEvent, field.name, uint32(math.MaxUint32))
		}
	}
	tools, err := e.checkShape(ev)
	if err != nil {
		return nil, err
	}
	parsed = ast.NewObject()
	if len(ev.Extra) > 0 {
		extra, err := regoValue("other fields", ev.Extra, MaxNesting)
		if err != nil {
			return nil, err
		}
		var isObject bool
		if parsed, isObject = extra.Value.(ast.Object); !isObject {
			return nil, fmt.Errorf("%w: other fields: must be an object", ErrBadEvent)
		}
	}
	if len(ev.Args) > 0 {
		args, err := regoValue("args", ev.Args, MaxNesting-1)
		if err != nil {
			return nil, err
		}
		parsed.Insert(ast.InternedTerm("args"), args)
	}
	if ev.Tools != nil {
		parsed.Insert(ast.InternedTerm("tools"), tools)
	}
	return parsed, nil
}

// opaqueFields are those of which the schema limits nothing but the length.
var opaqueFields = []string{"session", "parent", "root", "call", "text"}

// checkShape runs the schema, unless an event that differs only in its opaqueFields has passed.
// It returns the tools as a Rego value, which such events share.
func (e *Engine) checkShape(ev *Event) (tools *ast.Term, _ error) {
	const short = 1024
	key := make([]byte, 0, 2048)
	for _, field := range ev.texts() {
		if field[1] != "" && (len(field[1]) <= short || field[0] == "text") && slices.Contains(opaqueFields, field[0]) {
			field[1] = "*"
		}
		key = appendText(key, field[1])
	}
	shape := string(appendTools(key, ev.Tools))
	if tools, passed := e.shapes.GetIfPresent(shape); passed {
		return tools, nil
	}

	names, terms := make([]any, len(ev.Tools)), make([]*ast.Term, len(ev.Tools))
	for i, name := range ev.Tools {
		names[i], terms[i] = name, ast.StringTerm(strings.Clone(name))
	}
	plain := map[string]any{"tools": names}
	for _, field := range ev.texts() {
		if field[1] != "" {
			plain[field[0]] = field[1]
		}
	}
	if violations := schemas.Event.Check(plain); len(violations) > 0 {
		return nil, fmt.Errorf("%w: %w", ErrBadEvent, violations[0])
	}
	tools = ast.ArrayTerm(terms...)
	e.shapes.Set(shape, tools)
	return tools, nil
}

// A Rego value takes some fifty times the memory of its JSON, if that is all small numbers.
const maxValues = 1 << 20

func regoValue(field string, text jsontext.Value, levels int) (*ast.Term, error) {
	reader := valueReader{Decoder: jsontext.NewDecoder(bytes.NewBuffer(text), lenient), levels: levels}
	value, err := reader.value()
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrBadEvent, field, err)
	}
	return value, nil
}

type valueReader struct {
	*jsontext.Decoder
	levels, values int
}

func (r *valueReader) value() (*ast.Term, error) {
	token, err := r.ReadToken()
	if r.values++; err != nil {
		return nil, err
	} else if r.values > maxValues {
		return nil, fmt.Errorf("it holds over %d values", maxValues)
	}
	switch token.Kind() {
	case '"':
		return ast.StringTerm(token.String()), nil
	case '0':
		return ast.NewTerm(ast.Number(token.String())), nil
	case 'n':
		return ast.NullTerm(), nil
	case 't', 'f':
		return ast.InternedTerm(token.Bool()), nil
	}
	if r.StackDepth() > r.levels {
		return nil, fmt.Errorf("it nests deeper than %d levels", MaxNesting)
	}
	var parts []*ast.Term
	for kind := r.PeekKind(); kind != ']' && kind != '}'; kind = r.PeekKind() {
		part, err := r.value()
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	end, err := r.ReadToken()
	if err != nil || end.Kind() == ']' {
		return ast.ArrayTerm(parts...), err
	}
	members := make([][2]*ast.Term, len(parts)/2)
	for i := range members {
		members[i] = ast.Item(parts[2*i], parts[2*i+1])
	}
	return ast.ObjectTerm(members...), nil
}
