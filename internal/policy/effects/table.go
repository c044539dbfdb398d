// Package effects is what rules can say: the effect table, and the items that verdicts and decisions are lists of.
package effects

import (
	"fmt"
	"slices"
	"sync"

	"github.com/tmpolicy/tmpolicy/policies"
	"github.com/tmpolicy/tmpolicy/schemas"
)

// The effects that Go acts on. Any other needs only its row.
const (
	Remove     = "remove"
	Notes      = "notes"
	Keep       = "keep"
	Advice     = "advice"
	Tell       = "tell"
	Deny       = "deny"
	Ask        = "ask"
	DenyPrompt = "deny_prompt"
	DenyStop   = "deny_stop"
	Rewrite    = "rewrite"
	Redact     = "redact"
	Delegates  = "delegation"
	Remember   = "remember"
	Forget     = "forget"
	Tally      = "tally"
	// Failed is not a set that a rule defines, but what the engine says of a rule that failed.
	Failed = "error"
)

// Row is a row of policies/tmpolicy/lib/effects. docs/architecture.md explains the columns.
type Row struct {
	Name        string   `json:"name"`
	On          []string `json:"on"`
	Failure     string   `json:"failure"`
	Merge       string   `json:"merge"`
	Key         []string `json:"key"`
	Bookkeeping bool     `json:"bookkeeping"`
	Private     bool     `json:"private"`

	Subject string   `json:"subject"`
	Detail  string   `json:"detail"`
	Summary []string `json:"summary"`
	Safe    []string `json:"safe"`
	Masked  []string `json:"masked"`

	Counter       string   `json:"counter"`
	ShadowCounter string   `json:"shadow_counter"`
	Diff          []string `json:"diff"`
}

var failedRow = Row{
	Name: Failed, Merge: "list", Bookkeeping: true, Detail: "message", Safe: []string{"grave"},
	Counter: "rule_errors", Diff: []string{"meets a rule error%.0s", "no longer meets a rule error%.0s"},
}

// Table returns the rows in order. The last is that of Failed.
var Table = sync.OnceValue(func() []Row {
	return append(policies.Constant[[]Row]("effects", "table"), failedRow)
})

// Names lists the sets that a rule may define.
var Names = sync.OnceValue(func() (names []string) {
	for _, row := range Table()[:len(Table())-1] {
		names = append(names, row.Name)
	}
	return names
})

// Check refuses a table with which some effect would be dropped without a word. No policy loads then.
func Check() error {
	for _, row := range Table()[:len(Table())-1] {
		if err := row.check(); err != nil {
			return err
		}
	}
	return nil
}

func (r *Row) check() error {
	switch {
	case layerMerges[r.Merge] == nil:
		return fmt.Errorf("the effect %s has no merge rule", r.Name)
	case r.Failure != "deny" && r.Failure != "report":
		return fmt.Errorf("the effect %s does not say what a failure does", r.Name)
	case schemas.Output.Fields(r.Name) == nil:
		return fmt.Errorf("the effect %s has no schema", r.Name)
	}
	return nil
}

// RowOf returns an effect's row, which must not be changed. One that this build lacks has an empty row.
func RowOf(effect string) *Row {
	table := Table()
	for i := range table {
		if table[i].Name == effect {
			return &table[i]
		}
	}
	return &Row{Name: effect}
}

// Field is where a verdict in JSON has the effect's items.
func (r *Row) Field() string {
	switch {
	case r.IsGate():
		return "gate"
	case r.Name == Failed:
		return "errors"
	}
	return r.Name
}

// IsGate reports whether the effect stops a call, or holds it for approval.
func (r *Row) IsGate() bool {
	return r.Merge == "gate"
}

// isSingle reports whether a verdict has one item of the effect at most, and so no list.
func (r *Row) isSingle() bool {
	return r.IsGate() || r.Merge == "agreement"
}

// CountsOn reports whether the effect counts on a type of event.
func (r *Row) CountsOn(eventType string) bool {
	return r.On == nil || slices.Contains(r.On, eventType)
}
