package engine

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/toolargs"
	"github.com/tmpolicy/tmpolicy/schemas"
)

// texts lists an event's text fields under their names in JSON.
func (ev *Event) texts() [12][2]string {
	return [...][2]string{
		{"type", string(ev.Type)}, {"session", ev.Session}, {"agent", ev.Agent}, {"parent", ev.Parent}, {"root", ev.Root},
		{"host", ev.Host}, {"workspace", ev.Workspace}, {"policy", ev.Policy}, {"status", ev.Status},
		{"text", ev.Text}, {"call", ev.Call}, {"tool", ev.Tool},
	}
}

// cacheKey returns what tells an event from all others, or "" for one that will not come again.
func (ev *Event) cacheKey() string {
	if ev.Call != "" || ev.Text != "" || len(ev.Args)+len(ev.Extra) > maxCachedEventBytes {
		return ""
	}
	key := make([]byte, 0, 2048)
	for _, field := range ev.texts() {
		key = appendText(key, field[1])
	}
	key = appendText(appendText(key, string(ev.Args)), string(ev.Extra))
	for _, flag := range [...]bool{bool(ev.Error), ev.CannotAsk, ev.Tools != nil} {
		if key = append(key, 0); flag {
			key[len(key)-1] = 1
		}
	}
	if key = appendTools(key, ev.Tools); len(key) > maxCachedEventBytes {
		return ""
	}
	return string(key)
}

func appendText(key []byte, text string) []byte {
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}

func appendTools(key []byte, tools []string) []byte {
	for _, tool := range tools {
		key = appendText(key, tool)
	}
	return key
}

// check holds an event against the schema, and returns the fields that are not plain text as
// Rego values. They are built directly, since a trip through map[string]any costs more than most rules.
func (e *Engine) check(ev *Event) (structured ast.Object, err error) {
	if ev.Policy != "" && !filepath.IsAbs(ev.Policy) {
		return nil, fmt.Errorf("%w: policy: must be an absolute path", ErrBadEvent)
	}
	tools, err := e.checkShape(ev)
	if err != nil {
		return nil, err
	}
	structured = ast.NewObject()
	if len(ev.Extra) > 0 {
		extra, err := regoValue("other fields", ev.Extra, MaxNesting)
		if err != nil {
			return nil, err
		}
		var isObject bool
		if structured, isObject = extra.Value.(ast.Object); !isObject {
			return nil, fmt.Errorf("%w: other fields: must be an object", ErrBadEvent)
		}
	}
	if len(ev.Args) > 0 {
		args, err := regoValue("args", ev.Args, MaxNesting-1)
		if err != nil {
			return nil, err
		}
		structured.Insert(ast.InternedTerm("args"), args)
	}
	if ev.Tools != nil {
		structured.Insert(ast.InternedTerm("tools"), tools)
	}
	return structured, nil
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

// inputOf returns the event as rules receive it. What the engine adds replaces anything of that name.
func inputOf(ev Event, structured ast.Object, found setting) ast.Object {
	var views toolargs.Views
	if ev.Type == ToolCall {
		views = toolargs.Parse(ev.Args, found.workspace)
	}
	ev.Session, ev.Agent, ev.Call = found.session, found.agent, found.call
	ev.Workspace, ev.Policy = filepath.ToSlash(found.workspace), filepath.ToSlash(found.scope.Policy)

	fields := make([][2]*ast.Term, 0, 12+structured.Len())
	add := func(name string, value *ast.Term) { fields = append(fields, ast.Item(ast.InternedTerm(name), value)) }
	structured.Foreach(func(name, value *ast.Term) {
		switch name.Value {
		case ast.String("commands"), ast.String("paths"), ast.String("unparsed"), ast.String("repeated"):
		default:
			fields = append(fields, ast.Item(name, value))
		}
	})
	for _, field := range ev.texts() {
		if field[1] != "" {
			add(field[0], ast.StringTerm(field[1]))
		}
	}
	for name, set := range map[string]bool{"error": bool(ev.Error), "cannot_ask": ev.CannotAsk, "repeated": found.repeated, "unparsed": views.Unparsed} {
		if set {
			add(name, ast.InternedTerm(true))
		}
	}
	for name, list := range map[string][]string{"commands": views.Commands, "paths": views.Paths} {
		if list != nil {
			add(name, ast.NewTerm(ast.MustInterfaceToValue(list)))
		}
	}
	return ast.NewObject(fields...)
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
