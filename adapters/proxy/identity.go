package proxy

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/proxy/wire"
	"github.com/tmpolicy/tmpolicy/delegation"
	"github.com/tmpolicy/tmpolicy/engine"
)

// identity is who a request is from, as the engine is to hear it.
type identity struct {
	// candidates has more than one only for a child that cannot be told from its twins.
	candidates []engine.Event
	purpose    purpose
	// shared says that the session stands for many conversations, so nothing may be fixed for it.
	shared bool
}

func (p *Proxy) identify(r *http.Request, request *wire.Request) (who identity, err error) {
	ctx, from := r.Context(), senderOf(r, request)
	who.purpose = from.purpose

	var sessions []string
	if from.session != "" {
		sessions = []string{from.session}
	} else if from.host == dialect.Copilot.Name && from.purpose != side {
		if sessions, err = p.recognizeCopilot(ctx, request); err != nil {
			return who, err
		}
		if sessions == nil && from.purpose == summary && from.root != "" {
			sessions = []string{from.root}
		}
	}
	if sessions == nil {
		// A chained request does not hold its conversation's opening.
		who.shared = from.purpose == side || from.purpose == count || request.Chained()
		if sessions, err = p.anonymous(ctx, from, request, who.shared); err != nil {
			return who, err
		}
	}
	for _, from.session = range sessions {
		event, err := p.join(ctx, from)
		if err != nil {
			return who, err
		}
		who.candidates = append(who.candidates, event)
	}
	return who, nil
}

// anonymous names a conversation after its first message, so that its prefix can be kept.
func (p *Proxy) anonymous(ctx context.Context, from sender, request *wire.Request, shared bool) ([]string, error) {
	name := func(opening string) []string {
		return []string{"anonymous_" + delegation.Digest(fmt.Sprintf("%q", []string{p.options.Workspace, p.options.Policy, from.parent, from.agent, opening}))[:16]}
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
		Session: from.session, Parent: from.parent, Root: from.root, Agent: from.agent,
		Host: from.host, Workspace: p.options.Workspace, Policy: p.options.Policy,
	}
	if from.host == "" {
		return event, nil
	}
	known, err := p.options.Engine.Session(ctx, from.session)
	switch {
	case err != nil, known != nil && known.Agent != "":
	case known == nil && from.purpose == side && !from.isLead:
		// A host's own helper is no subagent: nothing would ever end it.
		event.Session, event.Parent = cmp.Or(from.parent, from.root, from.session), ""
	case from.isLead:
		announcement := event
		announcement.Type, announcement.Agent = engine.SessionCreated, cmp.Or(from.agent, dialect.Lead)
		_, err = p.options.Engine.Decide(ctx, announcement)
	default:
		event.Agent = cmp.Or(from.agent, from.hint)
	}
	return event, err
}
