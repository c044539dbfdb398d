package opencode

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json/jsontext"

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
