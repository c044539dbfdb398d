package reports_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/adapters"
	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
)

// watched returns a host, and a function that gives the events that its rules have seen since it was last called.
func watched(t *testing.T, host string) (hooked, func() string) {
	var seen []string
	e, err := engine.New(engine.Options{OnDecision: func(trace *engine.Trace) {
		event := string(trace.Event.Type)
		if trace.Event.Type == engine.Stop {
			event = fmt.Sprintf("stop(%s)", trace.Event.Text)
		}
		seen = append(seen, event)
	}})
	require.NoError(t, err)
	return hooked{t, host, e}, func() string {
		defer func() { seen = nil }()
		return strings.Join(seen, " ")
	}
}

func TestHooksReportOnlyTheRequestsThatTheModelMakes(t *testing.T) {
	h, seen := watched(t, "claude-code")
	h.fire("SessionStart")
	assert.NotContains(t, seen(), "request")
	h.fire("UserPromptSubmit", fields{"prompt": "read three files"})
	for _, name := range []string{"PreToolUse", "PostToolUse"} {
		for _, id := range []string{"a", "b", "c"} {
			h.fire(name, toolUse(id, "Read", fields{"file_path": id}))
		}
	}
	h.fire("PostToolBatch")
	assert.Equal(t, "prompt request tool.call tool.call tool.call tool.result tool.result tool.result session.idle request", seen())

	_, err := adapters.Handle(t.Context(), h.host, hook.Call{Engine: h.engine, Name: "UserPromptSubmit", Payload: []byte(`{"session_id":"root"}`), Proxied: true})
	require.NoError(t, err)
	assert.Equal(t, "prompt", seen(), "the proxy reports that request")
}

func TestAStopIsDecidedBeforeAnythingEnds(t *testing.T) {
	for host, c := range map[string]struct {
		start, stop, childStart, childStop string
		answer, child                      fields
		want                               string
	}{
		"claude-code": {"SessionStart", "Stop", "SubagentStart", "SubagentStop", fields{"last_assistant_message": "done"}, asChild("kid", "w"), "stop(done) session.idle"},
		"codex":       {"SessionStart", "Stop", "SubagentStart", "SubagentStop", fields{"last_assistant_message": "done"}, asChild("kid", "w"), "stop(done) session.idle"},
		"copilot":     {"sessionStart", "agentStop", "subagentStart", "subagentStop", fields{"response": "done"}, fields{"agentId": "kid", "parentAgentId": "root"}, "stop() session.idle"},
	} {
		h, seen := watched(t, host)
		h.fire(c.start)
		h.fire(c.childStart, c.child)
		seen()
		h.fire(c.childStop, c.child, c.answer)
		assert.Equal(t, "stop(done) session.ended", seen(), host)
		h.fire(c.stop, c.answer)
		assert.Equal(t, c.want, seen(), host)
	}
}
