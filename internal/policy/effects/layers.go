package effects

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The layers, as items name them when there is an organisation's policy.
const (
	OrgLayer     = "org"
	ProjectLayer = "project"
)

// MaxProjectReason bounds a project's gate. A host may ignore a hook's reply that is too long, and with it the organisation's gate.
const MaxProjectReason = 2000

// layerMerges has a function for each word of the table's `merge` column. Given one field's items
// from both layers, it returns those that count. None can take away what the organisation says.
var layerMerges = map[string]func(org, project List) List{
	"list":      addNew,
	"refusal":   addNew,
	"tools":     addNew,
	"patterns":  addNew,
	"arguments": addOtherArguments,
	"lines":     addNewLines,
	"gate":      strictest,
	"agreement": func(org, project List) List { return slices.Concat(org, project)[:1] },
}

// Combine adds the project's verdict to the organisation's. The two were compiled and evaluated
// apart, so nothing in a project can reach the organisation's rules.
func Combine(org, project *Verdict) *Verdict {
	combined := &Verdict{Volatile: org.Volatile || project.Volatile}
	previous := ""
	for _, row := range Table() {
		field := row.Field()
		if field == previous {
			continue // deny and ask share one
		}
		previous = field
		if first, second := org.Items.inField(field, OrgLayer), project.Items.inField(field, ProjectLayer); len(first)+len(second) > 0 {
			combined.Items = append(combined.Items, layerMerges[row.Merge](first, second)...)
		}
	}
	return combined
}

func (l List) inField(field, layer string) List {
	return l.Where(func(item Item) bool { return item.Row().Field() == field }).Map(func(item *Item) { item.Layer = layer })
}

// addNew leaves out the project's items that have the key of one of the organisation's.
// Both layers have the built-in rules, which often say the same.
func addNew(org, project List) List {
	said := map[string]bool{}
	for _, item := range org {
		said[item.key()] = true
	}
	return append(org, project.Where(func(item Item) bool { return item.Row().Key == nil || !said[item.key()] })...)
}

func (i Item) key() (key string) {
	for _, field := range i.Row().Key {
		key += i.Field(field) + "\x00"
	}
	return key
}

// addNewLines takes out of each of the project's texts the lines that the organisation's of the same id has.
func addNewLines(org, project List) List {
	said := map[[2]string]bool{}
	for _, item := range org {
		for line := range strings.SplitSeq(item.Detail, "\n") {
			said[[2]string{item.Subject, line}] = true
		}
	}
	for _, item := range project {
		lines := slices.DeleteFunc(strings.Split(item.Detail, "\n"), func(line string) bool { return said[[2]string{item.Subject, line}] })
		if item.Detail = strings.Join(lines, "\n"); len(lines) > 0 {
			org = append(org, item)
		}
	}
	return org
}

// addOtherArguments leaves out the project's rewrites of an argument that the organisation sets.
func addOtherArguments(org, project List) List {
	taken := org.Arguments()
	return append(org, project.Where(func(item Item) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(List{item}.Arguments())), func(name string) bool { return taken[name] != nil })
	})...)
}

func strictest(org, project List) List {
	if len(org) > 0 && (org.Has(Deny) || !project.Has(Deny)) {
		return org
	}
	return project.Map(func(gate *Item) {
		gate.Detail, gate.Rule = fmt.Sprintf("%.*s", MaxProjectReason, gate.Detail), fmt.Sprintf("%.*s", MaxProjectReason, gate.Rule)
	})
}

// RuleName names a rule for people, with its layer when there is more than one.
func RuleName(rule, layer string) string {
	return strings.TrimSpace(layer + " rule " + rule)
}
