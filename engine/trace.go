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
}

func (e *Engine) record(event *Event, current *evaluation, decision *Decision, at time.Time) {
	e.countDecision(event.Host, current.setting.agent, current.verdict, decision)
	if e.options.OnDecision != nil {
		e.options.OnDecision(&Trace{
			At: at, Event: event, Session: current.setting.session, Agent: current.setting.agent, Policy: current.status.Policy,
			Input: current.input, Reads: current.reads.Reads, Verdict: current.verdict, Decision: decision,
		})
	}
}
