// Package claudecode translates Claude Code's hooks.
package claudecode

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/state"
)

// Payload is what the hooks are given.
type Payload struct {
	// SessionID is always the root's. Only a subagent has an AgentID.
	SessionID string `json:"session_id"`
	AgentID   string `json:"agent_id"`
	AgentType string `json:"agent_type"`
	Cwd       string `json:"cwd"`

	Transcript   hook.Text      `json:"transcript_path"`
	Source       hook.Text      `json:"source"`
	Prompt       hook.Text      `json:"prompt"`
	ToolName     string         `json:"tool_name"`
	ToolInput    jsontext.Value `json:"tool_input"`
	ToolUseID    string         `json:"tool_use_id"`
	ToolResponse hook.Text      `json:"tool_response"`
	Error        hook.Text      `json:"error"`
	Trigger      hook.Text      `json:"trigger"`
	Summary      hook.Text      `json:"compact_summary"`
}

// Turn is one hook, decoded.
type Turn struct {
	Payload
	Call    *hook.Call
	Session *hook.Session
}

// Hooks holds what to do for each hook, by name. Hosts that copy this protocol start from a copy.
type Hooks map[string]Action

// Action answers one hook. Nil is no opinion.
type Action func(context.Context, *Turn) ([]byte, error)

// Shared returns the hooks that mean the same on every host that speaks this protocol.
func Shared() Hooks {
	return Hooks{
		"SessionStart":     start,
		"SubagentStart":    start,
		"UserPromptSubmit": prompt,
		"PreToolUse":       func(ctx context.Context, t *Turn) ([]byte, error) { return t.Session.Gate(ctx, t.toolEvent()) },
		"PostToolUse":      result,
		"Stop":             tell(engine.SessionIdle),
		"SubagentStop":     stop,
		"SessionEnd":       tell(engine.SessionEnded),
	}
}

var hooks = func() Hooks {
	hooks := Shared()
	hooks["PreToolUse"] = Traced(origin, hooks["PreToolUse"])
	hooks["SubagentStop"] = Traced(origin, stop)
	hooks["PostToolUseFailure"] = result
	hooks["PostToolBatch"] = batch
	hooks["PreSkillShellCommand"] = Traced(origin, GateWithoutAsking)
	hooks["StopFailure"] = failure
	hooks["Interrupt"] = tell(engine.SessionIdle) // no other hook tells of the calls and children that it ends
	hooks["PreCompact"] = beforeCompaction
	hooks["PostCompact"] = afterCompaction
	return hooks
}()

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

// then sends an event, and answers with whatever text is due.
func (t *Turn) then(ctx context.Context, event engine.Event) ([]byte, error) {
	text, err := t.Session.Exchange(ctx, event)
	if text == "" {
		return nil, err
	}
	type output struct {
		Hook string `json:"hookEventName"`
		Text string `json:"additionalContext"`
	}
	return json.Marshal(map[string]output{"hookSpecificOutput": {t.Call.Name, text}})
}

func tell(what engine.Type) Action {
	return func(ctx context.Context, t *Turn) ([]byte, error) {
		return nil, t.Session.Send(ctx, engine.Event{Type: what})
	}
}

func start(ctx context.Context, t *Turn) ([]byte, error) {
	switch {
	case t.Source == "compact":
		if handles, err := t.Session.HandlesCompaction(ctx); err != nil {
			return nil, err
		} else if handles {
			if err := t.Call.Engine.Retell(ctx, t.Session.Identity.Session); err != nil {
				return nil, err
			}
		}
	case t.AgentID == "":
		// A session may be resumed as another agent, or as none.
		t.Session.Identity.Agent = cmp.Or(t.AgentType, dialect.Lead)
		if t.Source == "resume" {
			if err := t.Session.Resume(ctx); err != nil {
				return nil, err
			}
		}
	}
	return t.then(ctx, engine.Event{Type: engine.SessionCreated})
}

// stop must not end the lead, whose id is all that a malformed stop carries.
func stop(ctx context.Context, t *Turn) ([]byte, error) {
	if t.AgentID == "" {
		return nil, nil
	}
	return nil, t.Session.Send(ctx, engine.Event{Type: engine.SessionEnded})
}

// failure takes the place of Stop, or of SubagentStop, when the model's API fails.
func failure(ctx context.Context, t *Turn) ([]byte, error) {
	if t.AgentID == "" {
		return tell(engine.SessionIdle)(ctx, t)
	}
	return nil, t.Call.End(ctx, t.AgentID, state.Failed)
}

// A background child that is stopped gets no hook of its own, only this.
var notification = regexp.MustCompile(`(?s)^\s*<task-notification>\s*<task-id>([^<]+)</task-id>.*?<status>(\w+)</status>`)

var endings = map[string]state.Status{
	"completed": state.Completed, "failed": state.Failed, "killed": state.Cancelled, "stopped": state.Cancelled,
}

func prompt(ctx context.Context, t *Turn) ([]byte, error) {
	if match := notification.FindStringSubmatch(string(t.Prompt)); match != nil && endings[match[2]] != "" {
		if err := t.Call.End(ctx, match[1], endings[match[2]]); err != nil {
			return nil, err
		}
	}
	return t.then(ctx, engine.Event{Type: engine.Prompt, Text: string(t.Prompt)})
}

func result(ctx context.Context, t *Turn) ([]byte, error) {
	event := t.toolEvent()
	event.Type, event.Text = engine.ToolResult, string(cmp.Or(t.ToolResponse, t.Error))
	event.Error = t.Call.Name == "PostToolUseFailure"
	return t.then(ctx, event)
}

// batch follows every round of calls, those that the host refused without a word included.
func batch(ctx context.Context, t *Turn) ([]byte, error) {
	return t.then(ctx, engine.Event{Type: engine.SessionIdle})
}
