package engine

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tmpolicy/tmpolicy/rules"
)

func TestCountersCountWhatWasApplied(t *testing.T) {
	r := newRig(t, files{"data.yaml": before, "mine.rego": `tally contains {"name": "calls"} if input.tool`}, false)
	r.send(Event{Type: Request, Session: "s", Agent: "lead", Tools: []string{"edit"}})
	r.send(Event{Type: ToolCall, Session: "s", Tool: "edit", Agent: "Lead ", Host: "h"})
	r.Count(Applied{
		Agent: "lead", Host: "h", Offered: []string{"read", "bash"},
		Removed: []RemovedTool{{"edit", "r", 10}, {"write", "r", 5}}, Notes: []rules.Text{{Rule: "n"}},
	})
	assert.Equal(t, jsonOf(Report{Offered: []string{"bash", "read"}, Counters: []Counter{
		{Label{BytesRemoved, "r", "lead", "h"}, 15},
		{Label{"calls", "mine", "lead", "h"}, 1},
		{Label{CallsDenied, "tool_removal", "lead", "h"}, 1},
		{Label{Decisions, "", "lead", ""}, 1},
		{Label{Decisions, "", "lead", "h"}, 1},
		{Label{NotesAdded, "n", "lead", "h"}, 1},
		{Label{RemovalsDecided, "tool_removal", "lead", ""}, 1},
		{Label{TokensSaved, "r", "lead", "h"}, 4},
		{Label{ToolsRemoved, "r", "lead", "h"}, 2},
	}}), jsonOf(r.Report()))

}

func TestTotalsHoldPastTheBoundOnCounters(t *testing.T) {
	r := newRig(t, nil, false)
	for i := range maxCounters + 50 {
		r.Count(Applied{Agent: strconv.Itoa(i), Notes: []rules.Text{{}}})
	}
	report := r.Report()
	assert.Equal(t, [2]int{maxCounters + 1, maxCounters + 50}, [2]int{len(report.Counters), report.Total(NotesAdded)})
}
