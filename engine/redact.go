package engine

import (
	"math"
	"slices"
	"time"

	"github.com/tmpolicy/tmpolicy/internal/base/edits"
	"github.com/tmpolicy/tmpolicy/internal/base/redact"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/state"
)

const (
	// A hook that answers late is ignored, and the result would go out as it is.
	redactionTime = 2 * time.Second
	// Less text than this is redacted in good time, unless a project is set on holding the organisation up.
	quickTextBytes = 32 << 10
)

// redaction is what came of a verdict's patterns on a result.
type redaction struct {
	text string
	// found has the items that matched, and shadow those that would have, but for shadow mode.
	found, shadow effects.List
}

func redactResult(text string, current *evaluation) (done redaction) {
	patterns := current.verdict.Items.Of(effects.Redact)
	var shadowed effects.List
	for _, l := range current.layers {
		shadowed = append(shadowed, l.verdict.Unapplied().Of(effects.Redact)...)
	}
	work := func() (done redaction) {
		var found []int
		done.text, found = current.redactor.Result(text)
		_, wouldFind := redact.For(shadowed.Patterns()).Result(text)
		done.found, done.shadow = itemsAt(patterns, found), itemsAt(shadowed, wouldFind)
		return done
	}
	if patterns == nil || len(text) < quickTextBytes && len(current.layers) == 1 {
		return work()
	}
	finished := make(chan redaction, 1)
	go func() { finished <- work() }()
	select {
	case done = <-finished:
	case <-time.After(redactionTime):
		late := effects.List{patterns[0].With("pattern", redact.Everything).With("unless", "")}
		late[0].Subject = "too slow to check"
		done.text, _ = redact.For(late.Patterns()).Result(text)
		done.found = late
	}
	return done
}

func itemsAt(items effects.List, indexes []int) (picked effects.List) {
	for _, i := range indexes {
		picked = append(picked, items[i])
	}
	return picked
}

// redactorOf returns the patterns for a request: its own, and those that a result would get. A rule that failed
// redacts everything, which would leave nothing of the conversation. So that is returned as an error instead.
func redactorOf(queries []*query) (_ *redact.Redactor, failure *Error) {
	if only := queries[0].current; len(queries) == 1 && !only.verdict.Items.Has(effects.Failed) {
		return only.redactor, nil
	}
	var patterns []redact.Pattern
	for _, q := range queries {
		for _, item := range q.current.verdict.Items.Of(effects.Redact) {
			if pattern := (effects.List{item}).Patterns()[0]; item.Field("failed") != "" {
				failure = &Error{Rule: item.Rule, Layer: item.Layer, Grave: true, Message: "a rule that redacts has failed"}
			} else if !slices.Contains(patterns, pattern) {
				patterns = append(patterns, pattern)
			}
		}
	}
	return redact.For(patterns), failure
}

// fixRedactions gives each message the patterns under which it was first sent, so that the prefix holds through a reload.
// A conversation that is under way, and has nothing stored, has been sent with none.
func fixRedactions(tx *state.Tx, session *state.Session, current *redact.Redactor, info RequestInfo, isUnderWay bool) (all []edits.Redaction) {
	now := state.Redaction{Opening: info.opening()}
	if current != nil {
		now.Current = current.Patterns
	}
	before := state.Redactions.Get(&tx.View, session, "")
	if before == nil && current == nil {
		return nil
	}
	if before == nil && isUnderWay {
		before = &state.Redaction{Opening: now.Opening}
	}
	isSame := before != nil && before.Opening == now.Opening
	if isSame {
		now.Earlier = stretchesOf(before, now.Current, info)
	}
	start := 0
	for _, stretch := range now.Earlier {
		all, start = append(all, edits.Redaction{Start: start, End: stretch.End, Redactor: redact.For(stretch.Patterns)}), stretch.End
	}
	isStored := isSame && before.Earlier == nil && now.Earlier == nil && slices.Equal(before.Current, now.Current)
	if !isStored && !info.Preview && !info.ToolsOnly && !info.Remote {
		state.Redactions.Put(tx, session, "", &now)
	}
	return append(all, edits.Redaction{Start: start, End: math.MaxInt, Redactor: current})
}

// stretchesOf closes the last stretch if the patterns have changed. No stretch reaches past what the model has answered,
// unless the history still has the message that it ended with.
func stretchesOf(before *state.Redaction, current []redact.Pattern, info RequestInfo) (stretches []state.Stretch) {
	all, answered := before.Earlier, min(info.Answered, len(info.Anchors))
	if !slices.Equal(before.Current, current) {
		all = append(slices.Clip(all), state.Stretch{End: math.MaxInt, Patterns: before.Current})
	}
	start := 0
	for _, stretch := range all {
		if stretch.End > len(info.Anchors) || info.Anchors[stretch.End-1] != stretch.Anchor {
			stretch.End = min(stretch.End, answered)
		}
		if stretch.End > start {
			stretch.Anchor = info.Anchors[stretch.End-1]
			stretches, start = append(stretches, stretch), stretch.End
		}
	}
	return stretches
}
