package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/base/edits"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/state"
)

// RequestInfo describes a request that is about to be edited. An agent with one plain history needs only Anchors, Tail and Answered.
type RequestInfo struct {
	// Anchors name the messages so far. A message keeps its anchor until the history is rewritten.
	Anchors []string
	// Opening is the anchor that tells this conversation from others. It defaults to the first.
	Opening string
	// Tail is the anchor after which new advice can go, or "" if none can now.
	Tail string
	// Mark, on a compaction, is an anchor that will be gone once the summary replaces the history.
	// It defaults to Opening.
	Mark string
	// Answered is how many of the messages the model has had, which is all up to its last reply.
	Answered int
	// FirstText returns the text that opens the history, which may be a summary. It may be nil.
	FirstText func() string

	// Anew says that the conversation starts again, and has nothing that it was sent before.
	Anew bool
	// ToolsOnly is for tools that are offered apart from the request's text.
	ToolsOnly bool
	// Remote says that the provider keeps the history, and with it any advice, once sent.
	Remote bool
	// Proxied says that a proxy edits the requests. It cannot refuse calls itself.
	Proxied bool
	// Preview is for a request that will not be answered, such as a token count. It fixes and uses up nothing.
	Preview bool

	// Hook says that the caller sees no request, and the event may be of any type. It can only give
	// the host Room bytes of text, which the host keeps in the conversation. The rest waits for the next hook.
	Hook bool
	Room int
}

func (info *RequestInfo) opening() string {
	if len(info.Anchors) == 0 {
		return ""
	}
	return cmp.Or(info.Opening, info.Anchors[0])
}

// Edits are what to do to a request, in plain text: the tools to Remove, the Notes, Advice and Keep lines to add,
// and what to Redact from its messages.
type Edits = edits.Edits

// Applied is what came of the edits.
type Applied = edits.Applied

// Plan is how to edit a request, and why.
type Plan struct {
	Edits
	// Decision names the rule behind each edit. Its Advice is only what is being sent for the first time.
	Decision Decision
	// Agent and Host are the session's, for counting.
	Agent, Host string
	// Ungated says that nothing will refuse this session's calls.
	Ungated bool
	// Edited says that a plugin has seen to this request, and reports its usage.
	Edited bool

	unredacted *Error
}

// Unchecked returns the error for which the request must not be sent, or nil: a rule that redacts failed,
// or one that might have removed a tool, and nothing will refuse a call to that.
func (p Plan) Unchecked() *Error {
	if p.unredacted != nil {
		return p.unredacted
	}
	for _, failure := range p.Decision.Errors {
		if failure.Grave && p.Ungated {
			return &failure
		}
	}
	return nil
}

// Plan is Decide for a request or a compaction that the caller can edit. The policy's present
// verdict may differ from one request to the next, but a conversation's prefix must not: so a
// tool's fate and the notes are fixed when first sent, and what falls due later comes as advice.
func (e *Engine) Plan(ctx context.Context, event Event, info RequestInfo) (Plan, error) {
	if info.Hook {
		return e.handOut(ctx, event, info)
	}
	if err := e.noticeCompaction(ctx, event, info); err != nil {
		return Plan{}, err
	}
	var plan Plan
	var policy string
	p := pass{event: &event, withRedactor: true}
	p.finish = func(tx *state.Tx, session *state.Session, items effects.List) effects.List {
		if !info.Proxied {
			markGated(tx, session)
		}
		tree := tx.Root(tx.Session(session.ID)).Tree
		plan, policy = Plan{Decision: DecisionOf(items), Agent: session.Agent, Host: event.Host, Ungated: !tree.Gated}, tree.Policy
		talk := storedConversation(&tx.View, session)
		if plan.Edited, plan.unredacted = talk.isEditedByPlugin(info), p.unredacted; !plan.Edited && plan.Unchecked() == nil {
			plan.Redact = fixRedactions(tx, session, p.redactor, info, talk.Edited && talk.Opening == info.opening())
		}
		return items.Replace(effects.Advice, plan.fix(tx, session, &event, items, info))
	}
	if err := e.decide(ctx, &p); err != nil {
		return Plan{}, err
	}
	plan.Decision.ID = p.id
	plan.word(e.setupOf(policy).KeepHeading)
	return plan, nil
}

