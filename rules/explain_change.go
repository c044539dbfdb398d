package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Unchanged returns the rules that must say under this policy what they said under another: their
// code and all that it calls is the same, and it names no setting that differs.
func (p *Policy) Unchanged(before *Policy) (names []string) {
	changes := changedSettings(nil, before.data, p.data)
	for _, candidate := range p.rules {
		if !slices.ContainsFunc(before.rules, func(r *rule) bool { return r.name == candidate.name }) {
			continue
		}
		now := p.reachOf(candidate.name)
		if maps.Equal(now.code, before.reachOf(candidate.name).code) && !slices.ContainsFunc(changes, now.names) {
			names = append(names, candidate.name)
		}
	}
	return names
}

// reach is the text of every clause that a rule can come to, and every string in them.
type reach struct {
	code, strings map[string]bool
}

func (p *Policy) reachOf(name string) reach {
	found, seen := reach{map[string]bool{}, map[string]bool{}}, map[*ast.Rule]bool{}
	var visit func(*ast.Rule)
	visit = func(clause *ast.Rule) {
		if clause == nil || seen[clause] {
			return
		}
		seen[clause] = true
		found.code[fmt.Sprint(clause.Module.Package, clause.Module.Imports, string(clause.Location.Text))] = true
		eachString(clause, func(text string) { found.strings[text] = true })
		visit(clause.Else)
		for dependency := range p.compiler.Graph.Dependencies(clause) {
			visit(dependency.(*ast.Rule))
		}
	}
	for _, clause := range p.clausesOf(name) {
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
		changed = append(changed, changedSettings(append(slices.Clip(path), key), child(before, key), child(after, key))...)
	}
	return changed
}

// Assuming returns a policy in which the named rules are not asked, but say what they said in an
// earlier verdict. It is for replaying an event of which a part is no longer known.
func (p *Policy) Assuming(names []string, earlier *Verdict) *Policy {
	outputs := earlier.outputs()
	// What is remembered holds for both: the assumed sets have no document, so nothing of them is kept.
	assumed := &Policy{
		compiler: p.compiler, data: p.data, rules: slices.Clone(p.rules), mayNotStop: p.mayNotStop,
		documents: p.documents, merge: p.merge, memo: p.memo,
	}
	for i, original := range p.rules {
		if !slices.Contains(names, original.name) {
			continue
		}
		assumed.rules[i] = &rule{name: original.name, term: original.term}
		for set, items := range outputs[original.name] {
			query := ast.NewBody(ast.Equality.Expr(resultVar, ast.SetTerm(items...)))
			assumed.rules[i].effects = append(assumed.rules[i].effects, &effect{name: set, query: query})
		}
	}
	return assumed
}

// outputs undoes the merge as far as that can be done, and returns each rule's sets by name.
func (v *Verdict) outputs() map[string]map[string][]*ast.Term {
	outputs := map[string]map[string][]*ast.Term{}
	add := func(rule, set string, item map[string]any) {
		if outputs[rule] == nil {
			outputs[rule] = map[string][]*ast.Term{}
		}
		outputs[rule][set] = append(outputs[rule][set], ast.NewTerm(ast.MustInterfaceToValue(item)))
	}
	for _, effects := range []Effects{v.Effects, v.Unapplied()} {
		for _, removal := range effects.Remove {
			add(removal.Rule, "remove", map[string]any{"tool": removal.Tool, "reason": removal.Reason})
		}
		for set, texts := range map[string][]Text{"notes": effects.Notes, "keep": effects.Keep, "advice": effects.Advice} {
			for _, text := range texts {
				add(text.Rule, set, map[string]any{"id": text.ID, "text": text.Text})
			}
		}
		if gate := effects.Gate; gate != nil {
			add(gate.Rule, gate.Effect, map[string]any{"reason": gate.Reason})
		}
	}
	return outputs
}

// Unapplied returns what only the rules in shadow mode would have done.
func (v *Verdict) Unapplied() Effects {
	if v.Shadow == nil {
		return Effects{}
	}
	more := Effects{
		Notes: without(v.Shadow.Notes, v.Notes), Keep: without(v.Shadow.Keep, v.Keep), Advice: without(v.Shadow.Advice, v.Advice),
		Remove: slices.DeleteFunc(slices.Clone(v.Shadow.Remove), func(would Removal) bool {
			return slices.ContainsFunc(v.Remove, func(did Removal) bool { return did.Tool == would.Tool })
		}),
	}
	if would := v.Shadow.Gate; would != nil && (v.Gate == nil || v.Gate.Effect != would.Effect) {
		more.Gate = would
	}
	return more
}

func without(texts, others []Text) []Text {
	return slices.DeleteFunc(slices.Clone(texts), func(text Text) bool { return slices.Contains(others, text) })
}
