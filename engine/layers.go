package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// The layers, as items name them when there is an organisation's policy.
const (
	OrgLayer     = "org"
	ProjectLayer = "project"
)

// A host may ignore a hook's reply that is too long, and with it the organisation's gate.
const maxProjectReason = 2000

// RuleName names a rule for people, with its layer when there is more than one.
func RuleName(rule, layer string) string {
	if layer == "" {
		return "rule " + rule
	}
	return layer + " rule " + rule
}

func (e *Engine) orgStatus() *rules.Status {
	if e.options.Org == nil {
		return nil
	}
	return e.options.Org.Status()
}

func factsOf(layer string) state.Table[state.Fact] {
	if layer == OrgLayer {
		return state.OrgFacts
	}
	return state.Facts
}

// Combine adds the project's verdict to the organisation's. The two were compiled and evaluated
// apart, and this only ever adds, so nothing in a project can take anything away.
func Combine(org, project *rules.Verdict) *rules.Verdict {
	org, project = stamped(org, OrgLayer), stamped(project, ProjectLayer)
	if project.Gate != nil {
		project.Gate.Reason = fmt.Sprintf("%.*s", maxProjectReason, project.Gate.Reason)
		project.Gate.Rule = fmt.Sprintf("%.*s", maxProjectReason, project.Gate.Rule)
	}
	// Both layers have the built-in rules, which often say the same.
	wording := func(text rules.Text) [2]string { return [2]string{text.ID, text.Text} }
	gate := cmp.Or(org.Gate, project.Gate)
	if project.Denies() && !org.Denies() {
		gate = project.Gate
	}
	return &rules.Verdict{
		Effects: rules.Effects{
			Remove: union(org.Remove, project.Remove, func(removal rules.Removal) string { return removal.Tool }),
			Notes:  union(org.Notes, project.Notes, wording),
			Keep:   union(org.Keep, project.Keep, wording),
			Advice: slices.Concat(org.Advice, withoutRepeats(project.Advice, org.Advice)),
			Gate:   gate,
		},
		Delegation: cmp.Or(org.Delegation, project.Delegation),
		Remember:   slices.Concat(org.Remember, project.Remember),
		Forget:     slices.Concat(org.Forget, project.Forget),
		Tally:      union(org.Tally, project.Tally, func(tally rules.Tally) [2]string { return [2]string{tally.Name, tally.Rule} }),
		Errors:     slices.Concat(org.Errors, project.Errors),
		Shadow:     cmp.Or(org.Shadow, project.Shadow),
		Volatile:   org.Volatile || project.Volatile,
	}
}

// withoutRepeats takes out of each advice the lines that the other layer's of the same id has.
func withoutRepeats(advice, others []rules.Text) (left []rules.Text) {
	for _, item := range advice {
		said := map[string]bool{}
		for _, other := range others {
			if other.ID != item.ID {
				continue
			}
			for line := range strings.SplitSeq(other.Text, "\n") {
				said[line] = true
			}
		}
		lines := slices.DeleteFunc(strings.Split(item.Text, "\n"), func(line string) bool { return said[line] })
		if item.Text = strings.Join(lines, "\n"); len(lines) > 0 {
			left = append(left, item)
		}
	}
	return left
}

func union[T any, K comparable](first, second []T, key func(T) K) []T {
	seen := make(map[K]bool, len(first))
	for _, item := range first {
		seen[key(item)] = true
	}
	return slices.Concat(first, slices.DeleteFunc(slices.Clone(second), func(item T) bool { return seen[key(item)] }))
}

// stamped returns a copy in which each item names its layer.
func stamped(verdict *rules.Verdict, layer string) *rules.Verdict {
	v := *verdict
	v.Remove = edited(v.Remove, func(item *rules.Removal) { item.Layer = layer })
	for _, texts := range []*[]rules.Text{&v.Notes, &v.Keep, &v.Advice} {
		*texts = edited(*texts, func(item *rules.Text) { item.Layer = layer })
	}
	for _, facts := range []*[]rules.Fact{&v.Remember, &v.Forget} {
		*facts = edited(*facts, func(item *rules.Fact) { item.Layer = layer })
	}
	v.Errors = edited(v.Errors, func(item *rules.Error) { item.Layer = layer })
	if v.Gate != nil {
		v.Gate = new(*v.Gate)
		v.Gate.Layer = layer
	}
	if v.Delegation != nil {
		v.Delegation = new(*v.Delegation)
		v.Delegation.Layer = layer
	}
	return &v
}

func edited[T any](items []T, edit func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		edit(&items[i])
	}
	return items
}
