package opencode

import (
	"cmp"
	"context"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/state"
)

// record is a session as either version stores it. A fork has no ParentID.
type record struct {
	ID        string `json:"id"`
	ParentID  string `json:"parentID"`
	Agent     string `json:"agent"`
	Directory string `json:"directory"`
	Location  struct {
		Directory string `json:"directory"`
	} `json:"location"`
}

func (r record) announce(ctx context.Context, call *hook.Call, event engine.Event) error {
	session := call.Session(r.ID)
	session.Identity.Parent, session.Identity.Agent = r.ParentID, r.Agent
	session.Identity.Workspace = cmp.Or(r.Location.Directory, r.Directory, call.Workspace)
	event.Type = engine.SessionCreated
	return session.Send(ctx, event)
}

func lookedUp(ctx context.Context, call *hook.Call) ([]byte, error) {
	var found record
	if err := call.Decode(&found); err != nil {
		return nil, err
	}
	return nil, found.announce(ctx, call, engine.Event{})
}

// hydrate takes in the sessions from before the plugin loaded. They count as ended until they speak.
func hydrate(ctx context.Context, call *hook.Call) ([]byte, error) {
	if jsontext.Value(call.Payload).Kind() == '[' { // v1 gives the bare list
		call.Payload = []byte(`{"data":` + string(call.Payload) + `}`)
	}
	var page struct {
		Data []record `json:"data"`
	}
	if err := call.Decode(&page); err != nil {
		return nil, err
	}
	for _, listed := range page.Data {
		known, err := call.Engine.Session(ctx, listed.ID)
		// Being listed is not being used, so it must not put off a tree's expiry.
		if err == nil && (known == nil || known.Agent == "") {
			err = listed.announce(ctx, call, engine.Event{Status: string(state.Completed)})
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// `opencode run --file` puts a text file into the prompt itself.
var inlinedFile = regexp.MustCompile(`(?m)^<file name="([^"\n]+)">$`)

func promptV2(ctx context.Context, call *hook.Call) ([]byte, error) {
	var payload struct {
		SessionID string `json:"sessionID"`
		Prompt    struct {
			Text string `json:"text"`
		} `json:"prompt"`
		Files []string `json:"files"`
		First bool     `json:"first"`
	}
	if err := call.Decode(&payload); err != nil {
		return nil, err
	}
	for _, match := range inlinedFile.FindAllStringSubmatch(payload.Prompt.Text, -1) {
		payload.Files = append(payload.Files, match[1])
	}
	return call.Say(prompted(ctx, call.Session(payload.SessionID), payload.Prompt.Text, payload.Files, payload.First))
}

func promptV1(ctx context.Context, call *hook.Call) ([]byte, error) {
	var payload struct {
		Output struct {
			Message messageInfo `json:"message"`
			Parts   []part      `json:"parts"`
		} `json:"output"`
		Files []string `json:"files"`
		First bool     `json:"first"`
	}
	if err := call.Decode(&payload); err != nil {
		return nil, err
	}
	session := call.Session(payload.Output.Message.SessionID)
	session.Identity.Agent = payload.Output.Message.Agent
	return call.Say(prompted(ctx, session, textOf(payload.Output.Parts), payload.Files, payload.First))
}

// prompted takes a session's first prompt since the plugin loaded for a resume, of which no event tells.
func prompted(ctx context.Context, session *hook.Session, text string, files []string, first bool) (dialect.Reply, error) {
	session.Watched()
	if first {
		if err := session.Resume(ctx); err != nil {
			return dialect.Reply{}, err
		}
	}
	var attached jsontext.Value
	if len(files) > 0 {
		attached, _ = json.Marshal(map[string][]string{"paths": files}, jsontext.AllowInvalidUTF8(true)) // strings always marshal
	}
	event, err := session.PromptEvent(ctx, text, attached)
	if err != nil {
		return dialect.Reply{}, err
	}
	return session.Submit(ctx, event)
}
