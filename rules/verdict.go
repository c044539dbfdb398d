package rules

import (
	jsonv1 "encoding/json"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"
)

// Verdict is what a policy says of one event: the value of data.tmpolicy.decision.
type Verdict struct {
	Effects
	Delegation *Delegation `json:"delegation,omitzero"`
	Remember   []Fact      `json:"remember,omitempty"`
	Forget     []Fact      `json:"forget,omitempty"`
	Tally      []Tally     `json:"tally,omitempty"`
	Errors     []Error     `json:"errors,omitempty"`
	// Shadow is what Effects would be if no rule were in shadow mode, when that differs.
	Shadow *Effects `json:"shadow,omitzero"`

	// Volatile says that the same input and graph might give another verdict.
	Volatile bool `json:"-"`
}

// PolicyRule stands in for a rule's name when a policy as a whole is at fault.
const PolicyRule = "policy"

// Unavailable is the verdict when a policy cannot give one: a tool call is denied, with the cause.
func Unavailable(eventType, cause string) *Verdict {
	verdict := &Verdict{Errors: []Error{{Rule: PolicyRule, Message: cause, Grave: true}}}
	if eventType == "tool.call" {
		verdict.Gate = &Gate{Effect: Deny, Rule: PolicyRule, Reason: cause}
	}
	return verdict
}

// Effects are the parts of a verdict that a model or a user can notice.
type Effects struct {
	Remove []Removal `json:"remove,omitempty"`
	Notes  []Text    `json:"notes,omitempty"`
	Keep   []Text    `json:"keep,omitempty"`
	Advice []Text    `json:"advice,omitempty"`
	Gate   *Gate     `json:"gate,omitzero"`
}

// Denies reports whether the call is refused.
func (e *Effects) Denies() bool {
	return e.Gate != nil && e.Gate.Effect == Deny
}

// Removal is a tool that the model must not see.
type Removal struct {
	Tool   string `json:"tool"`
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	// Layer, here and in the other items, is set by the engine when there is an organisation's policy.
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

// The effects of a Gate. There is no allow: on real hosts it would skip their own checks.
const (
	Deny = "deny"
	Ask  = "ask"
)

// Gate stops a tool call, or holds it for approval.
type Gate struct {
	Effect string `json:"effect"`
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	Layer  string `json:"layer,omitempty"`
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

// Fact is something to remember or forget about a session.
type Fact struct {
	Key   string         `json:"key"`
	Value jsontext.Value `json:"value,omitzero"`
	// For is "child" when the fact is about the child that the call spawns.
	For   string `json:"for,omitempty"`
	Rule  string `json:"rule"`
	Layer string `json:"layer,omitempty"`
}

// Tally adds to a counter.
type Tally struct {
	Name string `json:"name"`
	Rule string `json:"rule"`
	// Amount is left out for 1.
	Amount int `json:"amount,omitzero"`
}

// Error is a rule that failed or ran out of time, or a policy that does not load.
type Error struct {
	Rule    string `json:"rule"`
	Message string `json:"message"`
	// Grave says that what failed could have removed a tool or stopped a call.
	Grave bool   `json:"grave,omitzero"`
	Layer string `json:"layer,omitempty"`
}

func decode(term *ast.Term, into any) error {
	plain, err := ast.JSON(term.Value)
	if err != nil {
		return err
	}
	text, err := jsonv1.Marshal(plain) // OPA's numbers are that package's
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
