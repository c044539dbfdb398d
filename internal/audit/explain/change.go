package explain

import (
	"fmt"
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/base/terms"
	"github.com/tmpolicy/tmpolicy/rules"
)

// Unchanged returns the rules that must say under a policy what they said under another: their
// code and all that it calls is the same, and it names no setting that differs.
func Unchanged(p, before *rules.Policy) (names []string) {
	changes := changedSettings(nil, before.Data, p.Data)
	for _, candidate := range p.Rules() {
		if !slices.Contains(before.Rules(), candidate) {
			continue
		}
		now := reachOf(p, candidate)
		if maps.Equal(now.code, reachOf(before, candidate).code) && !slices.ContainsFunc(changes, now.names) {
			names = append(names, candidate)
		}
	}
	return names
}

// reach is the text of every clause that a rule can come to, and every string in them.
type reach struct {
	code, strings map[string]bool
}

func reachOf(p *rules.Policy, name string) reach {
	found, seen := reach{map[string]bool{}, map[string]bool{}}, map[*ast.Rule]bool{}
	var visit func(*ast.Rule)
	visit = func(clause *ast.Rule) {
		if clause == nil || seen[clause] {
			return
		}
		seen[clause] = true
		found.code[fmt.Sprint(clause.Module.Package, clause.Module.Imports, string(clause.Location.Text))] = true
		terms.EachString(clause, func(text string) { found.strings[text] = true })
		visit(clause.Else)
		for dependency := range p.Compiler.Graph.Dependencies(clause) {
			visit(dependency.(*ast.Rule))
		}
	}
	for _, clause := range clausesOf(p, name) {
		visit(clause)
	}
	// The compiler resolves imports and drops them, so what they stood for shows only in the strings.
	found.code[fmt.Sprint(slices.Sorted(maps.Keys(found.strings)))] = true
	return found
}

// names reports whether the code spells out the fixed keys on the path to a setting.
func (r reach) names(setting []string) bool {
	keys := setting[:1]
	switch {
	case setting[0] != "config" || len(setting) == 1:
	case setting[1] == "roles" && len(setting) > 3:
		keys = []string{"config", "roles", setting[3]}
	default:
		keys = setting[:2]
	}
	return !slices.ContainsFunc(keys, func(key string) bool { return !r.strings[key] })
}

// changedSettings returns the paths at which two documents differ. It leaves out each mode, which
// the merge applies to what a rule says.
func changedSettings(path []string, before, after ast.Value) (changed [][]string) {
	isAboutRules := len(path) > 1 && path[0] == "config" && path[1] == "rules"
	isMode := slices.Equal(path, []string{"config", "mode"}) || isAboutRules && len(path) == 4 && path[3] == "mode"
	if isMode || before != nil && after != nil && before.Compare(after) == 0 {
		return nil
	}
	keys := map[string]bool{}
	for _, side := range []ast.Value{before, after} {
		object, isObject := side.(ast.Object)
		if isObject {
			object.Foreach(func(key, _ *ast.Term) { keys[string(key.Value.(ast.String))] = true })
		} else if side != nil || !isAboutRules {
			return [][]string{path}
		}
	}
	for key := range keys {
		changed = append(changed, changedSettings(append(slices.Clip(path), key), terms.Child(before, key), terms.Child(after, key))...)
	}
	return changed
}
