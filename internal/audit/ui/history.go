package ui

import (
	"maps"
	"slices"
	"time"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/inspect"
)

const (
	maxRuns  = 100
	maxMarks = 20
	maxBars  = 48
)

// history is one session's decisions.
type history struct {
	activity
	runs []run
}

// activity is what a session's row shows of them.
type activity struct {
	Decisions int       `json:"decisions,omitzero"`
	Denied    int       `json:"denied,omitzero"`
	Asked     int       `json:"asked,omitzero"`
	Last      time.Time `json:"last,omitzero"`
	// Marks are the latest gates, for the timeline. Its elements never change.
	Marks []mark `json:"marks,omitempty"`
}

type mark struct {
	At     time.Time `json:"at"`
	Effect string    `json:"effect"`
}

// run is a decision that said something, and how often it was made again.
type run struct {
	ID    string    `json:"id"`
	At    time.Time `json:"at"`
	Count int       `json:"count"`
	*inspect.Outcome
}

func (h *history) add(id string, at time.Time, outcome *inspect.Outcome) {
	h.Decisions, h.Last = h.Decisions+1, at
	if len(outcome.Items) == 0 {
		return
	}
	if first := outcome.Items[0]; inspect.IsGate(first) && !first.Shadow {
		if h.Marks = appendLatest(h.Marks, mark{at, first.Effect}, maxMarks); first.Effect == engine.Deny {
			h.Denied++
		} else {
			h.Asked++
		}
	}
	// Requests repeat between all else, so a request continues the last request's run.
	for i := len(h.runs) - 1; i >= 0; i-- {
		last := &h.runs[i]
		if last.Type == outcome.Type && last.Tool == outcome.Tool && slices.Equal(last.Items, outcome.Items) {
			last.Count++
			return
		}
		if outcome.Type != engine.Request || last.Type == engine.Request {
			break
		}
	}
	h.runs = appendLatest(h.runs, run{id, at, 1, outcome}, maxRuns)
}

func appendLatest[T any](items []T, item T, limit int) []T {
	return append(items[max(0, len(items)+1-limit):], item)
}

// savings are tokens by Unix minute.
type savings map[int64]int

func (s savings) add(at time.Time, tokens int) {
	if tokens > 0 {
		s[at.Unix()/60] += tokens
	}
}

// chart is tokens saved in each of a row of equal spans.
type chart struct {
	Start   time.Time `json:"start"`
	Minutes int64     `json:"minutes"`
	Tokens  []int     `json:"tokens"`
}

var barMinutes = []int64{1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440}

// chart picks the shortest round span at which the bars reach back to the first saving.
func (s savings) chart() chart {
	if len(s) == 0 {
		return chart{}
	}
	minutes := slices.Collect(maps.Keys(s))
	first, last := slices.Min(minutes), slices.Max(minutes)
	span := (last-first)/(maxBars-1) + 1
	if i := slices.IndexFunc(barMinutes, func(round int64) bool { return round >= span }); i >= 0 {
		span = barMinutes[i]
	}
	start := (last/span - maxBars + 1) * span
	c := chart{time.Unix(start*60, 0).UTC(), span, make([]int, maxBars)}
	for minute, tokens := range s {
		c.Tokens[(minute-start)/span] += tokens
	}
	return c
}
