package proxy

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/rules"
)

// edit makes the engine's edits to a body, or returns why it must not be sent.
func (p *Proxy) edit(r *http.Request, format wire.Format, sent *body) error {
	request, err := wire.Parse(format, sent.text)
	if err != nil {
		return unreadable(err)
	}
	who, err := p.identify(r, request)
	if err != nil {
		return err
	}
	tools, seam := request.Tools(), seamOf(request, who)
	var edits engine.Edits
	for i, event := range who.candidates {
		event.Tools = tools
		planned, err := p.plan(r.Context(), event, seam, who.purpose, request.HasCompactionPrompt())
		if err != nil {
			return err
		}
		if i == 0 {
			edits = planned
		} else {
			edits = common(edits, planned)
		}
	}
	pieces, applied, err := request.Apply(spliceOf(edits, who.purpose))
	if err != nil {
		return err
	}
	sent.replace(pieces)
	if who.purpose != host.Count {
		p.account(who.candidates[0], tools, edits, applied)
	}
	return nil
}

func seamOf(request *wire.Request, who identity) engine.Seam {
	seam := engine.Seam{
		Anchors: request.Anchors(), Opening: request.Opening(), Mark: request.LastReply(),
		Summary: func() string { return summaryIn(request) },
		Remote:  request.Chained(), Proxied: true,
		Preview: who.shared || who.purpose == host.Side || who.purpose == host.Count,
	}
	seam.Anew = who.anonymous && seam.Mark == "" && !seam.Remote
	// A side request that branches off the conversation has to keep its prefix, notes and all.
	seam.ToolsOnly = who.purpose == host.Side && (seam.Mark == "" || len(request.Tools()) == 0)
	if len(who.candidates) == 1 {
		seam.Tail = request.Tail()
	}
	return seam
}

func openingText(request *wire.Request) string {
	return strings.Join(request.UserTexts(), "\n")
}

// summaryIn leaves out the host's own words before a summary.
func summaryIn(request *wire.Request) string {
	opening := openingText(request)
	if _, summary, found := strings.Cut(opening, "<summary>"); found {
		return summary
	}
	return opening
}

// plan asks for one session's edits. A request that lets the provider compact needs the lines as well.
func (p *Proxy) plan(ctx context.Context, event engine.Event, seam engine.Seam, why host.Purpose, mayCompact bool) (engine.Edits, error) {
	if event.Type = engine.Request; why == host.Summary || why == host.Compact {
		event.Type = engine.Compaction
	}
	edits, err := p.options.Engine.Plan(ctx, event, seam)
	if err != nil {
		return edits, err
	}
	if failure := edits.Unchecked(); failure != nil {
		return edits, &refusal{http.StatusInternalServerError, fmt.Sprintf("this request could not be checked: %s (%s)", failure.Message, engine.RuleName(failure.Rule, failure.Layer))}
	}
	if mayCompact && event.Type == engine.Request {
		seam.Preview = true
		compaction, err := p.plan(ctx, event, seam, host.Summary, false)
		edits.Keep = compaction.Keep
		return edits, err
	}
	return edits, nil
}

// common returns the edits that hold whichever of two sessions sent the request.
func common(a, b engine.Edits) engine.Edits {
	a.Remove = slices.DeleteFunc(a.Remove, func(removal rules.Removal) bool { return ruleRemoving(removal.Tool, b) == "" })
	a.Notes = slices.DeleteFunc(a.Notes, func(note rules.Text) bool { return !slices.Contains(b.Notes, note) })
	a.Keep = slices.DeleteFunc(a.Keep, func(line rules.Text) bool { return !slices.Contains(b.Keep, line) })
	return a
}

func ruleRemoving(tool string, edits engine.Edits) string {
	if i := slices.IndexFunc(edits.Remove, func(removal rules.Removal) bool { return removal.Tool == tool }); i >= 0 {
		return edits.Remove[i].Rule
	}
	return ""
}

func spliceOf(edits engine.Edits, why host.Purpose) wire.Edits {
	splice := wire.Edits{Notes: hook.Texts(edits.Notes), Keep: []string{hook.KeepText(edits.Keep)}, Instructed: why == host.Summary}
	for _, removal := range edits.Remove {
		splice.Remove = append(splice.Remove, removal.Tool)
	}
	for _, advice := range edits.Advice {
		splice.Advice = append(splice.Advice, wire.Advice(advice))
	}
	return splice
}

// account counts what really changed in the body, and logs where that falls short of the policy.
func (p *Proxy) account(event engine.Event, tools []string, edits engine.Edits, applied wire.Applied) {
	counts := engine.Applied{Session: event.Session, Agent: edits.Agent, Host: event.Host, Notes: edits.Notes, Advice: edits.Fresh}
	if applied.Keep > 0 {
		counts.Keep = edits.Keep
	}
	gone := applied.Removed
	for _, tool := range tools {
		if len(gone) > 0 && gone[0].Tool == tool {
			counts.Removed = append(counts.Removed, engine.RemovedTool{Tool: tool, Rule: ruleRemoving(tool, edits), Bytes: gone[0].Bytes})
			gone = gone[1:]
		} else {
			counts.Offered = append(counts.Offered, tool)
		}
	}
	p.options.Engine.Count(counts)

	if applied.ChoiceRelaxed {
		p.options.Logger.Info("relaxed a tool_choice that demanded a removed tool", "session", event.Session)
	}
	if len(applied.Retained) > 0 && edits.Ungated {
		p.options.Logger.Warn("denied tools had to stay defined, and no hook will refuse their calls", "session", event.Session, "tools", applied.Retained)
	}
}
