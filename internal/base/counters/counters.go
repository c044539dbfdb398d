// Package counters names what tmpolicy counts, and adds it up in bounded memory.
package counters

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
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

// The counters of what was decided, which the effect table names too. Rules tally more, under names of their own.
const (
	Decisions       = "decisions"
	RemovalsDecided = "removals_decided"
	CallsDenied     = "calls_denied"
	CallsAsked      = "calls_asked"
	RuleErrors      = "rule_errors"
	SecretsFound    = "secrets_found"
)

// The counters of what models' replies took. Their labels have a model and a tree.
const (
	InputTokens      = "input_tokens"
	OutputTokens     = "output_tokens"
	CacheReadTokens  = "cache_read_tokens"
	CacheWriteTokens = "cache_write_tokens"
)

// The counters of what rules in shadow mode would have done.
const (
	ShadowRemovals     = "shadow_removals"
	ShadowCallsDenied  = "shadow_calls_denied"
	ShadowCallsAsked   = "shadow_calls_asked"
	ShadowTexts        = "shadow_texts"
	ShadowSecretsFound = "shadow_secrets_found"
)

// Max bounds the counters and the tools, since models choose agents' names and servers choose tools'.
const Max = 10000

const maxTrees = 200

// Label says what a counter counts.
type Label struct {
	Name  string `json:"name"`
	Rule  string `json:"rule"`
	Role  string `json:"role"`
	Host  string `json:"host"`
	Model string `json:"model,omitempty"`
	// Tree is the root's id. Totals keep it apart from the rest, since there is no end of trees.
	Tree string `json:"tree,omitempty"`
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
	// Trees has the tokens of the trees that were last at work, by their roots' ids.
	Trees map[string]int `json:"trees,omitempty"`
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
	trees   *simplelru.LRU[string, int]
}

// Add adds each amount to the total of its label.
func (t *Totals) Add(counts []Counter) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.values == nil {
		t.values = map[Label]int{}
		t.trees, _ = simplelru.NewLRU[string, int](maxTrees, nil) // the size is positive
	}
	for _, count := range counts {
		label := count.Label
		if label.Tree != "" {
			before, _ := t.trees.Get(label.Tree)
			t.trees.Add(label.Tree, before+count.Value)
			label.Tree = ""
		}
		if len(t.values) >= Max && t.values[label] == 0 {
			label = Label{Name: label.Name, Rule: label.Rule, Role: "other"} // so that totals stay true
		}
		if len(t.values) >= 2*Max && t.values[label] == 0 {
			label.Name = "other"
		}
		t.values[label] += count.Value
	}
}

// Offer notes tools that a model was left with.
func (t *Totals) Offer(tools []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.offered == nil {
		t.offered = map[string]bool{}
	}
	for _, tool := range tools {
		if len(t.offered) < Max && !t.offered[tool] {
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
	if t.trees != nil && t.trees.Len() > 0 {
		report.Trees = map[string]int{}
		for _, tree := range t.trees.Keys() {
			report.Trees[tree], _ = t.trees.Peek(tree)
		}
	}
	slices.SortFunc(report.Counters, func(a, b Counter) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Role, b.Role), cmp.Compare(a.Host, b.Host), cmp.Compare(a.Model, b.Model))
	})
	return report
}

// RoleOf returns the label under which an agent is counted.
func RoleOf(agent string) string {
	return strings.ToLower(strings.TrimSpace(agent))
}

// Batch is what one decision or one edit adds to the counters.
type Batch struct {
	Role, Host, Model, Tree string
	Counters                []Counter
}

// Add adds to a rule's counter. It does nothing without a name or an amount.
func (b *Batch) Add(name, rule string, amount int) {
	for i := range b.Counters {
		if count := &b.Counters[i]; count.Name == name && count.Rule == rule {
			count.Value += amount
			return
		}
	}
	if name != "" && amount > 0 {
		b.Counters = append(b.Counters, Counter{Label{name, rule, b.Role, b.Host, b.Model, b.Tree}, amount})
	}
}