// fix holds the decision to what the conversation has been sent, and stores that. It returns the advice that is new.
func (p *Plan) fix(tx *state.Tx, session *state.Session, event *Event, items effects.List, info RequestInfo) (fresh effects.List) {
	talk, d := conversationOf(tx, session), &p.Decision
	if info.Anew {
		talk.startAfresh()
	}
	notes, denied := items.Of(effects.Notes), d.Remove
	if d.Notes, d.Remove = nil, nil; p.Unchecked() != nil {
		return nil
	}
	d.Remove = talk.fixTools(event.Tools, denied, p.Ungated)
	if talk.isEditedByPlugin(info) {
		d.Keep = nil
		return nil
	}
	if !info.ToolsOnly {
		talk.Proxied, d.Notes = info.Proxied, talk.fixNotes(notes)
		if event.Type == Request && info.Tail != "" && !info.Preview {
			talk.forgetLost(notes, info.Anchors)
			late := talk.untold(notes, anyItem).Map(func(note *effects.Item) { note.Effect = effects.Advice })
			fresh = slices.Concat(late, takeAdvice(tx, session, anyItem))
		}
		talk.place(p, DecisionOf(fresh).Advice, info)
	}
	if len(info.Anchors) > 0 && !info.Remote {
		talk.Opening = info.opening()
	}
	if event.Type == Compaction {
		talk.Compacting = cmp.Or(info.Mark, talk.Opening)
	}
	if !info.Preview {
		talk.store(tx, session)
	}
	return fresh
}

// word fills in the edits that follow from the decision.
func (p *Plan) word(keepHeading string) {
	for _, removal := range p.Decision.Remove {
		p.Remove = append(p.Remove, removal.Tool)
	}
	for _, note := range p.Decision.Notes {
		p.Notes = append(p.Notes, note.Text)
	}
	if p.Decision.Keep != nil {
		p.Keep = []string{keepHeading}
	}
	for _, line := range p.Decision.Keep {
		p.Keep = append(p.Keep, "- "+line.Text)
	}
}

// noticeCompaction sends `compacted` when a summary has replaced the history. Hosts tell of that
// late or never, and the prefix may change at this request and no later one.
func (e *Engine) noticeCompaction(ctx context.Context, event Event, info RequestInfo) error {
	if len(info.Anchors) == 0 || info.Preview {
		return nil
	}
	var talk conversation
	err := e.store.Read(ctx, func(view *state.View) {
		if session := view.Live(event.Session); session != nil {
			talk = storedConversation(view, session)
		}
	})
	if err != nil || talk.Compacting == "" || talk.isEditedByPlugin(info) || slices.Contains(info.Anchors, talk.Compacting) {
		return err
	}
	event.Type, event.Tools = Compacted, nil
	if info.FirstText != nil {
		event.Text = summaryIn(info.FirstText())
	}
	return e.decide(ctx, &pass{event: &event, finish: func(tx *state.Tx, session *state.Session, items effects.List) effects.List {
		placed := slices.DeleteFunc(slices.Clone(conversationOf(tx, session).Placed), func(advice edits.Advice) bool {
			return !slices.Contains(info.Anchors, advice.Anchor)
		})
		(&conversation{state.Conversation{Agent: session.Agent, Placed: placed}}).store(tx, session)
		return items
	}})
}

// summaryIn leaves out the host's own words before a summary.
func summaryIn(text string) string {
	if _, summary, found := strings.Cut(text, "<summary>"); found {
		return summary
	}
	return text
}
