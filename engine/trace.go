package engine

import (
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// Trace is how one decision came about. It holds prompts and arguments, and must not be changed.
type Trace struct {
	At    time.Time
	Event *Event
	// Session and Agent are the graph's, which the event may have left out or named by an alias.
	Session, Agent string
	// Policy is nil when none was in force.
	Policy *rules.Policy
	// Input is what the rules received, and Reads all that they read of the graph.
	Input    ast.Object
	Reads    []state.Read
	Verdict  *rules.Verdict
	Decision *Decision
	// Org is the organisation's part, if it has a policy. Policy, Reads and Verdict are the project's.
	Org *LayerTrace
}

// LayerTrace is what one policy read and said, given a Trace's input.
type LayerTrace struct {
	Policy  *rules.Policy
	Reads   []state.Read
	Verdict *rules.Verdict
}

func (r *ruling) trace() *LayerTrace {
	if r == nil {
		return nil
	}
	return &LayerTrace{r.status.Policy, r.reads.Reads, r.verdict}
}

func (e *Engine) record(event *Event, current *evaluation, decision *Decision, at time.Time) {
	e.countDecision(event.Host, current.setting.agent, current.verdict, decision)
	if e.options.OnDecision != nil {
		e.options.OnDecision(&Trace{
			At: at, Event: event, Session: current.setting.session, Agent: current.setting.agent, Policy: current.project.status.Policy,
			Input: current.input, Reads: current.project.reads.Reads, Verdict: current.project.verdict, Decision: decision, Org: current.org.trace(),
		})
	}
}
