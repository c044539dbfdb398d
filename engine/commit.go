package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/tmpolicy/tmpolicy/delegation"
	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// A session that makes no requests must not gather advice for ever. Past this, the oldest goes.
const maxQueuedAdvice = 256

// commit writes what a verdict implies.
type commit struct {
	tx      *state.Tx
	session *state.Session
	event   *Event
	call    string
	verdict *rules.Verdict
	now     time.Time
}

func (c commit) apply(decision *Decision) error {
	c.queueAdvice()
	if c.verdict.Denies() {
		return nil
	}
	for _, fact := range c.verdict.Forget {
		factsOf(fact.Layer).Delete(c.tx, c.session, fact.Key)
	}
	var bequests []state.Bequest
	for _, fact := range c.verdict.Remember {
		if fact.For == "child" {
			bequests = append(bequests, state.Bequest{Table: factsOf(fact.Layer), Key: fact.Key, Value: fact.Value})
		} else {
			factsOf(fact.Layer).Put(c.tx, c.session, fact.Key, &state.Fact{Value: fact.Value})
		}
	}

	var child *state.Session
	var err error
	switch found := c.verdict.Delegation; {
	case c.event.Type == ToolCall && found != nil:
		child, err = delegation.Begin(c.tx, c.session, c.request(found, bequests), c.now)
	case c.event.Type == ToolResult:
		result := delegation.Result{Call: c.call}
		if found != nil {
			result.ID, result.Status, result.Others = found.ID, state.Status(found.Status), found.Statuses
			result.Unofficial = found.Layer == ProjectLayer
		}
		child, err = delegation.Settle(c.tx, c.session, result, c.now)
	}
	if child != nil && decision.Delegation != nil {
		decision.Delegation.Child = child.ID
	}
	return err
}

func (c commit) request(found *rules.Delegation, bequests []state.Bequest) delegation.Request {
	child := state.Spawn{
		Agent: found.AgentType, Name: found.Name, Description: fmt.Sprintf("%.200s", found.Description), Model: found.Model,
		Background: found.Background != nil && *found.Background, Facts: bequests, Unofficial: found.Layer == ProjectLayer,
	}
	if found.Brief != "" {
		child.Brief = delegation.Digest(found.Brief)
	}
	return delegation.Request{Kind: found.Kind, Call: c.call, Digest: c.event.callDigest(), Target: found.ID, Child: child}
}

// queueAdvice skips what is waiting already, so that an event sent twice advises once.
func (c commit) queueAdvice() {
	if len(c.verdict.Advice) == 0 {
		return
	}
	var items []state.Queued
	if queue := state.Queues.Get(&c.tx.View, c.session, ""); queue != nil {
		items = slices.Clone(queue.Items)
	}
	for _, advice := range c.verdict.Advice {
		if item := (state.Queued{Text: state.Text(advice), Call: c.call}); !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	// The organisation's goes first, and is the last to be dropped.
	org := slices.DeleteFunc(slices.Clone(items), func(item state.Queued) bool { return item.Layer != OrgLayer })
	rest := slices.DeleteFunc(items, func(item state.Queued) bool { return item.Layer == OrgLayer })
	newest := func(items []state.Queued) []state.Queued { return items[max(0, len(items)-maxQueuedAdvice):] }
	state.Queues.Put(c.tx, c.session, "", &state.Queue{Items: slices.Concat(newest(org), newest(rest))})
}

// takeAdvice removes and returns the queued advice that wanted accepts.
func takeAdvice(tx *state.Tx, session *state.Session, wanted func(rules.Text) bool) (taken []rules.Text) {
	queue := state.Queues.Get(&tx.View, session, "")
	if queue == nil {
		return nil
	}
	var left []state.Queued
	for _, item := range queue.Items {
		if wanted(rules.Text(item.Text)) {
			taken = append(taken, rules.Text(item.Text))
		} else {
			left = append(left, item)
		}
	}
	if left == nil {
		state.Queues.Delete(tx, session, "")
	} else {
		state.Queues.Put(tx, session, "", &state.Queue{Items: left})
	}
	return taken
}

func anyText(rules.Text) bool { return true }
