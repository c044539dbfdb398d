// Package hook holds what the adapters for hosts' hooks have in common.
package hook

import (
	"cmp"
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/state"
)

// Call is one run of a host's hook.
type Call struct {
	Engine  *engine.Engine
	Dialect dialect.Dialect
	// Name is the hook's, as the host spells it.
	Name    string
	Payload []byte
	// Workspace and Policy are what the client resolved.
	Workspace, Policy string
	// Proxied says that the host's requests go through the proxy.
	Proxied bool
	// Client is the host's machine. If that is Remote, no file that the payload names may be opened.
	engine.Client
	// Ignored is a policy folder that the client passed over as another user's, or "".
	Ignored string

	// watched is the session whose human sees a message in the reply, or "". notices are the adapter's own messages.
	watched string
	notices []string
}

// Handler translates a hook into events, and their decisions into the host's reply. Nil is no opinion.
type Handler func(context.Context, *Call) ([]byte, error)

// Decode reads the payload. Unknown fields are ignored.
func (c *Call) Decode(into any) error {
	if jsontext.Value(c.Payload).Kind() != '{' {
		return fmt.Errorf("%w: the payload of %s is not a JSON object", engine.ErrBadEvent, c.Name)
	}
	if err := json.Unmarshal(c.Payload, into, jsontext.AllowInvalidUTF8(true)); err != nil {
		return fmt.Errorf("%w: the payload of %s: %w", engine.ErrBadEvent, c.Name, err)
	}
	return nil
}

// Encode words a reply to this hook.
func (c *Call) Encode(reply dialect.Reply) []byte {
	return c.Dialect.Encode(c.Name, reply)
}

// Session returns a handle on one of the host's sessions.
func (c *Call) Session(id string) *Session {
	return &Session{c, engine.Event{Session: id, Host: c.Dialect.Name, Workspace: c.Workspace, Policy: c.Policy, Client: c.Client}}
}

// End reports the end of a session that the hook is not about.
func (c *Call) End(ctx context.Context, id string, status state.Status) error {
	return c.Session(id).Send(ctx, engine.Event{Type: engine.SessionEnded, Status: string(status)})
}

// Session sends events about one session.
type Session struct {
	call *Call
	// Identity holds the fields that all of them share.
	Identity engine.Event
}

// Event returns an event with the session's identity filled in.
func (s *Session) Event(event engine.Event) engine.Event {
	who := s.Identity
	event.Session, event.Agent, event.Parent, event.Root = who.Session, who.Agent, who.Parent, who.Root
	event.Host, event.Workspace, event.Policy, event.Client = who.Host, who.Workspace, who.Policy, who.Client
	return event
}

// Send sends an event whose decision has nothing for the host.
func (s *Session) Send(ctx context.Context, event engine.Event) error {
	_, err := s.call.Engine.Decide(ctx, s.Event(event))
	return err
}

// AnnounceLead introduces a session that has no parent, unless the graph has its name already.
func (s *Session) AnnounceLead(ctx context.Context) error {
	known, err := s.call.Engine.Session(ctx, s.Identity.Session)
	if err != nil || known != nil && known.Agent != "" {
		return err
	}
	if s.Identity.Agent == "" {
		s.Identity.Agent = dialect.Lead
	}
	return s.Send(ctx, engine.Event{Type: engine.SessionCreated})
}

// Resume reports that a new process of the host has taken the session up. If the last one was
// killed, nothing has said that its children are gone.
func (s *Session) Resume(ctx context.Context) error {
	children, err := s.RunningChildren(ctx)
	for _, child := range children {
		err = cmp.Or(err, s.call.End(ctx, child.ID, state.Cancelled))
	}
	return cmp.Or(err, s.noticeLostProxy(ctx))
}

// Gate decides a tool call, and returns the host's reply. A call that does several things is given
// as an event for each. The strictest answer counts, and those after a denial are not sent.
func (s *Session) Gate(ctx context.Context, calls ...engine.Event) ([]byte, error) {
	var gate *engine.Gate
	var reply dialect.Reply
	for i, call := range calls {
		if call.Type = engine.ToolCall; call.Tool == "" {
			return nil, fmt.Errorf("%w: the payload of %s names no tool", engine.ErrBadEvent, s.call.Name)
		}
		decision, err := s.call.Engine.Decide(ctx, s.Event(call))
		if err != nil {
			return nil, err
		}
		if i == 0 { // the adapter has made any others up
			reply.Args = string(decision.Args)
		}
		if gate = cmp.Or(decision.Gate, gate); gate != nil && gate.Effect == engine.Deny {
			break
		}
	}
	if gate != nil {
		reply.Effect, reply.Reason = gate.Effect, credited(gate.Reason, gate.Rule, gate.Layer)
	}
	return s.call.Say(reply, nil)
}

// Text is a JSON value read as text: a string's content, or the JSON of anything else.
type Text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(value []byte) error {
	switch jsontext.Value(value).Kind() {
	case 'n':
	case '"':
		text, _ := jsontext.AppendUnquote(nil, value) // it only objects to bad UTF-8, which it replaces
		*t = Text(text)
	default:
		*t = Text(value)
	}
	return nil
}
