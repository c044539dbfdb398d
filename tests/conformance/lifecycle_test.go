package conformance

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/state"
)

type lifecycleCase struct {
	named
	Parent string          `json:"parent_session_id"`
	Steps  []lifecycleStep `json:"steps"`
}

type lifecycleStep struct {
	Op      string         `json:"op"`
	Call    string         `json:"tool_call_id"`
	Tool    string         `json:"tool"`
	Args    jsontext.Value `json:"args"`
	Result  string         `json:"result"`
	IsError bool           `json:"is_error"`
	Status  string         `json:"status"`
	Want    map[string]struct {
		State string `json:"state"`
	} `json:"want"`
}

// A child's history has a letter for each step: r running, c completed, i interrupted, . not there.
var stateLetters = map[state.Status]string{state.Running: "r", state.Completed: "c", state.Failed: "i", state.Cancelled: "i"}

func TestLifecycle(t *testing.T) {
	s := start(t, config{})
	conform(t, "lifecycle", func(t *testing.T, c lifecycleCase) (original, ours outcome) {
		original, ours = outcome{}, outcome{}
		record := func(histories outcome, child string, step int, letter string) {
			history := histories[child] + strings.Repeat(".", len(c.Steps)-len(histories[child]))
			histories[child] = history[:step] + letter + history[step+1:]
		}
		parent, labels := c.within(c.Parent), map[string]string{}
		s.decide(t, engine.Event{Type: engine.SessionCreated, Session: parent})
		for i, step := range c.Steps {
			if event := step.event(); event.Type != "" {
				event.Session = parent
				s.decide(t, event)
			}
			for id, child := range step.Want {
				record(original, id, i, child.State[:1])
			}
			for _, child := range must(s.Sessions(t.Context()))(t) {
				if child.Parent != parent {
					continue
				}
				id := append(child.Aliases, child.ID)[0]
				if labels[id] == "" {
					// Children whose ids differ only in the hash get one more # each.
					for labels[id] = c.childLabel(id); ours[labels[id]] != ""; {
						labels[id] += "#"
					}
				}
				record(ours, labels[id], i, stateLetters[child.Status])
				if id != child.ID {
					ours[labels[id]+" is"] = child.ID
				}
			}
		}
		// Polled ids are the same in every case, so the next one needs them free.
		forget(t, s)
		return original, ours
	})
}

// event has no type for a sweep, or for a parent that is idle or suspended: nothing happens then.
func (s lifecycleStep) event() engine.Event {
	switch {
	case s.Op == "tool_use":
		return engine.Event{Type: engine.ToolCall, Call: s.Call, Tool: s.Tool, Args: s.Args}
	case s.Op == "tool_result":
		return engine.Event{Type: engine.ToolResult, Call: s.Call, Text: s.Result, Error: engine.Failure(s.IsError)}
	case s.Op == "stream_end":
		return engine.Event{Type: engine.SessionIdle}
	case s.Status == "stopped":
		return engine.Event{Type: engine.SessionEnded}
	case s.Status == "gone":
		return engine.Event{Type: engine.SessionDeleted}
	}
	return engine.Event{}
}

// forget deletes every session.
func forget(t *testing.T, s *subject) {
	for _, session := range must(s.Sessions(t.Context()))(t) {
		s.decide(t, engine.Event{Type: engine.SessionDeleted, Session: session.ID})
	}
}
