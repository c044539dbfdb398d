// Package claudehooks is the hook protocol that Claude Code began and Codex follows.
package claudehooks

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
)

// Layout is where the protocol wants the parts of a reply.
var Layout = dialect.Layout{
	Hook: "hookSpecificOutput.hookEventName", Effect: "hookSpecificOutput.permissionDecision", Text: "hookSpecificOutput.additionalContext",
	DenyReason: "hookSpecificOutput.permissionDecisionReason", AskReason: "hookSpecificOutput.permissionDecisionReason",
	Block: "decision", BlockReason: "reason", Tell: "systemMessage",
	Args: "hookSpecificOutput.updatedInput",
}

// watchedHooks are those whose message the hosts show.
var watchedHooks = []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"}

// Payload is what the hooks are given.
type Payload struct {
	// SessionID is always the root's. Only a subagent has an AgentID.
	SessionID string `json:"session_id"`
	AgentID   string `json:"agent_id"`
	AgentType string `json:"agent_type"`
	Cwd       string `json:"cwd"`

	Transcript      hook.Text      `json:"transcript_path"`
	ChildTranscript hook.Text      `json:"agent_transcript_path"`
	Source          hook.Text      `json:"source"`
	Reason          hook.Text      `json:"reason"`
	Prompt          hook.Text      `json:"prompt"`
	ToolName        string         `json:"tool_name"`
	ToolInput       jsontext.Value `json:"tool_input"`
	ToolUseID       string         `json:"tool_use_id"`
	ToolResponse    hook.Text      `json:"tool_response"`
	Error           hook.Text      `json:"error"`
	Trigger         hook.Text      `json:"trigger"`
	LastMessage     hook.Text      `json:"last_assistant_message"`
	Summary         hook.Text      `json:"compact_summary"`
}

// Turn is one hook, decoded.
type Turn struct {
	Payload
	Call    *hook.Call
	Session *hook.Session
}

// Hooks holds what to do for each hook, by name.
type Hooks map[string]Action

// Action answers one hook. Nil is no opinion.
type Action func(context.Context, *Turn) ([]byte, error)

// Shared returns the hooks that mean the same on every host that speaks this protocol.
func Shared() Hooks {
	return Hooks{
		"SessionStart":     start,
		"SubagentStart":    start,
		"UserPromptSubmit": Prompt,
		"PreToolUse":       func(ctx context.Context, t *Turn) ([]byte, error) { return t.Session.Gate(ctx, t.toolEvent()) },
		"Stop": func(ctx context.Context, t *Turn) ([]byte, error) {
			return t.Call.Say(t.Session.Stop(ctx, string(t.LastMessage), engine.SessionIdle))
		},
		"SubagentStop": SubagentStop,
		"SessionEnd":   Report(engine.SessionEnded),
	}
}

// Counting has each hook first report the replies that the host has added to its record of the session.
func (h Hooks) Counting(record func(*Turn) string, read func(*Turn, gjson.Result) *hook.Reply) Hooks {
	for name, handle := range h {
		h[name] = func(ctx context.Context, t *Turn) ([]byte, error) {
			if err := t.Session.CountReplies(ctx, record(t), func(row gjson.Result) *hook.Reply { return read(t, row) }); err != nil {
				return nil, err
			}
			return handle(ctx, t)
		}
	}
	return h
}

// Names lists the hooks to install.
func (h Hooks) Names() []string {
	return slices.Sorted(maps.Keys(h))
}

// Handle is a hook.Handler.
func (h Hooks) Handle(ctx context.Context, call *hook.Call) ([]byte, error) {
	handle, known := h[call.Name]
	if !known {
		return nil, nil
	}
	turn := &Turn{Call: call}
	if err := call.Decode(&turn.Payload); err != nil {
		return nil, err
	}
	if call.Remote {
		turn.Transcript = ""
	}
	call.Workspace = cmp.Or(turn.Cwd, call.Workspace)
	lead := call.Session(turn.SessionID)
	if turn.Session = lead; turn.AgentID != "" {
		// The host never says whose child this is.
		turn.Session = call.Session(turn.AgentID)
		turn.Session.Identity.Root = turn.SessionID
	}
	turn.Session.Identity.Agent = turn.AgentType
	if call.Name != "SubagentStop" && call.Name != "SessionEnd" {
		if err := lead.AnnounceLead(ctx); err != nil {
			return nil, err
		}
	}
	if slices.Contains(watchedHooks, call.Name) {
		turn.Session.Watched()
	}
	return handle(ctx, turn)
}

// GateWithoutAsking is for a hook whose host would not put a question to the user.
func GateWithoutAsking(ctx context.Context, t *Turn) ([]byte, error) {
	call := t.toolEvent()
	call.CannotAsk = true
	return t.Session.Gate(ctx, call)
}

// toolEvent returns the fields that a call and its result share.
func (t *Turn) toolEvent() engine.Event {
	return engine.Event{Call: t.ToolUseID, Tool: t.ToolName, Args: t.ToolInput}
}

// Report returns an action that sends an event, and answers nothing.
func Report(what engine.Type) Action {
	return func(ctx context.Context, t *Turn) ([]byte, error) {
		return nil, t.Session.Send(ctx, engine.Event{Type: what})
	}
}

// Result reports the end of a call, whether it worked or failed.
func Result(ctx context.Context, t *Turn) (dialect.Reply, error) {
	event := t.toolEvent()
	event.Type, event.Text = engine.ToolResult, string(cmp.Or(t.ToolResponse, t.Error))
	event.Error = t.Call.Name == "PostToolUseFailure"
	return t.Session.Exchange(ctx, event)
}

func start(ctx context.Context, t *Turn) ([]byte, error) {
	created := engine.Event{Type: engine.SessionCreated}
	if t.Source == "compact" {
		return t.Call.Say(t.Session.ExchangeAnew(ctx, created))
	}
	if t.AgentID == "" {
		// A session may be resumed as another agent, or as none.
		t.Session.Identity.Agent = cmp.Or(t.AgentType, dialect.Lead)
		if t.Source == "resume" {
			if err := t.Session.Resume(ctx); err != nil {
				return nil, err
			}
		}
	}
	return t.Call.Say(t.Session.Exchange(ctx, created))
}

// Prompt reports a prompt, and the request that carries it.
func Prompt(ctx context.Context, t *Turn) ([]byte, error) {
	return t.Call.Say(t.Session.Prompt(ctx, string(t.Prompt)))
}

// SubagentStop ends a child. It must not end the lead, whose id is all that a malformed stop carries.
func SubagentStop(ctx context.Context, t *Turn) ([]byte, error) {
	if t.AgentID == "" {
		return nil, nil
	}
	return t.Call.Say(t.Session.Stop(ctx, string(t.LastMessage), engine.SessionEnded))
}
