package opencode

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/edits"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

// editsReply is engine.Edits in the form that the plugin applies.
type editsReply struct {
	// Remove gives each tool's rule.
	Remove map[string]string `json:"remove"`
	Notes  string            `json:"notes,omitempty"`
	Keep   string            `json:"keep,omitempty"`
	// Insert runs from the end backwards, so that each index holds. The indexes are good for
	// as long as the history starts with the message Opening.
	Insert   []insertion `json:"insert"`
	Opening  string      `json:"opening"`
	Redacted redacted    `json:"redacted"`
	// Receipt comes back in `applied`, once the edits are made.
	Receipt receipt `json:"receipt"`
}

type insertion struct {
	At   int    `json:"at"`
	Text string `json:"text"`
}

// receipt lists the rule behind each text.
type receipt struct {
	Agent  string   `json:"agent"`
	Notes  []string `json:"notes,omitempty"`
	Keep   []string `json:"keep,omitempty"`
	Advice []string `json:"advice,omitempty"`
}

func plan(ctx context.Context, call *hook.Call, event engine.Event, info engine.RequestInfo) ([]byte, error) {
	var reply editsReply
	if count := len(info.Anchors); count > 0 {
		reply.Opening, info.Tail = info.Anchors[0], info.Anchors[count-1]
	}
	planned, err := call.Engine.Plan(ctx, event, info)
	if err != nil {
		return nil, err
	}
	if failure := planned.Unchecked(); failure != nil {
		return call.Say(dialect.Reply{Block: fmt.Sprintf("this request could not be checked: %s (%s)", failure.Message, effects.RuleName(failure.Rule, failure.Layer))}, nil)
	}
	reply.Remove, reply.Redacted = map[string]string{}, redacted{}
	// The plugin lists, for each message, the texts that no hook on a result has seen: attachments and errors.
	for i, texts := range gjson.GetBytes(call.Payload, "texts").Array() {
		for _, redaction := range planned.Redact {
			if redaction.Start <= i && i < redaction.End {
				for _, text := range texts.Array() {
					reply.Redacted.add(redaction.Redactor, text.Str)
				}
			}
		}
	}
	for _, removal := range planned.Decision.Remove {
		reply.Remove[removal.Tool] = removal.Rule
	}
	reply.Notes, reply.Keep = strings.Join(planned.Notes, "\n\n"), strings.Join(planned.Keep, "\n")
	for _, advice := range slices.Backward(planned.Advice) {
		if i := slices.Index(info.Anchors, advice.Anchor); i >= 0 {
			reply.Insert = append(reply.Insert, insertion{i + 1, advice.Text})
		}
	}
	slices.SortStableFunc(reply.Insert, func(a, b insertion) int { return b.At - a.At })
	reply.Receipt = receipt{planned.Agent, rulesOf(planned.Decision.Notes), rulesOf(planned.Decision.Keep), rulesOf(planned.Decision.Advice)}
	return json.Marshal(reply)
}

func rulesOf(texts []engine.Text) (names []string) {
	for _, text := range texts {
		names = append(names, text.Rule)
	}
	return names
}

func textsBy(names []string) (texts []engine.Text) {
	for _, name := range names {
		texts = append(texts, engine.Text{Rule: name})
	}
	return texts
}

func applied(_ context.Context, call *hook.Call) ([]byte, error) {
	var done struct {
		Receipt receipt `json:"receipt"`
		Removed []struct {
			Tool  string `json:"tool"`
			Rule  string `json:"rule"`
			Bytes int    `json:"bytes"`
		} `json:"removed"`
		Offered []string `json:"offered"`
	}
	if err := call.Decode(&done); err != nil {
		return nil, err
	}
	plan := engine.Plan{Agent: done.Receipt.Agent, Host: call.Dialect.Name, Decision: engine.Decision{
		Notes: textsBy(done.Receipt.Notes), Keep: textsBy(done.Receipt.Keep), Advice: textsBy(done.Receipt.Advice),
	}}
	result := engine.Applied{Offered: done.Offered, Keep: len(done.Receipt.Keep)}
	for _, removed := range done.Removed {
		plan.Decision.Remove = append(plan.Decision.Remove, engine.Removal{Tool: removed.Tool, Rule: removed.Rule})
		result.Removed = append(result.Removed, edits.Removed{Tool: removed.Tool, Bytes: removed.Bytes})
	}
	call.Engine.Count(plan, result)
	return nil, nil
}

