package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/delegation"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/state"
)

// A session that makes no requests must not gather advice for ever. Past this, the oldest goes.
const maxQueuedAdvice = 256

// commit writes what a verdict's items imply.
type commit struct {
	tx      *state.Tx
	session *state.Session
	event   *Event
	call    string
	items   effects.List
	now     time.Time
}

// apply returns the child that the event's delegation is about, or nil.
func (c commit) apply() (*state.Session, error) {
	c.queueAdvice()
	if c.items.Refuses() {
		return nil, nil
	}
	pending := c.storeFacts()
	found := c.items.Of(effects.Delegates)
	begin, settle := delegation.Begin, delegation.Settle
	if found != nil && found[0].Layer == effects.ProjectLayer {
		begin, settle = delegation.BeginUnofficial, delegation.SettleUnofficial
	}
	switch {
	case c.event.Type == ToolCall && found != nil:
		return begin(c.tx, c.session, c.request(found[0].Delegation(), pending), c.now)
	case c.event.Type == ToolResult:
		result := delegation.Result{Call: c.call}
		if found != nil {
			said := found[0].Delegation()
			result.ID, result.Status, result.Others = said.ID, state.Status(said.Status), said.Statuses
		}
		return settle(c.tx, c.session, result, c.now)
	}
	return nil, nil
}

// storeFacts returns those that are for the child, which does not exist yet.
func (c commit) storeFacts() (pending []state.PendingFact) {
	for _, fact := range c.items.Of(effects.Forget) {
		factsOf(fact.Layer).Delete(c.tx, c.session, fact.Subject)
	}
	for _, fact := range c.items.Of(effects.Remember) {
		table, value := factsOf(fact.Layer), jsontext.Value(gjson.Get(fact.More, "value").Raw)
		if fact.Field("for") == "child" {
			pending = append(pending, state.PendingFact{Table: table, Key: fact.Subject, Value: value})
		} else {
			table.Put(c.tx, c.session, fact.Subject, &state.Fact{Value: value})
		}
	}
	return pending
}

func (c commit) request(found *Delegation, facts []state.PendingFact) delegation.Request {
	child := state.Spawn{
		Agent: found.AgentType, Name: found.Name, Description: fmt.Sprintf("%.200s", found.Description), Model: found.Model,
		Background: found.Background != nil && *found.Background, Facts: facts,
	}
	if found.Brief != "" {
		child.Brief = delegation.Digest(found.Brief)
	}
	return delegation.Request{Kind: found.Kind, Call: c.call, Digest: c.event.callDigest(), Original: c.event.original, Target: found.ID, Child: child}
}

// queueAdvice skips what is waiting already, so that an event sent twice advises once.
func (c commit) queueAdvice() {
	if !c.items.Has(effects.Advice) {
		return
	}
	var items []state.Queued
	if queue := state.Queues.Get(&c.tx.View, c.session, ""); queue != nil {
		items = slices.Clone(queue.Items)
	}
	for _, advice := range c.items.Of(effects.Advice) {
		if item := (state.Queued{Text: advice.Text(), Call: c.call}); !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	// The organisation's goes first, and is the last to be dropped.
	org := slices.DeleteFunc(slices.Clone(items), func(item state.Queued) bool { return item.Layer != effects.OrgLayer })
	rest := slices.DeleteFunc(items, func(item state.Queued) bool { return item.Layer == effects.OrgLayer })
	newest := func(items []state.Queued) []state.Queued { return items[max(0, len(items)-maxQueuedAdvice):] }
	state.Queues.Put(c.tx, c.session, "", &state.Queue{Items: slices.Concat(newest(org), newest(rest))})
}

// takeAdvice removes and returns the queued advice that wanted accepts.
func takeAdvice(tx *state.Tx, session *state.Session, wanted func(effects.Item) bool) (taken effects.List) {
	queue := state.Queues.Get(&tx.View, session, "")
	if queue == nil {
		return nil
	}
	var left []state.Queued
	for _, queued := range queue.Items {
		if item := queued.Item(effects.Advice); wanted(item) {
			taken = append(taken, item)
		} else {
			left = append(left, queued)
		}
	}
	if left == nil {
		state.Queues.Delete(tx, session, "")
	} else {
		state.Queues.Put(tx, session, "", &state.Queue{Items: left})
	}
	return taken
}

func anyItem(effects.Item) bool { return true }
