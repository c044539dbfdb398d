package opencode

import (
	"context"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
)

// prompt is what the plugin adds to either version's payload.
type prompt struct {
	// Files are the attachments.
	Files []string `json:"files"`
	// First marks a session's first prompt since the plugin loaded. That is taken for a resume, of which no event tells.
	First bool `json:"first"`
}

// `opencode run --file` puts a text file into the prompt itself.
var inlinedFile = regexp.MustCompile(`(?m)^<file name="([^"\n]+)">$`)

func promptV2(ctx context.Context, call *hook.Call) ([]byte, error) {
	var payload struct {
		prompt
		SessionID string `json:"sessionID"`
		Prompt    part   `json:"prompt"`
	}
	if err := call.Decode(&payload); err != nil {
		return nil, err
	}
	for _, match := range inlinedFile.FindAllStringSubmatch(payload.Prompt.Text, -1) {
		payload.Files = append(payload.Files, match[1])
	}
	return payload.answer(ctx, call, call.Session(payload.SessionID), []part{{"text", payload.Prompt.Text}})
}

func promptV1(ctx context.Context, call *hook.Call) ([]byte, error) {
	var payload struct {
		prompt
		Output struct {
			Message messageInfo `json:"message"`
			Parts   []part      `json:"parts"`
		} `json:"output"`
	}
	if err := call.Decode(&payload); err != nil {
		return nil, err
	}
	session := call.Session(payload.Output.Message.SessionID)
	session.Identity.Agent = payload.Output.Message.Agent
	return payload.answer(ctx, call, session, payload.Output.Parts)
}

func (p prompt) answer(ctx context.Context, call *hook.Call, session *hook.Session, parts []part) ([]byte, error) {
	decision, err := p.decide(ctx, call, session, textOf(parts))
	if refusal := hook.Refusal(decision); err != nil || refusal.Block != "" {
		return call.Say(refusal, err)
	}
	var reply struct {
		// Redacted is for the stored message, since the request for a title goes through no hook.
		Redacted redacted `json:"redacted,omitempty"`
		// Model is that of a child's spawn. v1's task tool ignores it, so the child's message gets it instead.
		Model string `json:"model,omitempty"`
	}
	reply.Redacted = redacted{}
	for _, part := range parts {
		reply.Redacted.add(decision.Redactor, part.Text)
	}
	known, err := call.Engine.Session(ctx, session.Identity.Session)
	if known == nil {
		return nil, err
	}
	reply.Model = known.Model
	return json.Marshal(reply, jsontext.AllowInvalidUTF8(true))
}

func (p prompt) decide(ctx context.Context, call *hook.Call, session *hook.Session, text string) (engine.Decision, error) {
	if session.Watched(); p.First {
		if err := session.Resume(ctx); err != nil {
			return engine.Decision{}, err
		}
	}
	var attached jsontext.Value
	if len(p.Files) > 0 {
		attached, _ = json.Marshal(map[string][]string{"paths": p.Files}, jsontext.AllowInvalidUTF8(true)) // strings always marshal
	}
	event, err := session.PromptEvent(ctx, text, attached)
	if err != nil {
		return engine.Decision{}, err
	}
	return call.Engine.Decide(ctx, session.Event(event))
}

func stopV2(ctx context.Context, call *hook.Call) ([]byte, error) {
	var payload struct {
		SessionID string `json:"sessionID"`
		Text      string `json:"text"`
	}
	if err := call.Decode(&payload); err != nil {
		return nil, err
	}
	session := call.Session(payload.SessionID)
	refusal, err := session.Submit(ctx, engine.Event{Type: engine.Stop, Text: payload.Text})
	if refusal.Block != "" {
		session.Watched() // otherwise a message for the human would start another turn
	}
	return call.Say(refusal, err)
}
