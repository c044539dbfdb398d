// Package inspect answers questions from the decision log: what happened, why, how often, and
// what another policy would have done.
package inspect

import (
	"slices"
	"strings"
	"time"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

// shown returns items as people read them: a gate is about its tool, and a few other fields stand in for a missing detail.
// Tallies are left to the counters.
func shown(items effects.List, tool string) effects.List {
	return items.Where(func(item effects.Item) bool { return item.Effect != effects.Tally }).Map(func(item *effects.Item) {
		row := item.Row()
		if row.IsGate() {
			item.Subject = tool
		}
		for _, field := range row.Summary {
			item.Detail = strings.TrimSpace(item.Detail + " " + item.Field(field))
		}
	})
}

// verdictItems lists a layer's verdict, and what shadow mode held back.
func verdictItems(verdict *effects.Verdict, tool string) effects.List {
	return shown(slices.Concat(verdict.Items, verdict.Unapplied()), tool)
}

// Outcome is an event and what came of it.
type Outcome struct {
	Type    engine.Type    `json:"type"`
	Session string         `json:"session"`
	Agent   string         `json:"agent,omitempty"`
	Host    string         `json:"host,omitempty"`
	Tool    string         `json:"tool,omitempty"`
	Items   []effects.Item `json:"items"`
}

// OutcomeOf lists the decision, and with it what only the layers show: advice that was queued,
// facts, and what shadow mode held back.
func OutcomeOf(body *decisionlog.Body) Outcome {
	// A denied call commits no child, and no fact.
	isDenied := body.Decision.Refuses()
	items := shown(body.Decision, body.Tool).Where(func(item effects.Item) bool { return !isDenied || item.Effect != effects.Delegates })
	for i := range body.Layers {
		for _, item := range verdictItems(&body.Layers[i].Verdict, body.Tool) {
			isFact := item.Row().Private
			if len(body.Layers) > 1 {
				item.Layer = body.Layers[i].Name
			}
			// The layers keep their facts apart, but advice that both give is given once.
			isListed := slices.ContainsFunc(items, func(listed effects.Item) bool {
				listed.Layer = item.Layer
				return listed == item && !isFact
			})
			if (item.Shadow || item.Effect == effects.Advice || isFact && !isDenied) && !isListed {
				items = append(items, item)
			}
		}
	}
	return Outcome{body.Type, body.Session, body.Agent, body.Host, body.Tool, items}
}

// IsGate reports whether an item stops or holds a call, or would have.
func IsGate(item effects.Item) bool {
	return item.Row().IsGate()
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
		if outcome := OutcomeOf(entry.Body); !filter.Gates || slices.ContainsFunc(outcome.Items, IsGate) {
			decisions = append(decisions, Decision{entry.ID, entry.At, outcome})
		}
	}
	slices.Reverse(decisions)
	return decisions, nil
}
