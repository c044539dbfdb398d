package proxy

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
	"github.com/tmpolicy/tmpolicy/delegation"
	"github.com/tmpolicy/tmpolicy/engine"
)

// identity is who a request is from, as the engine is to hear it.
type identity struct {
	// candidates has more than one only for a child that cannot be told from its twins.
	candidates []engine.Event
	purpose    host.Purpose
	// shared says that the session stands for many conversations, so nothing may be fixed for it.
	shared bool
	// anonymous says that the session is named after its first message, which a later conversation may repeat.
	anonymous bool
}

func (p *Proxy) identify(r *http.Request, request *wire.Request) (who identity, err error) {
	ctx, from := r.Context(), p.senderOf(r, request)
	who.purpose = from.Purpose

	var sessions []string
	if from.Session != "" {
		sessions = []string{from.Session}
	} else if from.recognize != nil && from.Purpose != host.Side {
		if sessions, err = p.recognize(ctx, from, request); err != nil {
			return who, err
		}
		if sessions == nil && from.Purpose == host.Summary && from.Root != "" {
			sessions = []string{from.Root}
		}
	}
	if sessions == nil {
		// A chained request does not hold its conversation's opening.
		who.anonymous = true
		who.shared = from.Purpose == host.Side || from.Purpose == host.Count || request.Chained()
		if sessions, err = p.anonymous(ctx, from, request, who.shared); err != nil {
			return who, err
		}
	}
	for _, from.Session = range sessions {
		event, err := p.join(ctx, from)
		if err != nil {
			return who, err
		}
		who.candidates = append(who.candidates, event)
	}
	if from.host == "" && from.Purpose == host.Turn && !who.shared {
		err = p.reportPrompt(ctx, who.candidates[0], request)
	}
	return who, err
}

// reportPrompt stands in for a host's hook, at a session's first request.
func (p *Proxy) reportPrompt(ctx context.Context, event engine.Event, request *wire.Request) error {
	if known, err := p.options.Engine.Session(ctx, event.Session); known != nil || err != nil {
		return err
	}
	event.Type, event.Text = engine.Prompt, openingText(request)
	_, err := p.options.Engine.Decide(ctx, event)
	return err
}

// recognize asks a host's package once for each conversation.
func (p *Proxy) recognize(ctx context.Context, from sender, request *wire.Request) ([]string, error) {
	opening := request.Opening()
	if sessions, known := p.recognized.Get(opening); known {
		return sessions, nil
	}
	sessions, err := from.recognize(ctx, p.options.Engine, request)
	if sessions != nil {
		p.recognized.Add(opening, sessions)
	}
	return sessions, err
}

// anonymous names a conversation after its first message, so that its prefix can be kept.
func (p *Proxy) anonymous(ctx context.Context, from sender, request *wire.Request, shared bool) ([]string, error) {
	name := func(opening string) []string {
		return []string{"anonymous_" + delegation.Digest(fmt.Sprintf("%q", []string{p.options.Workspace, p.options.Policy, from.Parent, from.namedAgent, opening}))[:16]}
	}
	own := name(request.Opening())
	if !shared {
		return own, nil
	}
	if known, err := p.options.Engine.Session(ctx, own[0]); known != nil || err != nil {
		return own, err
	}
	return name(""), nil
}

// join adds what a request says of its sender to what hooks have reported.
func (p *Proxy) join(ctx context.Context, from sender) (engine.Event, error) {
	event := engine.Event{
		Session: from.Session, Parent: from.Parent, Root: from.Root, Agent: from.namedAgent,
		Host: from.host, Workspace: p.options.Workspace, Policy: p.options.Policy,
	}
	if from.host == "" {
		return event, nil
	}
	known, err := p.options.Engine.Session(ctx, from.Session)
	switch {
	case err != nil, known != nil && known.Agent != "":
	case known == nil && from.Purpose == host.Side && !from.IsLead:
		// A host's own helper is no subagent: nothing would ever end it.
		event.Session, event.Parent = cmp.Or(from.Parent, from.Root, from.Session), ""
	case from.IsLead:
		announcement := event
		announcement.Type, announcement.Agent = engine.SessionCreated, cmp.Or(from.namedAgent, dialect.Lead)
		_, err = p.options.Engine.Decide(ctx, announcement)
	default:
		event.Agent = cmp.Or(from.namedAgent, from.Agent)
	}
	return event, err
}
