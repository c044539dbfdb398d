package reports_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters"
	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
)

// fields is part of a hook's payload, whose names are the host's to choose.
type fields map[string]any

// hooked is a host that fires hooks at an engine in memory. Its root session is "root".
type hooked struct {
	t      *testing.T
	host   string
	engine *engine.Engine
}

// hookPolicy writes a policy folder. The config is one YAML mapping in flow style.
func hookPolicy(t *testing.T, config string) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "data.yaml"), []byte("config: "+config), 0o600))
	return dir
}

func newHooked(t *testing.T, host, config string) hooked {
	t.Helper()
	e, err := engine.New(engine.Options{Policy: hookPolicy(t, config)})
	require.NoError(t, err)
	if status := e.Reload(""); status.Error != "" {
		t.Fatal(status.Error)
	}
	return hooked{t, host, e}
}

func (h hooked) raw(name string, payload []byte) (string, error) {
	reply, err := adapters.Handle(h.t.Context(), h.host, hook.Call{Engine: h.engine, Name: name, Payload: payload})
	return string(reply), err
}

// fire sends a hook whose payload is all the parts together, and returns the reply.
func (h hooked) fire(name string, parts ...fields) string {
	h.t.Helper()
	all := fields{"session_id": "root", "sessionId": "root", "cwd": "/project"}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	payload, err := json.Marshal(all)
	if err != nil {
		h.t.Error(err)
	}
	reply, err := h.raw(name, payload)
	if err != nil {
		h.t.Errorf("%s: %v", name, err)
	}
	return reply
}

func asChild(id, agent string) fields {
	return fields{"agent_id": id, "agent_type": agent}
}

func toolUse(id, tool string, input fields) fields {
	return fields{"tool_use_id": id, "tool_name": tool, "tool_input": input}
}

func agentUse(id, agent, brief string) fields {
	return toolUse(id, "Agent", fields{"subagent_type": agent, "prompt": brief})
}

// launch takes Claude Code through a background spawn, and returns the child and the reply to the spawn's result.
func (h hooked) launch(parent fields, id, agent, brief string) (child fields, reply string) {
	h.t.Helper()
	call := agentUse("call-"+id, agent, brief)
	h.wantReply(h.fire("PreToolUse", parent, call), "{}")
	h.fire("SubagentStart", asChild(id, agent))
	return asChild(id, agent), h.fire("PostToolUse", parent, call, fields{"tool_response": fields{"status": "async_launched", "agentId": id}})
}

func (h hooked) wantReply(got, want string) {
	h.t.Helper()
	if got != want {
		h.t.Errorf("the reply is %s, want %s", got, want)
	}
}

// wantGate checks the effect and reason of a reply, as "deny: reason". No gate is "".
func (h hooked) wantGate(reply, want string) {
	h.t.Helper()
	h.wantReply(gateOf(reply), want)
}

func gateOf(reply string) string {
	output := gjson.Parse(reply)
	if inner := output.Get("hookSpecificOutput"); inner.Exists() {
		output = inner
	}
	if !output.Get("permissionDecision").Exists() {
		return ""
	}
	return output.Get("permissionDecision").Str + ": " + strings.TrimPrefix(output.Get("permissionDecisionReason").Str, "tmpolicy: ")
}

// wantSays checks how many times each text is in a reply.
func (h hooked) wantSays(reply string, want map[string]int) {
	h.t.Helper()
	for text, times := range want {
		if got := strings.Count(reply, text); got != times {
			h.t.Errorf("the reply holds %q %d times, want %d: %s", text, got, times, reply)
		}
	}
}

// graph returns each session as "parent>id agent status", sorted.
func (h hooked) graph() (nodes []string) {
	h.t.Helper()
	sessions, err := h.engine.Sessions(h.t.Context())
	if err != nil {
		h.t.Fatal(err)
	}
	for _, s := range sessions {
		nodes = append(nodes, strings.TrimPrefix(fmt.Sprintf("%s>%s %s %s", s.Parent, s.ID, s.Agent, s.Status), ">"))
	}
	slices.Sort(nodes)
	return nodes
}

func (h hooked) wantGraph(want ...string) {
	h.t.Helper()
	if slices.Sort(want); !slices.Equal(h.graph(), want) {
		h.t.Errorf("the graph is\n%q, want\n%q", h.graph(), want)
	}
}
