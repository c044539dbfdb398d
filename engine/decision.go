package engine

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/internal/base/redact"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

// Decision is the engine's answer to an event. "No opinion" is the zero value. The caller may change it.
type Decision struct {
	// ID names the decision in the log, when there is one.
	ID string `json:"-"`

	Remove []Removal `json:"remove,omitempty"`
	Notes  []Text    `json:"notes,omitempty"`
	Keep   []Text    `json:"keep,omitempty"`
	// Advice is handed out once, with the session's next request.
	Advice []Text `json:"advice,omitempty"`
	// Tell is for the human, and never for the model. A text comes once in a tree.
	Tell []Message `json:"tell,omitempty"`
	Gate *Gate     `json:"gate,omitzero"`
	// DenyPrompt says why a prompt must not be sent.
	DenyPrompt []Refusal `json:"deny_prompt,omitempty"`
	// DenyStop says why the agent must go on.
	DenyStop []Refusal `json:"deny_stop,omitempty"`
	// Rewrite lists the changes to a call, and Args has all its arguments after them.
	Rewrite []Change       `json:"rewrite,omitempty"`
	Args    jsontext.Value `json:"args,omitzero"`
	// Redact lists the kinds of secret in a result, and Text is the result without them.
	Redact []Redaction `json:"redact,omitempty"`
	Text   string      `json:"text,omitempty"`
	// Redactor takes the same kinds out of any other part of a result. It may be nil, and then changes nothing.
	Redactor   *redact.Redactor `json:"-"`
	Delegation *Delegation      `json:"delegation,omitzero"`
	Errors     []Error          `json:"errors,omitempty"`
	// Other has the items of every effect that has no field above.
	Other effects.List `json:"-"`
}

// The parts of a Decision.
type (
	// Removal is a Tool that the model must not see, with the Rule and its Reason.
	Removal = effects.Removal
	// Text is a note, a line to keep, or advice: its ID, its Text and its Rule.
	Text = effects.Text
	// Gate stops a tool call or holds it for approval: its Effect, Rule and Reason.
	Gate = effects.Gate
	// Refusal is a Rule that refuses something other than a call, with its Reason.
	Refusal = effects.Refusal
	// Change is the Args that a Rule sets in a call, with its Reason.
	Change = effects.Change
	// Redaction is the Label and Pattern of a secret that a Rule has found.
	Redaction = effects.Redaction
	// Delegation is a call to a subagent, or what that call's result says of it.
	Delegation = effects.Delegation
	// Error is a Rule that failed, with its Message.
	Error = effects.Error
)

// The effects of a Gate.
const (
	Deny = effects.Deny
	Ask  = effects.Ask
)

// DecisionOf returns the decision that a Trace's items make.
func DecisionOf(items effects.List) (d Decision) {
	for _, item := range items {
		switch item.Effect {
		case effects.Remove:
			d.Remove = append(d.Remove, Removal{Tool: item.Subject, Rule: item.Rule, Reason: item.Detail, Layer: item.Layer})
		case effects.Notes:
			d.Notes = append(d.Notes, item.Text())
		case effects.Keep:
			d.Keep = append(d.Keep, item.Text())
		case effects.Advice:
			d.Advice = append(d.Advice, item.Text())
		case effects.Tell:
			d.Tell = append(d.Tell, Message{item.Detail, item.Rule, item.Layer})
		case effects.Deny, effects.Ask:
			d.Gate = &Gate{Effect: item.Effect, Rule: item.Rule, Reason: item.Detail, Layer: item.Layer}
		case effects.DenyPrompt:
			d.DenyPrompt = append(d.DenyPrompt, Refusal{Rule: item.Rule, Reason: item.Detail, Layer: item.Layer})
		case effects.DenyStop:
			d.DenyStop = append(d.DenyStop, Refusal{Rule: item.Rule, Reason: item.Detail, Layer: item.Layer})
		case effects.Rewrite:
			d.Rewrite = append(d.Rewrite, Change{Args: jsontext.Value(item.Field("args")), Rule: item.Rule, Reason: item.Detail, Layer: item.Layer})
		case effects.Redact:
			d.Redact = append(d.Redact, Redaction{Label: item.Subject, Pattern: item.Field("pattern"), Rule: item.Rule, Layer: item.Layer})
		case effects.Delegates:
			d.Delegation = item.Delegation()
		case effects.Failed:
			d.Errors = append(d.Errors, Error{Rule: item.Rule, Message: item.Detail, Grave: item.Field("grave") == "true", Layer: item.Layer})
		default:
			d.Other = append(d.Other, item)
		}
	}
	return d
}

// MarshalJSONTo gives each of the Other effects a field of its own.
func (d Decision) MarshalJSONTo(encoder *jsontext.Encoder) error {
	type plain Decision
	other, _ := d.Other.MarshalJSON() // it cannot fail
	return json.MarshalEncode(encoder, &struct {
		plain
		Other jsontext.Value `json:",embed"`
	}{plain(d), other})
}
