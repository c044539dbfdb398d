package engine

import (
	"maps"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/base/signals"
	"github.com/tmpolicy/tmpolicy/rules"
)

func signalsOf(client Client, workspace string) Signals {
	switch {
	case client.Signals != nil:
		return *client.Signals
	case client.Remote:
		return Signals{Home: client.Home}
	}
	return signals.Of(workspace, client.Home)
}

// signalsKey is all that goes into input.signals.
type signalsKey struct {
	Signals
	org *rules.Status
}

// signalsTerm returns the same term for the same signals, so that what is remembered under it is quick to find.
func (e *Engine) signalsTerm(key signalsKey) *ast.Term {
	if term, isKnown := e.signals.Get(key); isKnown {
		return term
	}
	labels := map[string]string{}
	if org := key.org; org != nil && org.Policy != nil {
		maps.Copy(labels, org.Policy.Labels)
		maps.Copy(labels, org.Labels)
	}
	if key.org == nil && key.Labels != "" {
		_ = json.Unmarshal([]byte(key.Labels), &labels) // a scenario has checked them
	}
	term := textsTerm(map[string]string{"user": key.User, "machine": key.Machine, "os": key.OS, "home": filepath.ToSlash(key.Home)},
		ast.Item(ast.InternedTerm("git"), textsTerm(map[string]string{"branch": key.Git.Branch, "remote": key.Git.Remote})),
		ast.Item(ast.InternedTerm("labels"), textsTerm(labels)))
	e.signals.Add(key, term)
	return term
}

// textsTerm leaves out empty texts, so that rules can test for presence.
func textsTerm(texts map[string]string, others ...[2]*ast.Term) *ast.Term {
	for name, text := range texts {
		if text != "" {
			others = append(others, ast.Item(ast.StringTerm(name), ast.StringTerm(text)))
		}
	}
	return ast.ObjectTerm(others...)
}
