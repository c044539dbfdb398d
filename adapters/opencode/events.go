package opencode

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/state"
)

// busEvent is an item of the host's event stream. v2 fills Data, and v1 Properties.
type busEvent struct {
	Data struct {
		record
		SessionID string    `json:"sessionID"`
		Error     hook.Text `json:"error"`
		Metadata  struct {
			SessionID string `json:"sessionID"`
		} `json:"metadata"`
		// The plugin adds the model to a step's end, from its start.
		Reply string `json:"assistantMessageID"`
		Model struct {
			ID string `json:"id"`
		} `json:"model"`
		Tokens tokens `json:"tokens"`
	} `json:"data"`
	Properties struct {
		SessionID string `json:"sessionID"`
		Info      struct {
			record
			Model  string `json:"modelID"`
			Tokens tokens `json:"tokens"`
		} `json:"info"`
		Error struct {
			Name string `json:"name"`
		} `json:"error"`
		Part toolPart `json:"part"`
	} `json:"properties"`
}

// tokens counts reasoning apart from the output, and the cache apart from the input.
type tokens struct {
	Input     float64 `json:"input"`
	Output    float64 `json:"output"`
	Reasoning float64 `json:"reasoning"`
	Cache     struct {
		Read  float64 `json:"read"`
		Write float64 `json:"write"`
	} `json:"cache"`
}

func (t tokens) count(ctx context.Context, session *hook.Session, id, model string) error {
	used := engine.Tokens{Input: int64(t.Input), Output: int64(t.Output + t.Reasoning), CacheRead: int64(t.Cache.Read), CacheWrite: int64(t.Cache.Write)}
	if used.Total() == 0 {
		return nil
	}
	return session.Count(ctx, hook.Reply{ID: id, Model: model, Tokens: used})
}

type toolPart struct {
	CallID string `json:"callID"`
	Tool   string `json:"tool"`
	State  struct {
		Status   string         `json:"status"`
		Input    jsontext.Value `json:"input"`
		Error    hook.Text      `json:"error"`
		Metadata struct {
			SessionID string `json:"sessionId"`
		} `json:"metadata"`
	} `json:"state"`
}

func (e *busEvent) session() string {
	return cmp.Or(e.Data.SessionID, e.Properties.SessionID, e.Properties.Info.ID)
}

type listener func(context.Context, *hook.Call, *busEvent) error

var listeners = map[string]listener{
	"session.created": created,
	"session.deleted": func(ctx context.Context, call *hook.Call, e *busEvent) error {
		return call.Session(e.session()).Send(ctx, engine.Event{Type: engine.SessionDeleted})
	},

	// v2
	"session.execution.succeeded":   stopped(state.Completed),
	"session.execution.failed":      stopped(state.Failed),
	"session.execution.interrupted": stopped(state.Cancelled),
	"session.step.ended": func(ctx context.Context, call *hook.Call, e *busEvent) error {
		return e.Data.Tokens.count(ctx, call.Session(e.session()), e.Data.Reply, e.Data.Model.ID)
	},
	"session.tool.progress": func(ctx context.Context, call *hook.Call, e *busEvent) error {
		return linked(ctx, call, e.session(), e.Data.ID, e.Data.Metadata.SessionID)
	},
	"session.tool.failed": func(ctx context.Context, call *hook.Call, e *busEvent) error {
		return call.Session(e.session()).Send(ctx, engine.Event{Type: engine.ToolResult, Call: e.Data.ID, Text: string(e.Data.Error), Error: true})
	},

	// v1
	"session.idle": idleV1,
	"message.updated": func(ctx context.Context, call *hook.Call, e *busEvent) error {
		message := e.Properties.Info
		return message.Tokens.count(ctx, call.Session(e.session()), message.ID, message.Model)
	},
	"session.error":        erred,
	"message.part.updated": partUpdated,
}

func event(ctx context.Context, call *hook.Call) ([]byte, error) {
	// Other events use the same field names for other things.
	listen, known := listeners[gjson.GetBytes(call.Payload, "type").Str]
	if !known {
		return nil, nil
	}
	var e busEvent
	if err := call.Decode(&e); err != nil || e.session() == "" {
		return nil, err
	}
	return nil, listen(ctx, call, &e)
}

func created(ctx context.Context, call *hook.Call, e *busEvent) error {
	made := cmp.Or(e.Properties.Info.record, e.Data.record)
	made.ID = e.session()
	// Events trail hooks, so the agent may have changed since.
	if known, err := call.Engine.Session(ctx, made.ID); err != nil {
		return err
	} else if known != nil && known.Agent != "" {
		made.Agent = ""
	}
	return made.announce(ctx, call, engine.Event{})
}

// stopped ends a subagent. A lead has only finished a turn.
func stopped(status state.Status) listener {
	return func(ctx context.Context, call *hook.Call, e *busEvent) error {
		known, err := call.Engine.Session(ctx, e.session())
		if known == nil {
			return err
		}
		next := engine.Event{Type: engine.SessionEnded, Status: string(status)}
		if known.Parent == "" {
			next = engine.Event{Type: engine.SessionIdle}
		}
		return call.Session(known.ID).Send(ctx, next)
	}
}

// idleV1 is all that tells of a stop, and it comes too late for a refusal. It also follows an error, which has ended the session.
func idleV1(ctx context.Context, call *hook.Call, e *busEvent) error {
	known, err := call.Engine.Session(ctx, e.session())
	if known != nil && known.Status == state.Running {
		err = call.Session(known.ID).Send(ctx, engine.Event{Type: engine.Stop, Synthetic: true})
	}
	return cmp.Or(err, stopped(state.Completed)(ctx, call, e))
}

func erred(ctx context.Context, call *hook.Call, e *busEvent) error {
	switch e.Properties.Error.Name {
	case "ContextOverflowError": // the host compacts and goes on
		return nil
	case "MessageAbortedError":
		return stopped(state.Cancelled)(ctx, call, e)
	}
	return stopped(state.Failed)(ctx, call, e)
}

func partUpdated(ctx context.Context, call *hook.Call, e *busEvent) error {
	part := e.Properties.Part
	if part.State.Status == "error" { // no hook fires for a call that fails
		return call.Session(e.session()).Send(ctx, engine.Event{
			Type: engine.ToolResult, Call: part.CallID, Tool: part.Tool, Args: part.State.Input, Text: string(part.State.Error), Error: true,
		})
	}
	if part.State.Status != "running" {
		return nil
	}
	return linked(ctx, call, e.session(), part.CallID, part.State.Metadata.SessionID)
}

// linked passes on the host's word of which call made which child. Any tool can report such
// metadata, so it counts only for a session that the host has given that parent.
func linked(ctx context.Context, call *hook.Call, parent, callID, child string) error {
	known, err := call.Engine.Session(ctx, child)
	if known == nil || known.Parent != parent {
		return err
	}
	session := call.Session(child)
	session.Identity.Parent = parent
	return session.Send(ctx, engine.Event{Type: engine.SessionCreated, Call: callID})
}
