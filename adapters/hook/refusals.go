package hook

import (
	"context"
	"fmt"
	"regexp"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/policies"
)

var madeByHost = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(policies.Constant[string]("hosts", "made_prompts")) })

// Prompt reports a prompt and the request that carries it, or answers with a refusal.
func (s *Session) Prompt(ctx context.Context, text string) (dialect.Reply, error) {
	event, err := s.PromptEvent(ctx, text, nil)
	if err != nil {
		return dialect.Reply{}, err
	}
	return s.ExchangeBeforeRequest(ctx, event)
}

// PromptEvent returns the event for a prompt, with the files that the host attaches to it.
// Hosts fire the same hook for a child's brief and its report, which nobody typed, and which a refusal would lose.
func (s *Session) PromptEvent(ctx context.Context, text string, attached jsontext.Value) (engine.Event, error) {
	known, err := s.call.Engine.Session(ctx, s.Identity.Session)
	isBrief := s.Identity.Parent+s.Identity.Root != "" || known != nil && known.Parent != ""
	// A brief that attaches files has to pass the gates on reading them.
	isSynthetic := attached == nil && (isBrief || madeByHost().MatchString(text))
	return engine.Event{Type: engine.Prompt, Text: text, Args: attached, Synthetic: isSynthetic}, err
}

// Stop reports that the agent is about to end its turn. Unless that is refused, it then reports what follows:
// the agent is idle, or it has ended.
func (s *Session) Stop(ctx context.Context, answer string, next engine.Type) (dialect.Reply, error) {
	if refusal, err := s.Submit(ctx, engine.Event{Type: engine.Stop, Text: answer}); err != nil || refusal.Block != "" {
		return refusal, err
	}
	return dialect.Reply{}, s.Send(ctx, engine.Event{Type: next})
}

// Submit is Send for an event that the policy may refuse.
func (s *Session) Submit(ctx context.Context, event engine.Event) (dialect.Reply, error) {
	decision, err := s.call.Engine.Decide(ctx, s.Event(event))
	return Refusal(decision), err
}

// Refusal words a decision against a prompt or a stop. For any other it is no opinion.
func Refusal(decision engine.Decision) dialect.Reply {
	return dialect.Reply{Block: blockOf(decision)}
}

// stopRefused starts the reason for a refused stop. Copilot sends that as a prompt, and made_prompts knows it by this.
const stopRefused = "do not stop yet: "

// blockOf gives the first reason against a prompt, or as many against a stop as there is room for.
func blockOf(decision engine.Decision) (block string) {
	if decision.DenyPrompt != nil {
		return credited(decision.DenyPrompt[0].Reason, decision.DenyPrompt[0].Rule, decision.DenyPrompt[0].Layer)
	}
	for _, refusal := range decision.DenyStop {
		if reason := credited(refusal.Reason, refusal.Rule, refusal.Layer); block == "" {
			block = stopRefused + reason
		} else if len(block)+len(reason) < room {
			block += "\n" + reason
		}
	}
	return block
}

// credited words a reason for a host. A host may ignore a reply that is too long.
func credited(reason, rule, layer string) string {
	return fmt.Sprintf("%.*s (%.200s)", 2*effects.MaxProjectReason, reason, effects.RuleName(rule, layer))
}