func requestV2(ctx context.Context, call *hook.Call) ([]byte, error) {
	var payload struct {
		SessionID string              `json:"sessionID"`
		Agent     string              `json:"agent"`
		Tools     map[string]struct{} `json:"tools"`
		Messages  []struct {
			ID      string  `json:"id"`
			Role    string  `json:"role"`
			Content content `json:"content"`
		} `json:"messages"`
	}
	if err := call.Decode(&payload); err != nil {
		return nil, err
	}
	info := engine.RequestInfo{FirstText: func() string { return string(payload.Messages[0].Content) }}
	info.Preview = call.Name == "session.generate" // a side question, which stays out of the history
	anchor := ""
	for _, message := range payload.Messages {
		if anchor += "+"; message.ID != "" { // tool results have no id
			anchor = message.ID
		}
		if info.Anchors = append(info.Anchors, anchor); message.Role == "assistant" {
			info.Answered = len(info.Anchors)
		}
	}
	session := call.Session(payload.SessionID)
	session.Identity.Agent = payload.Agent
	event := engine.Event{Type: engine.Request, Tools: slices.Sorted(maps.Keys(payload.Tools))}
	if call.Name == "session.compaction" {
		event.Type = engine.Compaction
	}
	return plan(ctx, call, session.Event(event), info)
}

type messageInfo struct {
	ID        string `json:"id"`
	SessionID string `json:"sessionID"`
	Role      string `json:"role"`
	Agent     string `json:"agent"`
	// Summary is true on a summary, and an object of file changes on a user's message.
	Summary hook.Text `json:"summary"`
}

func requestV1(ctx context.Context, call *hook.Call) ([]byte, error) {
	var payload struct {
		Output struct {
			Messages []struct {
				Info  messageInfo `json:"info"`
				Parts []part      `json:"parts"`
			} `json:"messages"`
		} `json:"output"`
		// Tools are those that the plugin has seen so far. No v1 hook lists a request's.
		Tools []string `json:"tools"`
	}
	if err := call.Decode(&payload); err != nil || len(payload.Output.Messages) == 0 {
		return nil, err
	}
	session := call.Session(payload.Output.Messages[0].Info.SessionID)
	var info engine.RequestInfo
	newest := ""
	for _, message := range payload.Output.Messages {
		if message.Info.Role == "assistant" {
			info.Answered = len(info.Anchors) // the message itself holds the results of its calls
		}
		info.Anchors = append(info.Anchors, message.Info.ID)
		// Ids ascend with time, while messages kept through a compaction come after its summary.
		if message.Info.Role == "user" && message.Info.ID > newest {
			newest, session.Identity.Agent = message.Info.ID, message.Info.Agent
		}
		if message.Info.Summary == "true" && info.FirstText == nil {
			info.FirstText = func() string { return textOf(message.Parts) }
		}
	}
	return plan(ctx, call, session.Event(engine.Event{Type: engine.Request, Tools: payload.Tools}), info)
}

// offeredV1 decides a tool that the host turned out to offer, besides those that the plugin knew of.
func offeredV1(ctx context.Context, call *hook.Call) ([]byte, error) {
	var payload struct {
		SessionID string   `json:"sessionID"`
		Tools     []string `json:"tools"`
	}
	if err := call.Decode(&payload); err != nil {
		return nil, err
	}
	event := call.Session(payload.SessionID).Event(engine.Event{Type: engine.Request, Tools: payload.Tools})
	return plan(ctx, call, event, engine.RequestInfo{ToolsOnly: true})
}

// compactionV1 has only the lines to give: v1's summarizer has its own system prompt, and no tools.
func compactionV1(ctx context.Context, call *hook.Call) ([]byte, error) {
	var payload struct {
		Input struct {
			SessionID string `json:"sessionID"`
		} `json:"input"`
	}
	if err := call.Decode(&payload); err != nil {
		return nil, err
	}
	event := call.Session(payload.Input.SessionID).Event(engine.Event{Type: engine.Compaction})
	return plan(ctx, call, event, engine.RequestInfo{ToolsOnly: true})
}
