package opencode

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/redact"
)

type toolHookV2 struct {
	SessionID string         `json:"sessionID"`
	Agent     string         `json:"agent"`
	ID        string         `json:"id"`
	Tool      string         `json:"tool"`
	Input     jsontext.Value `json:"input"`
	Status    string         `json:"status"`
	Error     hook.Text      `json:"error"`
	Result    struct {
		Content content `json:"content"`
	} `json:"result"`
}

type toolHookV1 struct {
	Input struct {
		SessionID string         `json:"sessionID"`
		CallID    string         `json:"callID"`
		Tool      string         `json:"tool"`
		Args      jsontext.Value `json:"args"`
	} `json:"input"`
	Output struct {
		Args    jsontext.Value `json:"args"`
		Output  hook.Text      `json:"output"`
		Content content        `json:"content"` // from an MCP tool
	} `json:"output"`
}

// content is a string or a list of parts, as text.
type content string

func (c *content) UnmarshalJSON(value []byte) error {
	if jsontext.Value(value).Kind() != '[' {
		return (*hook.Text)(c).UnmarshalJSON(value)
	}
	var parts []part
	err := json.Unmarshal(value, &parts, jsontext.AllowInvalidUTF8(true))
	*c = content(textOf(parts))
	return err
}

// readToolHook reads either version's payload. Only v2's names the session at the top.
func readToolHook(call *hook.Call) (*hook.Session, engine.Event, error) {
	var v2 toolHookV2
	if err := call.Decode(&v2); err != nil {
		return nil, engine.Event{}, err
	}
	if v2.SessionID != "" {
		session := call.Session(v2.SessionID)
		session.Identity.Agent = v2.Agent
		return session, engine.Event{
			Call: v2.ID, Tool: v2.Tool, Args: v2.Input, Text: cmp.Or(string(v2.Result.Content), string(v2.Error)), Error: v2.Status == "error",
		}, nil
	}
	var v1 toolHookV1
	err := call.Decode(&v1)
	event := engine.Event{
		Call: v1.Input.CallID, Tool: v1.Input.Tool, Args: v1.Input.Args, Text: cmp.Or(string(v1.Output.Output), string(v1.Output.Content)),
	}
	if v1.Output.Args != nil { // before the call, where v1 gives a plugin no way to ask
		event.Args, event.CannotAsk = v1.Output.Args, true
	}
	return call.Session(v1.Input.SessionID), event, err
}

func beforeTool(ctx context.Context, call *hook.Call) ([]byte, error) {
	session, event, err := readToolHook(call)
	if err != nil {
		return nil, err
	}
	return session.Gate(ctx, event)
}

func afterTool(ctx context.Context, call *hook.Call) ([]byte, error) {
	session, event, err := readToolHook(call)
	if err != nil {
		return nil, err
	}
	event.Type = engine.ToolResult
	session.Watched()
	decision, err := call.Engine.Decide(ctx, session.Event(event))
	if err != nil || decision.Redactor == nil {
		return nil, err
	}
	// A script reads another part of the result than the model does, so every string of it is redacted.
	clean := redacted{}
	for _, part := range gjson.GetManyBytes(call.Payload, "result", "error", "output") {
		redact.EachString(part.Raw, func(_, text string, _, _ int) { clean.add(decision.Redactor, text) })
	}
	if len(clean) == 0 {
		return nil, nil
	}
	return json.Marshal(map[string]redacted{"redacted": clean}, jsontext.AllowInvalidUTF8(true))
}

// redacted has what the plugin is to put in place of each text that holds a secret.
type redacted map[string]string

func (r redacted) add(redactor *redact.Redactor, text string) {
	if clean := redactor.Quoted(gjson.AppendJSONString(nil, text)); clean != nil {
		r[text] = gjson.ParseBytes(clean).Str
	}
}
