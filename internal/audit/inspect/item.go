// Package inspect answers questions from the decision log: what happened, why, how often, and
// what another policy would have done.
package inspect

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/rules"
)

// Item is one thing that a rule said.
type Item struct {
	// Effect is the name of the rule's set, or "error".
	Effect string `json:"effect"`
	// Subject is a tool, an id, a fact's key, or a delegation's kind.
	Subject string `json:"subject,omitempty"`
	Detail  string `json:"detail,omitempty"`
	// Rule is "" for a delegation, which several rules may make together.
	Rule   string `json:"rule,omitempty"`
	Shadow bool   `json:"shadow,omitzero"`
	// Layer is "" unless there is an organisation's policy.
	Layer string `json:"layer,omitempty"`
}

const (
	effectRemove     = "remove"
	effectDelegation = "delegation"
	effectError      = "error"
)

func effectItems(effects rules.Effects, tool string, shadow bool) (items []Item) {
	if gate := effects.Gate; gate != nil {
		items = append(items, Item{gate.Effect, tool, gate.Reason, gate.Rule, shadow, gate.Layer})
	}
	for _, removal := range effects.Remove {
		items = append(items, Item{effectRemove, removal.Tool, removal.Reason, removal.Rule, shadow, removal.Layer})
	}
	texts := func(effect string, texts []rules.Text) {
		for _, text := range texts {
			items = append(items, Item{effect, text.ID, text.Text, text.Rule, shadow, text.Layer})
		}
	}
	texts("notes", effects.Notes)
	texts("keep", effects.Keep)
	texts("advice", effects.Advice)
	return items
}

func verdictItems(verdict *rules.Verdict, tool string) []Item {
	items := slices.Concat(effectItems(verdict.Effects, tool, false), effectItems(verdict.Unapplied(), tool, true))
	if found := verdict.Delegation; found != nil {
		detail := strings.Join(strings.Fields(cmp.Or(found.AgentType, found.Name)+" "+found.Child+" "+found.Status), " ")
		items = append(items, Item{Effect: effectDelegation, Subject: found.Kind, Detail: detail})
	}
	for _, fact := range verdict.Remember {
		items = append(items, Item{Effect: "remember", Subject: fact.Key, Detail: string(fact.Value), Rule: fact.Rule})
	}
	for _, fact := range verdict.Forget {
		items = append(items, Item{Effect: "forget", Subject: fact.Key, Rule: fact.Rule})
	}
	for _, failure := range verdict.Errors {
		items = append(items, Item{Effect: effectError, Detail: failure.Message, Rule: failure.Rule, Layer: failure.Layer})
	}
	return items
}

// Outcome is an event and what came of it.
type Outcome struct {
	Type    engine.Type `json:"type"`
	Session string      `json:"session"`
	Agent   string      `json:"agent,omitempty"`
	Host    string      `json:"host,omitempty"`
	Tool    string      `json:"tool,omitempty"`
	Items   []Item      `json:"items"`
}

// OutcomeOf lists the decision, and with it what only the layers show: advice that was queued,
// facts, and what shadow mode held back.
func OutcomeOf(body *decisionlog.Body) Outcome {
	d := body.Decision
	whole := rules.Verdict{
		Effects:    rules.Effects{Remove: d.Remove, Notes: d.Notes, Keep: d.Keep, Advice: d.Advice, Gate: d.Gate},
		Delegation: d.Delegation, Errors: d.Errors,
	}
	if whole.Denies() {
		whole.Delegation = nil // a denied call commits no child, and no fact
	}
	items := verdictItems(&whole, body.Tool)
	for i := range body.Layers {
		for _, item := range verdictItems(&body.Layers[i].Verdict, body.Tool) {
			isFact := item.Effect == "remember" || item.Effect == "forget"
			if len(body.Layers) > 1 {
				item.Layer = body.Layers[i].Name
			}
			// The layers keep their facts apart, but advice that both give is given once.
			isListed := slices.ContainsFunc(items, func(listed Item) bool {
				listed.Layer = item.Layer
				return listed == item && !isFact
			})
			if (item.Shadow || item.Effect == "advice" || isFact && !whole.Denies()) && !isListed {
				items = append(items, item)
			}
		}
	}
	return Outcome{body.Type, body.Session, body.Agent, body.Host, body.Tool, items}
}

// IsGate reports whether the item stops or holds a call, or would have.
func (i Item) IsGate() bool {
	return i.Effect == rules.Deny || i.Effect == rules.Ask
}

// Decision is an outcome at a moment.
type Decision struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
	Outcome
}

// Filter picks decisions. The zero value picks all.
type Filter struct {
	Session string
	// Gates picks the calls that were denied or held for approval, or would have been but for shadow mode.
	Gates bool
}

// Recent returns the last decisions that pass a filter, oldest first.
func Recent(log *decisionlog.Reader, filter Filter, limit int) (decisions []Decision, _ error) {
	for entry, err := range log.NewestFirst() {
		if err != nil || len(decisions) == limit {
			slices.Reverse(decisions)
			return decisions, err
		}
		if entry.ID == "" || filter.Session != "" && entry.Session != filter.Session || filter.Gates && entry.Type != engine.ToolCall {
			continue
		}
		if outcome := OutcomeOf(entry.Body); !filter.Gates || slices.ContainsFunc(outcome.Items, Item.IsGate) {
			decisions = append(decisions, Decision{entry.ID, entry.At, outcome})
		}
	}
	slices.Reverse(decisions)
	return decisions, nil
}
