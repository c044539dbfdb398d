package effects

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/internal/base/redact"
)

// The types in this file are items under their own field names, for the Go API and the journal.

// Removal is a tool that the model must not see.
type Removal struct {
	Tool   string `json:"tool,omitempty"`
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	// Layer, here and in the other types, is set when there is an organisation's policy.
	Layer string `json:"layer,omitempty"`
}

// Text is a note, a line to keep, or advice.
type Text struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	Rule string `json:"rule"`
	// Placement is "system" for advice that is to go in the system prompt.
	Placement string `json:"placement,omitempty"`
	Layer     string `json:"layer,omitempty"`
}

// Gate stops a tool call, or holds it for approval.
type Gate struct {
	// Effect is Deny or Ask. There is no allow: on real hosts it would skip their own checks.
	Effect string `json:"effect"`
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	Layer  string `json:"layer,omitempty"`
}

// Refusal is a rule's word against something other than a tool call.
type Refusal struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	Layer  string `json:"layer,omitempty"`
}

// Change is a rule's change to a call.
type Change struct {
	// Args is an object of the arguments that it sets.
	Args   jsontext.Value `json:"args"`
	Rule   string         `json:"rule"`
	Reason string         `json:"reason"`
	Layer  string         `json:"layer,omitempty"`
}

// Redaction is a kind of secret that a result holds.
type Redaction struct {
	Label   string `json:"label"`
	Pattern string `json:"pattern"`
	Rule    string `json:"rule"`
	Layer   string `json:"layer,omitempty"`
}

// Delegation is a call to a subagent, or what that call's result says of it.
type Delegation struct {
	Kind string `json:"kind"`
	// Child is the session concerned. The engine fills it in.
	Child       string            `json:"child,omitempty"`
	AgentType   string            `json:"agent_type,omitempty"`
	Background  *bool             `json:"background,omitzero"`
	Description string            `json:"description,omitempty"`
	Model       string            `json:"model,omitempty"`
	Name        string            `json:"name,omitempty"`
	ID          string            `json:"id,omitempty"`
	Status      string            `json:"status,omitempty"`
	Statuses    map[string]string `json:"statuses,omitempty"`
	Layer       string            `json:"layer,omitempty"`
	// Others are the further children that a resume addresses, besides ID.
	Others []string `json:"others,omitempty"`
	// Brief is for other rules to read. Decisions leave it out.
	Brief string `json:"brief,omitempty"`
}

// Error is a rule that failed or ran out of time, or a policy that does not load.
type Error struct {
	Rule    string `json:"rule"`
	Message string `json:"message"`
	// Grave says that what failed could have removed a tool or stopped a call.
	Grave bool   `json:"grave,omitzero"`
	Layer string `json:"layer,omitempty"`
}

// Text returns an item of Notes, Keep or Advice.
func (i Item) Text() Text {
	text := Text{ID: i.Subject, Text: i.Detail, Rule: i.Rule, Layer: i.Layer}
	if i.More != "" {
		text.Placement = i.Field("placement")
	}
	return text
}

// Item undoes Item.Text.
func (t Text) Item(effect string) Item {
	return Item{Effect: effect, Subject: t.ID, Detail: t.Text, Rule: t.Rule, Layer: t.Layer}.With("placement", t.Placement)
}

// Delegation returns an item of Delegates. Nothing in it is shared with the item.
func (i Item) Delegation() *Delegation {
	found := &Delegation{Kind: i.Subject, Layer: i.Layer}
	if i.More != "" {
		_ = json.Unmarshal([]byte(i.More), found, jsontext.AllowInvalidUTF8(true)) // it has passed the output schema
	}
	return found
}

// Arguments returns all that some items of Rewrite set, by name.
func (l List) Arguments() map[string]jsontext.Value {
	all := map[string]jsontext.Value{}
	for _, item := range l {
		for name, value := range gjson.Get(item.More, "args").ForEach {
			all[name.Str] = jsontext.Value(value.Raw)
		}
	}
	return all
}

// Patterns returns those of the items of Redact, in their order.
func (l List) Patterns() (patterns []redact.Pattern) {
	for _, item := range l {
		if item.Effect == Redact {
			patterns = append(patterns, redact.Pattern{Pattern: item.Field("pattern"), Label: item.Subject, Unless: item.Field("unless")})
		}
	}
	return patterns
}
