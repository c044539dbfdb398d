// Package copilot translates the hooks of GitHub Copilot CLI.
package copilot

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/state"
)

// Marker comes before a child's id at the end of its prompt, for the proxy: Copilot's requests name no session.
const Marker = "tmpolicy session: "

type payload struct {
	// In a subagent's start and stop, SessionID may be an id seen nowhere else.
	SessionID     string `json:"sessionId"`
	AgentID       string `json:"agentId"`
	AgentType     string `json:"agentType"`
	ParentAgentID string `json:"parentAgentId"`
	Cwd           string `json:"cwd"`

	// StateDir holds a folder for each lead. The hook client adds it.
	StateDir string `json:"stateDir"`

	Source     hook.Text `json:"source"`
	Prompt     hook.Text `json:"prompt"`
	ToolName   string    `json:"toolName"`
	ToolArgs   hook.Text `json:"toolArgs"`
	ToolResult struct {
		Type hook.Text `json:"resultType"`
		Text hook.Text `json:"textResultForLlm"`
	} `json:"toolResult"`
	Error    hook.Text `json:"error"`
	Response hook.Text `json:"response"`
	Message  hook.Text `json:"message"`
}

type turn struct {
	payload
	call    *hook.Call
	session *hook.Session
}

var hooks = map[string]func(context.Context, *turn) ([]byte, error){
	// Text for these two waits for the prompt. A resume drops the first one's from the history,
	// and the second one's becomes part of the child's prompt, which then matches no brief.
	"sessionStart":  start,
	"subagentStart": report(engine.SessionCreated),

	"notification":        notification,
	"userPromptSubmitted": prompt,
	"preToolUse":          func(ctx context.Context, t *turn) ([]byte, error) { return t.session.Gate(ctx, t.toolEvent()) },
	"postToolUse":         result,
	"postToolUseFailure":  result,
	"preCompact":          compact,
	"agentStop":           agentStop,
	"subagentStop":        stop,
	"sessionEnd":          end,
}

func handle(ctx context.Context, call *hook.Call) ([]byte, error) {
	action, known := hooks[call.Name]
	if !known {
		return nil, nil
	}
	t := &turn{call: call}
	if err := call.Decode(&t.payload); err != nil {
		return nil, err
	}
	call.Workspace = cmp.Or(t.Cwd, call.Workspace)
	t.session = call.Session(cmp.Or(t.AgentID, t.SessionID))
	t.session.Identity.Agent, t.session.Identity.Parent = t.AgentType, t.ParentAgentID
	if t.AgentID == "" && call.Name != "subagentStop" && call.Name != "sessionEnd" {
		if err := t.session.AnnounceLead(ctx); err != nil {
			return nil, err
		}
	}
	if slices.Contains([]string{"sessionStart", "userPromptSubmitted", "preToolUse"}, call.Name) {
		t.session.Watched()
	}
	if err := countReplies(ctx, t); err != nil {
		return nil, err
	}
	return action(ctx, t)
}

// toolEvent has no call id: the engine pairs a result with its call by tool and arguments.
func (t *turn) toolEvent() engine.Event {
	// The arguments are an object, an object in a string, or a patch's bare text.
	args := jsontext.Value(t.ToolArgs)
	if args.Kind() != '{' || !args.IsValid(jsontext.AllowInvalidUTF8(true)) {
		args, _ = jsontext.AppendQuote(nil, t.ToolArgs) // it only objects to bad UTF-8, which it replaces
	}
	return engine.Event{Tool: t.ToolName, Args: args}
}

func report(what engine.Type) func(context.Context, *turn) ([]byte, error) {
	return func(ctx context.Context, t *turn) ([]byte, error) {
		return nil, t.session.Send(ctx, engine.Event{Type: what})
	}
}

func start(ctx context.Context, t *turn) ([]byte, error) {
	if t.Source == "resume" {
		if err := t.session.Resume(ctx); err != nil {
			return nil, err
		}
	}
	return report(engine.SessionCreated)(ctx, t)
}

var failureNotice = regexp.MustCompile(`(?s)^Agent "(.*)" \(.*\) has failed`)

// notification is all that tells of a background child that fails, and it gives only the child's name.
// It never answers with text, which would start a turn.
func notification(ctx context.Context, t *turn) ([]byte, error) {
	match := failureNotice.FindStringSubmatch(string(t.Message))
	if match == nil {
		return nil, nil
	}
	children, err := t.session.RunningChildren(ctx)
	if i := slices.IndexFunc(children, func(child hook.Child) bool { return child.Spawn != nil && child.Spawn.Name == match[1] }); i >= 0 {
		err = t.call.End(ctx, children[i].ID, state.Failed)
	}
	return nil, err
}

func prompt(ctx context.Context, t *turn) ([]byte, error) {
	reply, err := t.session.Prompt(ctx, string(t.Prompt))
	if t.call.Proxied && t.AgentID != "" {
		reply.Text = strings.TrimSpace(reply.Text + "\n\n" + Marker + t.AgentID)
	}
	return t.call.Say(reply, err)
}

func result(ctx context.Context, t *turn) ([]byte, error) {
	event := t.toolEvent()
	event.Type, event.Text = engine.ToolResult, string(cmp.Or(t.ToolResult.Text, t.Error))
	event.Error = t.call.Name == "postToolUseFailure" || cmp.Or(t.ToolResult.Type, "success") != "success"
	reply, err := t.session.Exchange(ctx, event)
	if reply.Result != "" {
		replacement := t.ToolResult
		replacement.Type, replacement.Text = cmp.Or(replacement.Type, "success"), hook.Text(reply.Result)
		text, _ := json.Marshal(replacement, jsontext.AllowInvalidUTF8(true)) // strings always marshal
		reply.Result = string(text)
	}
	return t.call.Say(reply, err)
}

// agentStop fires in a child too, whose stop is then the one of subagentStop.
func agentStop(ctx context.Context, t *turn) ([]byte, error) {
	known, err := t.call.Engine.Session(ctx, t.session.Identity.Session)
	if known == nil || known.Parent != "" {
		return nil, cmp.Or(err, t.session.Send(ctx, engine.Event{Type: engine.SessionIdle}))
	}
	return t.call.Say(t.session.Stop(ctx, "", engine.SessionIdle))
}

// stop must not end the lead, whose id is all that a malformed stop carries.
func stop(ctx context.Context, t *turn) ([]byte, error) {
	if t.AgentID == "" {
		return nil, nil
	}
	return t.call.Say(t.session.Stop(ctx, string(t.Response), engine.SessionEnded))
}

// compact restates the lines: the host ignores this hook's output, and fires none afterwards.
func compact(ctx context.Context, t *turn) ([]byte, error) {
	if handles, err := t.session.HandlesCompaction(ctx); !handles {
		return nil, err
	}
	return nil, t.session.Restate(ctx)
}
