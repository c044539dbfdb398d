package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tmpolicy/tmpolicy/rules"
)

// The counters of what adapters really applied.
const (
	ToolsRemoved    = "tools_removed"
	BytesRemoved    = "bytes_removed"
	TokensSaved     = "tokens_saved"
	NotesAdded      = "notes_added"
	CompactionLines = "compaction_lines"
	AdviceDelivered = "advice_delivered"
)

// The counters of what was decided. Rules tally more, under names of their own.
const (
	Decisions       = "decisions"
	RemovalsDecided = "removals_decided"
	CallsDenied     = "calls_denied"
	CallsAsked      = "calls_asked"
	RuleErrors      = "rule_errors"
)

// The counters of what rules in shadow mode would have done.
const (
	ShadowRemovals    = "shadow_removals"
	ShadowCallsDenied = "shadow_calls_denied"
	ShadowCallsAsked  = "shadow_calls_asked"
	ShadowTexts       = "shadow_texts"
)

const (
	// Models choose agent names and servers choose tool names, so neither may grow without bound.
	maxCounters = 10000
	// The usual estimate. Each provider's tokenizer differs.
	bytesPerToken = 4
)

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

// Counter is a total, or an amount to add to one.
type Counter struct {
	Label
	Value int `json:"value"`
}

// Report is a set of counters.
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

// Totals adds up counters in bounded memory. The zero value is ready, and safe for concurrent use.
type Totals struct {
	mu      sync.Mutex
	values  map[Label]int
	offered map[string]bool
}

// Add adds each amount to the total of its label.
func (t *Totals) Add(counts []Counter) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.values == nil {
		t.values = map[Label]int{}
	}
	for _, count := range counts {
		label := count.Label
		if len(t.values) >= maxCounters && t.values[label] == 0 {
			label = Label{Name: label.Name, Rule: label.Rule, Role: "other"} // so that totals stay true
		}
		if len(t.values) >= 2*maxCounters && t.values[label] == 0 {
			label.Name = "other"
		}
		t.values[label] += count.Value
	}
}

func (t *Totals) offer(tools []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.offered == nil {
		t.offered = map[string]bool{}
	}
	for _, tool := range tools {
		if len(t.offered) < maxCounters && !t.offered[tool] {
			t.offered[strings.Clone(tool)] = true // it may be a slice of a whole request
		}
	}
}

// Report returns the totals, sorted.
func (t *Totals) Report() Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	report := Report{Offered: slices.Sorted(maps.Keys(t.offered))}
	for label, value := range t.values {
		report.Counters = append(report.Counters, Counter{label, value})
	}
	slices.SortFunc(report.Counters, func(a, b Counter) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Role, b.Role), cmp.Compare(a.Host, b.Host))
	})
	return report
}

// Report returns the counters since the engine started.
func (e *Engine) Report() Report {
	return e.counters.Report()
}

// Count records what an adapter applied.
func (e *Engine) Count(applied Applied) {
	counts := newCounts(applied.Agent, applied.Host)
	for _, removed := range applied.Removed {
		counts.add(ToolsRemoved, removed.Rule, 1)
		counts.add(BytesRemoved, removed.Rule, removed.Bytes)
		counts.add(TokensSaved, removed.Rule, (removed.Bytes+bytesPerToken/2)/bytesPerToken)
	}
	counts.texts(NotesAdded, applied.Notes)
	counts.texts(CompactionLines, applied.Keep)
	counts.texts(AdviceDelivered, applied.Advice)
	e.counters.Add(counts.list)
	e.counters.offer(applied.Offered)
	if e.options.OnCount != nil && len(counts.list) > 0 {
		e.options.OnCount(e.now(), counts.list)
	}
}

// counts is what one decision or one edit adds to the counters.
type counts struct {
	role, host string
	list       []Counter
}

func newCounts(agent, host string) counts {
	return counts{role: RoleOf(agent), host: host}
}

// RoleOf returns the label under which an agent is counted.
func RoleOf(agent string) string {
	return strings.ToLower(strings.TrimSpace(agent))
}

func (c *counts) add(name, rule string, amount int) {
	for i := range c.list {
		if count := &c.list[i]; count.Name == name && count.Rule == rule {
			count.Value += amount
			return
		}
	}
	if amount > 0 {
		c.list = append(c.list, Counter{Label{name, rule, c.role, c.host}, amount})
	}
}

func (c *counts) texts(name string, texts []rules.Text) {
	for _, text := range texts {
		c.add(name, text.Rule, 1)
	}
}

func (c *counts) removals(name string, removals []rules.Removal) {
	for _, removal := range removals {
		c.add(name, removal.Rule, 1)
	}
}

func (c *counts) gate(denied, asked string, gate *rules.Gate) {
	switch {
	case gate == nil:
	case gate.Effect == rules.Deny:
		c.add(denied, gate.Rule, 1)
	default:
		c.add(asked, gate.Rule, 1)
	}
}

func (c *counts) decision(decision *Decision, tallies []rules.Tally) {
	c.add(Decisions, "", 1)
	c.removals(RemovalsDecided, decision.Remove)
	c.gate(CallsDenied, CallsAsked, decision.Gate)
	for _, failure := range decision.Errors {
		c.add(RuleErrors, failure.Rule, 1)
	}
	for _, tally := range tallies {
		c.add(tally.Name, tally.Rule, cmp.Or(tally.Amount, 1))
	}
}

func (c *counts) shadow(shadow rules.Effects) {
	c.removals(ShadowRemovals, shadow.Remove)
	c.gate(ShadowCallsDenied, ShadowCallsAsked, shadow.Gate)
	c.texts(ShadowTexts, slices.Concat(shadow.Notes, shadow.Keep, shadow.Advice))
}
