package engine

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/delegation"
	"github.com/tmpolicy/tmpolicy/internal/base/signals"
	"github.com/tmpolicy/tmpolicy/schemas"
	"github.com/tmpolicy/tmpolicy/state"
)

// Limits on an event as JSON. A 10 MB tool result is real, and may double when escaped.
const (
	MaxEventBytes = 64 << 20
	MaxNesting    = 256
	maxTools      = 10_000 // as in the schema
)

// ErrBadEvent is the cause of every error that is the event's own fault. Such an event changes nothing.
var ErrBadEvent = errors.New("bad event")

// Type says what happened.
type Type string

// The types of event.
const (
	SessionCreated Type = "session.created"
	SessionIdle    Type = "session.idle"
	SessionEnded   Type = "session.ended"
	SessionDeleted Type = "session.deleted"
	Prompt         Type = "prompt"
	Request        Type = "request"
	Compaction     Type = "compaction"
	Compacted      Type = "compacted"
	ToolCall       Type = "tool.call"
	ToolResult     Type = "tool.result"
	Stop           Type = "stop"
	Usage          Type = "usage"
)

// Event is something that happened in a session. schemas/event.schema.json describes its fields.
type Event struct {
	Type      Type   `json:"type,omitzero"`
	Session   string `json:"session,omitzero"`
	Agent     string `json:"agent,omitzero"`
	Parent    string `json:"parent,omitzero"`
	Root      string `json:"root,omitzero"`
	Host      string `json:"host,omitzero"`
	Workspace string `json:"workspace,omitzero"`
	Policy    string `json:"policy,omitzero"`

	Status    string         `json:"status,omitzero"`
	Text      string         `json:"text,omitzero"`
	Tools     []string       `json:"tools,omitzero"`
	Call      string         `json:"call,omitzero"`
	Tool      string         `json:"tool,omitzero"`
	Args      jsontext.Value `json:"args,omitzero"`
	Error     Failure        `json:"error,omitzero"`
	CannotAsk bool           `json:"cannot_ask,omitzero"`
	Synthetic bool           `json:"synthetic,omitzero"`
	Model     string         `json:"model,omitzero"`
	Tokens

	// Client is the machine that the agent runs on. The zero value is this one.
	Client Client `json:"-"`

	// Extra is an object of any other fields, which reach the rules as they are.
	Extra jsontext.Value `json:",embed"`

	// original is the digest that a call had before the engine rewrote it, or "".
	original string
}

// Tokens is what a reply took: its Input, Output, CacheRead and CacheWrite. Input leaves out the last two.
type Tokens = state.Tokens

// Signals is who is working, and where: the User, Machine, OS and Home, and the checkout's Git.Branch and Git.Remote.
type Signals = signals.Signals

// Client says where the paths in an event are.
type Client struct {
	// Home is the user's home folder, if that is not this process's.
	Home string
	// Remote says that the client has another disk, so that links and globs cannot be followed.
	Remote bool
	// Signals replace those that the engine would read from this machine. A Remote client has no others.
	Signals *Signals
	// InProject says that the event's Policy came with a project, so that it rewrites calls only if the user trusts it.
	InProject bool
}

// Failure says whether a call failed. In JSON it is a boolean, or the error's text.
type Failure bool

// UnmarshalJSON implements json.Unmarshaler.
func (f *Failure) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		*f = len(text) > len(`""`)
		return nil
	}
	return json.Unmarshal(text, (*bool)(f))
}

// Hosts cut text at any byte or UTF-16 unit, and that must not cost a decision.
var lenient = jsontext.AllowInvalidUTF8(true)

// normalize makes the names valid UTF-8, so that the graph, the rules and the journal all spell them alike.
func (ev *Event) normalize() {
	for _, name := range []*string{&ev.Session, &ev.Agent, &ev.Parent, &ev.Root, &ev.Host, &ev.Workspace, &ev.Call, &ev.Model} {
		if !utf8.ValidString(*name) {
			*name = string([]rune(*name))
		}
	}
	if ev.Policy != "" {
		ev.Policy = filepath.Clean(ev.Policy)
	}
}

// ParseEvent reads an event from JSON. Decide checks the rest of it.
func ParseEvent(text []byte) (event Event, err error) {
	if len(text) > MaxEventBytes {
		return event, fmt.Errorf("%w: it is over %d MiB", ErrBadEvent, MaxEventBytes>>20)
	}
	// Decoding a long list takes many times its size in memory, so a large event is not decoded only to be refused.
	isLarge := len(text) > 1<<20
	if isLarge && gjson.GetBytes(text, "tools.#").Int() > maxTools {
		return event, fmt.Errorf("%w: tools: there are over %d", ErrBadEvent, maxTools)
	}
	if err = json.Unmarshal(text, &event, lenient); err == nil {
		return event, nil
	}
	// The schema has better words for a field of the wrong type.
	if _, mistyped := errors.AsType[*json.SemanticError](err); mistyped && !isLarge {
		var fields any
		if json.Unmarshal(text, &fields, lenient) == nil {
			if violations := schemas.Event.Check(fields); len(violations) > 0 {
				err = violations[0]
			}
		}
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return event, fmt.Errorf("%w: invalid JSON at byte %d%s: %w", ErrBadEvent, syntax.ByteOffset+1, within(syntax.JSONPointer), syntax.Err)
	}
	return event, fmt.Errorf("%w: %w", ErrBadEvent, err)
}

func within(pointer jsontext.Pointer) string {
	for field := range pointer.Tokens() {
		return fmt.Sprintf(", in %.64q", field)
	}
	return ""
}

func (ev *Event) agentOr(known string) string {
	if strings.TrimSpace(ev.Agent) == "" {
		return known
	}
	return ev.Agent
}

// callDigest is the same for a call and for its result, when the host repeats the arguments there.
func (ev *Event) callDigest() string {
	args := ev.Args.Clone()
	_ = args.Canonicalize(lenient) // without arguments there is nothing to order
	return delegation.Digest(ev.Tool + " " + string(args))
}
