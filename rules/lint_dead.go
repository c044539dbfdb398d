package rules

import (
	"context"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// eventsOf holds the only events on which an effect counts, or the input has a field.
var eventsOf = map[string][]string{
	"deny": {"tool.call"}, "ask": {"tool.call"}, "delegation": {"tool.call", "tool.result"},
	"remove": {"request", "compaction"}, "notes": {"request", "compaction"}, "keep": {"compaction"},
	"input.commands": {"tool.call"}, "input.paths": {"tool.call"},
}

// checkReach warns of a rule's clause that can never have an effect.
func (l *linter) checkReach(effect string, clause *ast.Rule) {
	types := eventTypes([]*ast.Rule{clause})
	check := func(name string, at *ast.Location) {
		only := eventsOf[name]
		if only != nil && types != nil && !slices.ContainsFunc(types, func(t string) bool { return slices.Contains(only, t) }) {
			l.warn(at, "%s is only for %s, and this clause is for %s", name, strings.Join(only, " and "), strings.Join(types, " and "))
		}
	}
	check(effect, clause.Location)
	ast.WalkRefs(clause.Body, func(ref ast.Ref) bool {
		if field, ok := nameAt(ref, 1); ok && ref.HasPrefix(ast.InputRootRef) {
			check("input."+field, placeOf(ref, 1))
		}
		return false
	})
	if item, ok := itemOf(clause).Value.(ast.Object); ok && effect == "remove" {
		if tool, ok := child(item, "tool").(ast.String); ok && strings.ContainsAny(string(tool), "*?") {
			l.warn(clause.Location, "remove takes a tool's name, not a glob; go through input.tools with tools.covers(%v, tool)", tool)
		}
	}
}

var canonicalPath = ast.MustParseRef("data.tmpolicy.lib.tools.canonical")

// noteToolName keeps each name that a canonical one is compared with.
func (l *linter) noteToolName(ref ast.Ref, text string, at *ast.Location) {
	if ref.Equal(canonicalPath) {
		l.toolNames = append(l.toolNames, ast.StringTerm(text).SetLocation(at))
	}
}

// checkToolNames asks the compiled policy whether those are canonical.
func (l *linter) checkToolNames(p *Policy) {
	for _, name := range l.toolNames {
		canonical, err := p.newRun(nil, nil).query(context.Background(), callOf(canonicalPath, name))
		if err == nil && !canonical.Equal(name) {
			l.warn(name.Location, "tools.canonical never gives %v; for that tool it gives %v", name, canonical)
		}
	}
}
