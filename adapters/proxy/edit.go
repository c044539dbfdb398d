package proxy

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

// edit makes the engine's edits to a body, or returns why it must not be sent.
// It returns the session that the reply's usage counts for, if any.
func (p *Proxy) edit(r *http.Request, format wire.Format, sent *body) (payer *engine.Event, _ error) {
	request, err := wire.Parse(format, sent.text)
	if err != nil {
		return nil, unreadable(err)
	}
	who, err := p.identify(r, request)
	if err != nil {
		return nil, err
	}
	tools, info := request.Tools(), infoOf(request, who)
	var plan engine.Plan
	for i, event := range who.candidates {
		event.Tools = tools
		planned, err := p.plan(r.Context(), event, info, who.purpose, request.HasCompactionPrompt())
		if err != nil {
			return nil, err
		}
		if i == 0 {
			plan = planned
		} else {
			plan = common(plan, planned)
		}
	}
	plan.Instructed = who.purpose == host.Summary
	pieces, applied, err := request.Apply(plan.Edits)
	if err != nil {
		return nil, err
	}
	if sent.replace(pieces); who.purpose == host.Count {
		return nil, nil
	}
	if p.account(who.candidates[0], tools, plan, applied); plan.Edited {
		return nil, nil
	}
	return &who.candidates[0], nil
}

func infoOf(request *wire.Request, who identity) engine.RequestInfo {
	info := engine.RequestInfo{
		Anchors: request.Anchors(), Opening: request.Opening(), Mark: request.LastReply(), Answered: request.Answered(),
		FirstText: func() string { return openingText(request) },
		Remote:    request.Chained(), Proxied: true,
		Preview: who.shared || who.purpose == host.Side || who.purpose == host.Count,
	}
	info.Anew = who.anonymous && info.Mark == "" && !info.Remote
	// A side request that branches off the conversation has to keep its prefix, notes and all.
	info.ToolsOnly = who.purpose == host.Side && (info.Mark == "" || len(request.Tools()) == 0)
	if len(who.candidates) == 1 {
		info.Tail = request.Tail()
	}
	return info
}

func openingText(request *wire.Request) string {
	return strings.Join(request.UserTexts(), "\n")
}

// plan asks for one session's edits. A request that lets the provider compact needs the lines as well.
func (p *Proxy) plan(ctx context.Context, event engine.Event, info engine.RequestInfo, why host.Purpose, mayCompact bool) (engine.Plan, error) {
	if event.Type = engine.Request; why == host.Summary || why == host.Compact {
		event.Type = engine.Compaction
	}
	plan, err := p.options.Engine.Plan(ctx, event, info)
	if err != nil {
		return plan, err
	}
	if failure := plan.Unchecked(); failure != nil {
		return plan, &refusal{http.StatusInternalServerError, fmt.Sprintf("this request could not be checked: %s (%s)", failure.Message, effects.RuleName(failure.Rule, failure.Layer))}
	}
	if mayCompact && event.Type == engine.Request {
		info.Preview = true
		compaction, err := p.plan(ctx, event, info, host.Summary, false)
		plan.Keep, plan.Decision.Keep = compaction.Keep, compaction.Decision.Keep
		return plan, err
	}
	return plan, nil
}

// common returns the edits that hold whichever of two sessions sent the request, and the redactions of both.
func common(a, b engine.Plan) engine.Plan {
	a.Remove, a.Notes, a.Keep = inBoth(a.Remove, b.Remove), inBoth(a.Notes, b.Notes), inBoth(a.Keep, b.Keep)
	a.Decision.Notes, a.Decision.Keep = inBoth(a.Decision.Notes, b.Decision.Notes), inBoth(a.Decision.Keep, b.Decision.Keep)
	a.Redact = append(a.Redact, b.Redact...)
	return a
}

func inBoth[T comparable](a, b []T) []T {
	return slices.DeleteFunc(a, func(item T) bool { return !slices.Contains(b, item) })
}

// account counts what really changed in the body, and logs where that falls short of the policy.
func (p *Proxy) account(event engine.Event, tools []string, plan engine.Plan, applied wire.Applied) {
	gone := applied.Removed
	for _, tool := range tools {
		if len(gone) > 0 && gone[0].Tool == tool {
			gone = gone[1:]
		} else {
			applied.Offered = append(applied.Offered, tool)
		}
	}
	p.options.Engine.Count(plan, applied)

	if applied.ChoiceRelaxed {
		p.options.Logger.Info("relaxed a tool_choice that demanded a removed tool", "session", event.Session)
	}
	if len(applied.Retained) > 0 && plan.Ungated {
		p.options.Logger.Warn("denied tools had to stay defined, and no hook will refuse their calls", "session", event.Session, "tools", applied.Retained)
	}
}
