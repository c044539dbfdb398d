package effects

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// Item is one thing that a rule said. It holds no pointer, so a copy is safe to change.
type Item struct {
	// Effect is the name of the rule's set, or "error".
	Effect string `json:"effect"`
	// Subject and Detail are the two fields that the effect's row names, such as a tool and the reason why it goes.
	Subject string `json:"subject,omitempty"`
	Detail  string `json:"detail,omitempty"`
	// Rule is "" for an item that several rules make together, as they do a delegation.
	Rule string `json:"rule,omitempty"`
	// Shadow marks what a rule would have done, were it not in shadow mode.
	Shadow bool `json:"shadow,omitzero"`
	// Layer is "" unless there is an organisation's policy.
	Layer string `json:"layer,omitempty"`
	// More is a JSON object of the other fields, or "".
	More string `json:"-"`
}

// Row returns the row of the item's effect.
func (i Item) Row() *Row {
	return RowOf(i.Effect)
}

// Field returns any of the item's fields as text.
func (i Item) Field(name string) string {
	switch row := i.Row(); name {
	case row.Subject:
		return i.Subject
	case row.Detail:
		return i.Detail
	case "rule":
		return i.Rule
	}
	return gjson.Get(i.More, name).String()
}

// With returns the item with one of its other fields set, or for "" left out.
func (i Item) With(name, text string) Item {
	// Neither can fail, since the name is a plain word.
	if text != "" {
		i.More, _ = sjson.Set(i.More, name, text)
	} else if i.More != "" {
		i.More, _ = sjson.Delete(i.More, name)
	}
	return i
}

// EditMore gives edit each of the other fields as JSON, and keeps what it returns, unless that is "".
func (i *Item) EditMore(edit func(name, value string) string) {
	var members []string
	gjson.Parse(i.More).ForEach(func(name, value gjson.Result) bool {
		if edited := edit(name.Str, value.Raw); edited != "" {
			members = append(members, name.Raw+":"+edited)
		}
		return true
	})
	i.More = objectOf(members)
}

// objectOf sorts the members, so that equal items compare equal.
func objectOf(members []string) string {
	if members == nil {
		return ""
	}
	slices.Sort(members)
	return "{" + strings.Join(members, ",") + "}"
}

// List is items in the order of the table. Its methods never change it.
type List []Item

// Where returns the items that pass a test.
func (l List) Where(wanted func(Item) bool) (found List) {
	for _, item := range l {
		if wanted(item) {
			found = append(found, item)
		}
	}
	return found
}

// Without returns the items that fail a test.
func (l List) Without(unwanted func(Item) bool) List {
	if !slices.ContainsFunc(l, unwanted) {
		return l
	}
	return l.Where(func(item Item) bool { return !unwanted(item) })
}

// Of returns the items of some effects.
func (l List) Of(effects ...string) List {
	return l.Where(func(item Item) bool { return slices.Contains(effects, item.Effect) })
}

// Has reports whether any item is of an effect.
func (l List) Has(effect string) bool {
	return slices.ContainsFunc(l, func(item Item) bool { return item.Effect == effect })
}

// Refuses reports whether the call or the prompt is stopped, so that nothing follows from it.
func (l List) Refuses() bool {
	return l.Has(Deny) || l.Has(DenyPrompt)
}

// Map returns a copy in which each item has been changed.
func (l List) Map(change func(*Item)) List {
	l = slices.Clone(l)
	for i := range l {
		change(&l[i])
	}
	return l
}

// Replace returns the list with other items in place of those of an effect.
func (l List) Replace(effect string, items List) (replaced List) {
	if len(items) == 0 && !l.Has(effect) {
		return l
	}
	for _, row := range Table() {
		if row.Name == effect {
			replaced = append(replaced, items...)
		} else {
			replaced = append(replaced, l.Of(row.Name)...)
		}
	}
	return replaced
}

// Subjects returns what each item is about.
func (l List) Subjects() (subjects []string) {
	for _, item := range l {
		subjects = append(subjects, item.Subject)
	}
	return subjects
}
