// Package hook holds what the adapters for hosts' hooks have in common.
package hook

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/rules"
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
	// Remote says that the host runs on another machine, so no file that the payload names may be opened.
	Remote bool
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

// Session returns a handle on one of the host's sessions.
func (c *Call) Session(id string) *Session {
	return &Session{c, engine.Event{Session: id, Host: c.Dialect.Name, Workspace: c.Workspace, Policy: c.Policy}}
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
	event.Host, event.Workspace, event.Policy = who.Host, who.Workspace, who.Policy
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
	children, err := s.call.Engine.RunningChildren(ctx, s.Identity.Session)
	for _, child := range children {
		err = cmp.Or(err, s.call.End(ctx, child.ID, state.Cancelled))
	}
	return err
}

// Gate decides a tool call, and returns the host's reply.
func (s *Session) Gate(ctx context.Context, call engine.Event) ([]byte, error) {
	call.Type = engine.ToolCall
	if call.Tool == "" {
		return nil, fmt.Errorf("%w: the payload of %s names no tool", engine.ErrBadEvent, s.call.Name)
	}
	decision, err := s.call.Engine.Decide(ctx, s.Event(call))
	if err != nil || decision.Gate == nil {
		return nil, err
	}
	gate := decision.Gate
	return s.call.Dialect.Gate(s.call.Name, gate.Effect, fmt.Sprintf("%s (%s)", gate.Reason, engine.RuleName(gate.Rule, gate.Layer))), nil
}

// Hosts cut a hook's text, or move it to a file, at about 10,000 characters.
const room = 9500

// Exchange sends an event. It returns the notes and advice that are then due, as one text, and counts them as delivered.
func (s *Session) Exchange(ctx context.Context, event engine.Event) (string, error) {
	if err := s.Send(ctx, event); err != nil {
		return "", err
	}
	// Word of a call's end may trail that of its session's, which a request would reopen.
	if event.Type == engine.ToolResult || event.Type == engine.SessionIdle {
		if known, err := s.call.Engine.Session(ctx, s.Identity.Session); known == nil || known.Status != state.Running {
			return "", err
		}
	}
	request := s.Event(engine.Event{Type: engine.Request})
	due, err := s.call.Engine.Collect(ctx, request, engine.Channel{Room: room, SkipNotes: s.call.Proxied})
	if err != nil {
		return "", err
	}
	if due.Notes != nil || due.Advice != nil {
		s.call.Engine.Count(engine.Applied{Session: request.Session, Agent: due.Agent, Host: request.Host, Notes: due.Notes, Advice: due.Advice})
	}
	return strings.Join(Texts(due.Notes, due.Advice), "\n\n"), nil
}

// HandlesCompaction reports whether hooks are to see to compaction, which the proxy does when there is one.
func (s *Session) HandlesCompaction(ctx context.Context) (bool, error) {
	edited, err := s.call.Engine.Edited(ctx, s.Identity.Session)
	return !edited && err == nil, err
}

// Restate reports a compaction whose summary cannot be read: the next Exchange gives the notes and all the lines.
func (s *Session) Restate(ctx context.Context) error {
	if err := s.Send(ctx, engine.Event{Type: engine.Compacted}); err != nil {
		return err
	}
	return s.call.Engine.Retell(ctx, s.Identity.Session)
}

// Texts returns what the items say.
func Texts(lists ...[]rules.Text) (texts []string) {
	for _, list := range lists {
		for _, item := range list {
			texts = append(texts, item.Text)
		}
	}
	return texts
}

// KeepText words the compaction lines for a summarizer. Without lines it is "".
func KeepText(lines []rules.Text) string {
	if len(lines) == 0 {
		return ""
	}
	return "The summary must preserve these points:\n- " + strings.Join(Texts(lines), "\n- ")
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
