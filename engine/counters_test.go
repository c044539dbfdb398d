package engine

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/internal/base/edits"
)

func TestCountersCountWhatWasApplied(t *testing.T) {
	r := newRig(t, files{"data.yaml": before, "mine.rego": `tally contains {"name": "calls"} if input.tool`}, false)
	r.send(Event{Type: Request, Session: "s", Agent: "lead", Tools: []string{"edit"}})
	r.send(Event{Type: ToolCall, Session: "s", Tool: "edit", Agent: "Lead ", Host: "h"})
	plan := Plan{Agent: "lead", Host: "h", Decision: Decision{Remove: []Removal{{Tool: "edit", Rule: "r"}, {Tool: "write", Rule: "r"}}, Notes: []Text{{Rule: "n"}}}}
	r.Count(plan, Applied{Offered: []string{"read", "bash"}, Removed: []edits.Removed{{Tool: "edit", Bytes: 10}, {Tool: "write", Bytes: 5}}})
	count := func(name, rule, host string, value int) counters.Counter {
		return counters.Counter{Label: counters.Label{Name: name, Rule: rule, Role: "lead", Host: host}, Value: value}
	}
	assert.Equal(t, jsonOf(Report{Offered: []string{"bash", "read"}, Counters: []counters.Counter{
		count(counters.BytesRemoved, "r", "h", 15),
		count("calls", "mine", "h", 1),
		count(counters.CallsDenied, "tool_removal", "h", 1),
		count(counters.Decisions, "", "", 1),
		count(counters.Decisions, "", "h", 1),
		count(counters.NotesAdded, "n", "h", 1),
		count(counters.RemovalsDecided, "tool_removal", "", 1),
		count(counters.TokensSaved, "r", "h", 4),
		count(counters.ToolsRemoved, "r", "h", 2),
	}}), jsonOf(r.Report()))

}

func TestTotalsHoldPastTheBoundOnCounters(t *testing.T) {
	r := newRig(t, nil, false)
	for i := range counters.Max + 50 {
		r.Count(Plan{Agent: strconv.Itoa(i), Decision: Decision{Notes: []Text{{}}}}, Applied{})
	}
	report := r.Report()
	assert.Equal(t, [2]int{counters.Max + 1, counters.Max + 50}, [2]int{len(report.Counters), report.Total(counters.NotesAdded)})
}
