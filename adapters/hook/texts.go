package hook

import (
	"context"
	"strings"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/state"
)

// Hosts cut a hook's text, or move it to a file, at about 10,000 characters.
const room = 9500

// Exchange sends an event, and returns a reply with the notes and advice that are then due.
// For a result that holds a secret, its Result is the event's text without that, which the caller must put in the host's shape.
func (s *Session) Exchange(ctx context.Context, event engine.Event) (dialect.Reply, error) {
	return s.exchange(ctx, event, engine.RequestInfo{})
}

// ExchangeAnew is Exchange after a compaction, which has dropped the notes from the conversation.
func (s *Session) ExchangeAnew(ctx context.Context, event engine.Event) (dialect.Reply, error) {
	return s.exchange(ctx, event, engine.RequestInfo{Anew: true})
}

// ExchangeBeforeRequest is Exchange for a hook that exactly one model request follows.
// It reports that request too, unless the proxy is going to.
func (s *Session) ExchangeBeforeRequest(ctx context.Context, event engine.Event) (dialect.Reply, error) {
	if s.call.Proxied {
		return s.Exchange(ctx, event)
	}
	if refusal, err := s.Submit(ctx, event); err != nil || refusal.Block != "" {
		return refusal, err
	}
	// Word of a call's end may trail that of its session's, which a request would reopen.
	if event.Type == engine.SessionIdle {
		if known, err := s.call.Engine.Session(ctx, s.Identity.Session); known == nil || known.Status != state.Running {
			return dialect.Reply{}, err
		}
	}
	return s.Exchange(ctx, engine.Event{Type: engine.Request})
}

func (s *Session) exchange(ctx context.Context, event engine.Event, info engine.RequestInfo) (dialect.Reply, error) {
	info.Hook, info.Room, info.Proxied = true, room, s.call.Proxied
	plan, err := s.call.Engine.Plan(ctx, s.Event(event), info)
	texts := plan.Notes
	for _, advice := range plan.Advice {
		texts = append(texts, advice.Text)
	}
	return dialect.Reply{Text: strings.Join(texts, "\n\n"), Block: blockOf(plan.Decision), Result: plan.Decision.Text}, err
}

// HandlesCompaction reports whether hooks are to see to compaction. Where requests are edited,
// that is done there, and the lines would arrive twice.
func (s *Session) HandlesCompaction(ctx context.Context) (bool, error) {
	isEdited := false
	err := s.call.Engine.Graph().Read(ctx, func(view *state.View) {
		if session := view.Live(s.Identity.Session); session != nil {
			talk := state.Conversations.Get(view, session, "")
			isEdited = talk != nil && talk.Edited
		}
	})
	return !isEdited && err == nil, err
}

// Compact reports a compaction that is about to start, and returns the text for its summarizer.
func (s *Session) Compact(ctx context.Context) (dialect.Reply, error) {
	plan, err := s.call.Engine.Plan(ctx, s.Event(engine.Event{Type: engine.Compaction}), engine.RequestInfo{Hook: true})
	return dialect.Reply{Text: strings.Join(plan.Keep, "\n")}, err
}

// Restate reports a compaction whose summary cannot be read: the next Exchange gives the notes and all the lines.
func (s *Session) Restate(ctx context.Context) error {
	_, err := s.call.Engine.Plan(ctx, s.Event(engine.Event{Type: engine.Compacted}), engine.RequestInfo{Hook: true, Anew: true})
	return err
}

// Say answers with a reply, as the calls above return it.
func (c *Call) Say(reply dialect.Reply, err error) ([]byte, error) {
	if reply == (dialect.Reply{}) {
		return nil, err
	}
	return c.Encode(reply), nil
}
