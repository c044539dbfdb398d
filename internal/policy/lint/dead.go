package lint

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/base/terms"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/policy/inputs"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
)

// checkReach warns of a rule's clause that can never have an effect.
func (l *Linter) checkReach(effect string, clause *ast.Rule) {
	types := policyfile.EventTypes([]*ast.Rule{clause})
	check := func(name string, only []string, at *ast.Location) {
		if only != nil && types != nil && !slices.ContainsFunc(types, func(t string) bool { return slices.Contains(only, t) }) {
			l.warn(at, "%s is only for %s, and this clause is for %s", name, strings.Join(only, " and "), strings.Join(types, " and "))
		}
	}
	check(effect, effects.RowOf(effect).On, clause.Location)
	ast.WalkRefs(clause.Body, func(ref ast.Ref) bool {
		if field, ok := terms.NameAt(ref, 1); ok && ref.HasPrefix(ast.InputRootRef) {
			check("input."+field, inputs.Table()[field].On, placeOf(ref, 1))
		}
		return false
	})
	if item, ok := itemOf(clause).Value.(ast.Object); ok && effect == "remove" {
		if tool, ok := terms.Child(item, "tool").(ast.String); ok && strings.ContainsAny(string(tool), "*?") {
			l.warn(clause.Location, "remove takes a tool's name, not a glob; go through input.tools with tools.covers(%v, tool)", tool)
		}
	}
}

var canonicalPath = ast.MustParseRef("data.tmpolicy.lib.tools.canonical")

// noteToolName keeps each name that a canonical one is compared with.
func (l *Linter) noteToolName(ref ast.Ref, text string, at *ast.Location) {
	if ref.Equal(canonicalPath) {
		l.toolNames = append(l.toolNames, ast.StringTerm(text).SetLocation(at))
	}
}

// checkToolNames asks the compiled policy whether those are canonical.
func (l *Linter) checkToolNames(query Query) {
	for _, name := range l.toolNames {
		canonical, err := query(ast.CallTerm(ast.NewTerm(canonicalPath), name))
		if err == nil && canonical.Compare(name.Value) != 0 {
			l.warn(name.Location, "tools.canonical never gives %v; for that tool it gives %v", name, canonical)
		}
	}
}
