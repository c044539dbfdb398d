package effects

import "slices"

// Verdict is what a policy says of one event: the value of data.tmpolicy.decision. It never changes.
type Verdict struct {
	Items List
	// Shadow is what the visible items would be if no rule were in shadow mode, when that differs.
	Shadow List
	// Volatile says that the same input and graph might give another verdict.
	Volatile bool
}

// PolicyRule stands in for a rule's name when a policy as a whole is at fault.
const PolicyRule = "policy"

// Unavailable is the verdict when a policy cannot give one: a tool call is denied, with the cause.
func Unavailable(eventType, cause string) *Verdict {
	items := List{{Effect: Deny, Rule: PolicyRule, Detail: cause}, {Effect: Failed, Rule: PolicyRule, Detail: cause, More: `{"grave":true}`}}
	return &Verdict{Items: items.Where(func(item Item) bool { return item.Row().CountsOn(eventType) })}
}

// Unapplied returns what only the rules in shadow mode would have done.
func (v *Verdict) Unapplied() List {
	return v.Shadow.Where(func(would Item) bool {
		return !slices.ContainsFunc(v.Items, func(did Item) bool {
			// A tool goes once and a call has one gate, whichever rule is named for it.
			isSameEffect := did.Effect == would.Effect && did.Subject == would.Subject
			return did == would || isSameEffect && (would.Effect == Remove || would.Row().IsGate())
		})
	}).Map(func(item *Item) { item.Shadow = true })
}
