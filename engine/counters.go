package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tmpolicy/tmpolicy/rules"
)

// The names of the counters, besides those that rules tally. The first five count what adapters
// really applied, not what was decided.
const (
	ToolsRemoved    = "tools_removed"
	BytesRemoved    = "bytes_removed"
	NotesAdded      = "notes_added"
	CompactionLines = "compaction_lines"
	AdviceDelivered = "advice_delivered"
	CallsDenied     = "calls_denied"
	CallsAsked      = "calls_asked"
	RuleErrors      = "rule_errors"
)

// Models choose agent names and servers choose tool names, so neither may grow without bound.
const maxCounters = 10000

// Applied is what an adapter really did to one request.
type Applied struct {
	Session, Agent, Host string
	Removed              []RemovedTool
	// Offered is the tools that the model was left with.
	Offered             []string
	Notes, Keep, Advice []rules.Text
}

// RemovedTool is a tool that left a request. Bytes is 0 where the host does not show definitions.
type RemovedTool struct {
	Tool, Rule string
	Bytes      int
}

// Label says what a counter counts.
type Label struct {
	Name string `json:"name"`
	Rule string `json:"rule"`
	Role string `json:"role"`
	Host string `json:"host"`
}

// Counter is a running total since the engine started.
type Counter struct {
	Label
	Value int `json:"value"`
}

// Report is the engine's counters.
type Report struct {
	Counters []Counter `json:"counters"`
	// Offered lists every tool that was still in a request after removal.
	Offered []string `json:"offered"`
}

// Total adds up the counters of a name.
func (r Report) Total(name string) (total int) {
	for _, counter := range r.Counters {
		if counter.Name == name {
			total += counter.Value
		}
	}
	return total
}

type counters struct {
	sync.Mutex
	totals  map[Label]int
	offered map[string]bool
}

func (c *counters) add(name, rule, agent, host string, amount int) {
	if amount == 0 {
		return
	}
	label := Label{name, rule, strings.ToLower(strings.TrimSpace(agent)), host}
	c.Lock()
	defer c.Unlock()
	if c.totals[label] == 0 && len(c.totals) >= maxCounters {
		label = Label{Name: name, Rule: rule, Role: "other"} // so that totals stay true
	}
	if c.totals[label] == 0 && len(c.totals) >= 2*maxCounters {
		label.Name = "other"
	}
	c.totals[label] += amount
}

func (e *Engine) countDecision(host, agent string, verdict *rules.Verdict, decision *Decision) {
	if gate := decision.Gate; gate != nil {
		e.counters.add(map[string]string{rules.Deny: CallsDenied, rules.Ask: CallsAsked}[gate.Effect], gate.Rule, agent, host, 1)
	}
	for _, failure := range decision.Errors {
		e.counters.add(RuleErrors, failure.Rule, agent, host, 1)
	}
	for _, tally := range verdict.Tally {
		e.counters.add(tally.Name, tally.Rule, agent, host, 1)
	}
}

// Count records what an adapter applied.
func (e *Engine) Count(applied Applied) {
	for _, removed := range applied.Removed {
		e.counters.add(ToolsRemoved, removed.Rule, applied.Agent, applied.Host, 1)
		e.counters.add(BytesRemoved, removed.Rule, applied.Agent, applied.Host, removed.Bytes)
	}
	for name, texts := range map[string][]rules.Text{NotesAdded: applied.Notes, CompactionLines: applied.Keep, AdviceDelivered: applied.Advice} {
		for _, text := range texts {
			e.counters.add(name, text.Rule, applied.Agent, applied.Host, 1)
		}
	}
	e.counters.Lock()
	defer e.counters.Unlock()
	for _, tool := range applied.Offered {
		if len(e.counters.offered) < maxCounters && !e.counters.offered[tool] {
			e.counters.offered[strings.Clone(tool)] = true // it may be a slice of a whole request
		}
	}
}

// Report returns the counters, sorted.
func (e *Engine) Report() Report {
	e.counters.Lock()
	defer e.counters.Unlock()
	report := Report{Offered: slices.Sorted(maps.Keys(e.counters.offered))}
	for label, value := range e.counters.totals {
		report.Counters = append(report.Counters, Counter{label, value})
	}
	slices.SortFunc(report.Counters, func(a, b Counter) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Role, b.Role), cmp.Compare(a.Host, b.Host))
	})
	return report
}
