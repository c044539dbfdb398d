package engine

import (
	"path/filepath"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/actions"
	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/internal/policy/inputs"
)

// texts lists an event's text fields under their names in JSON.
func (ev *Event) texts() [13][2]string {
	return [...][2]string{
		{"type", string(ev.Type)}, {"session", ev.Session}, {"agent", ev.Agent}, {"parent", ev.Parent}, {"root", ev.Root},
		{"host", ev.Host}, {"workspace", ev.Workspace}, {"policy", ev.Policy}, {"status", ev.Status},
		{"text", ev.Text}, {"call", ev.Call}, {"tool", ev.Tool}, {"model", ev.Model},
	}
}

type tokenField struct {
	name  string
	count int64
}

// tokenFields lists the counts under their names in JSON, which are those of their counters too.
func (ev *Event) tokenFields() [4]tokenField {
	return [...]tokenField{
		{counters.InputTokens, ev.Input}, {counters.OutputTokens, ev.Output},
		{counters.CacheReadTokens, ev.CacheRead}, {counters.CacheWriteTokens, ev.CacheWrite},
	}
}

// inputOf returns the event as rules receive it. What the engine adds replaces anything of that name.
func inputOf(ev Event, parsed ast.Object, found placement, programs *actions.Table, signals *ast.Term) ast.Object {
	added := append(enrich(&ev, found, programs), ast.Item(ast.InternedTerm("signals"), signals))
	ev.Session, ev.Agent, ev.Call = found.session, found.agent, found.call
	ev.Workspace, ev.Policy = filepath.ToSlash(found.workspace), filepath.ToSlash(found.scope.Policy)

	fields := make([][2]*ast.Term, 0, 12+parsed.Len()+len(added))
	add := func(name string, value *ast.Term) { fields = append(fields, ast.Item(ast.InternedTerm(name), value)) }
	parsed.Foreach(func(name, value *ast.Term) {
		if !inputs.IsAdded(string(name.Value.(ast.String))) {
			fields = append(fields, ast.Item(name, value))
		}
	})
	for _, field := range ev.texts() {
		if field[1] != "" {
			add(field[0], ast.StringTerm(field[1]))
		}
	}
	for _, field := range ev.tokenFields() {
		if field.count != 0 || ev.Type == Usage {
			add(field.name, ast.InternedTerm(field.count))
		}
	}
	for name, set := range map[string]bool{"error": bool(ev.Error), "cannot_ask": ev.CannotAsk, "synthetic": ev.Synthetic, "rewritten": ev.original != ""} {
		if set {
			add(name, ast.InternedTerm(true))
		}
	}
	return ast.NewObject(append(fields, added...)...)
}
