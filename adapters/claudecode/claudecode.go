// Package claudecode translates Claude Code's hooks.
package claudecode

import (
	"context"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/claudehooks"
	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/policies"
	"github.com/tmpolicy/tmpolicy/state"
)

var hooks = func() claudehooks.Hooks {
	hooks := claudehooks.Shared()
	hooks["SessionStart"] = takingOver(hooks["SessionStart"])
	hooks["SessionEnd"] = sessionEnd
	hooks["SubagentStart"] = beforeRequest(engine.SessionCreated)
	hooks["UserPromptSubmit"] = prompt
	hooks["PreToolUse"] = rejoining(claudehooks.Traced(origin, gate))
	hooks["PreSkillShellCommand"] = claudehooks.Traced(origin, claudehooks.GateWithoutAsking)
	hooks["PostToolUse"], hooks["PostToolUseFailure"] = result, result
	hooks["PostToolBatch"] = beforeRequest(engine.SessionIdle) // it follows every round of calls, even those that the host refused
	hooks["SubagentStop"] = claudehooks.Traced(origin, claudehooks.SubagentStop)
	hooks["StopFailure"] = failure
	hooks["Interrupt"] = interrupt
	hooks["PreCompact"] = beforeCompaction
	hooks["PostCompact"] = afterCompaction
	return hooks.Counting(transcriptOf, replyIn)
}()

func beforeRequest(what engine.Type) claudehooks.Action {
	return func(ctx context.Context, t *claudehooks.Turn) ([]byte, error) {
		return t.Call.Say(t.Session.ExchangeBeforeRequest(ctx, engine.Event{Type: what}))
	}
}

// interrupt is all that tells of the calls and children that Esc ends.
func interrupt(ctx context.Context, t *claudehooks.Turn) ([]byte, error) {
	return nil, t.Session.Send(ctx, engine.Event{Type: engine.SessionIdle, Status: string(state.Cancelled)})
}

// failure takes the place of Stop, or of SubagentStop, when the model's API fails.
func failure(ctx context.Context, t *claudehooks.Turn) ([]byte, error) {
	if t.AgentID == "" {
		return nil, t.Session.Send(ctx, engine.Event{Type: engine.SessionIdle})
	}
	return nil, t.Call.End(ctx, t.AgentID, state.Failed)
}

// A background child that is stopped gets no hook of its own, only this.
var notification = regexp.MustCompile(`(?s)^\s*<task-notification>\s*<task-id>([^<]+)</task-id>.*?<status>(\w+)</status>`)

var endings = sync.OnceValue(func() map[string]state.Status { return policies.Constant[map[string]state.Status]("hosts", "endings") })

func prompt(ctx context.Context, t *claudehooks.Turn) ([]byte, error) {
	if match := notification.FindStringSubmatch(string(t.Prompt)); match != nil && endings()[match[2]] != "" {
		if err := t.Call.End(ctx, match[1], endings()[match[2]]); err != nil {
			return nil, err
		}
	}
	return claudehooks.Prompt(ctx, t)
}

// result gives a redacted result the shape that it came in, or the host would ignore it. A failure's cannot be replaced.
func result(ctx context.Context, t *claudehooks.Turn) ([]byte, error) {
	reply, err := claudehooks.Result(ctx, t)
	if reply.Result != "" {
		switch gjson.GetBytes(t.Call.Payload, "tool_response").Type {
		case gjson.String:
			reply.Result = string(gjson.AppendJSONString(nil, reply.Result))
		case gjson.JSON:
		default:
			reply.Result = ""
		}
	}
	return t.Call.Say(reply, err)
}

// childFile names one of the host's files about a child.
func childFile(t *claudehooks.Turn, id, extension string) string {
	return filepath.Join(strings.TrimSuffix(string(t.Transcript), ".jsonl"), "subagents", "agent-"+id+extension)
}

func transcriptOf(t *claudehooks.Turn) string {
	if t.AgentID == "" {
		return string(t.Transcript)
	}
	return childFile(t, t.AgentID, ".jsonl")
}

func replyIn(_ *claudehooks.Turn, row gjson.Result) *hook.Reply {
	if row.Get("type").Str != "assistant" {
		return nil
	}
	message := row.Get("message")
	return &hook.Reply{ID: message.Get("id").Str, Model: message.Get("model").Str, Tokens: wire.TokensOf(message.Get("usage"))}
}

// origin reads a file that the host writes just after SubagentStart.
func origin(t *claudehooks.Turn, child *engine.Session) claudehooks.Origin {
	meta := claudehooks.ReadHead(childFile(t, child.ID, ".meta.json"))
	found := claudehooks.Origin{Parent: meta.Get("parentAgentId").Str, Call: meta.Get("toolUseId").Str}
	if found.Parent == "" && found.Call != "" {
		found.Parent = t.SessionID
	}
	return found
}
