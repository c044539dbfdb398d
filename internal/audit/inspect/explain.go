package inspect

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/audit/explain"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
	"github.com/tmpolicy/tmpolicy/rules"
)

// Explanation is why a decision came out as it did.
type Explanation struct {
	Decision
	Call   string           `json:"call,omitempty"`
	Layers []LayerExplained `json:"layers"`
}

// LayerExplained is one policy's part in a decision.
type LayerExplained struct {
	Name     string `json:"name"`
	Dir      string `json:"dir,omitempty"`
	Revision string `json:"revision,omitempty"`
	// Caveat says why the clauses are missing, or may not be the ones that ran.
	Caveat   string         `json:"caveat,omitempty"`
	Input    jsontext.Value `json:"input"`
	Withheld []string       `json:"withheld,omitempty"`

	Rules []Firing `json:"rules"`
	// Reads are those of the rules that fired, or all if none did.
	Reads []decisionlog.Read `json:"reads"`
}

// Firing is a rule that had something to say.
type Firing struct {
	Rule string `json:"rule"`
	// Items is empty for a rule that only tallied, or whose gate lost to another rule's.
	Items []effects.Item `json:"items"`
	// Clauses are those that fired. If the replay Lacks something, they are those that may have.
	Clauses []explain.Clause `json:"clauses"`
	Lacks   []string         `json:"lacks,omitempty"`

	reads [][]string
}

func (f Firing) mayHaveRead(read decisionlog.Read) bool {
	return f.Lacks != nil || slices.ContainsFunc(f.reads, func(path []string) bool {
		return slices.Equal(path[:min(len(path), len(read.Path))], read.Path)
	})
}

// Explain replays a decision under the policies that made it.
func Explain(ctx context.Context, dir decisionlog.Dir, entry decisionlog.Entry) (Explanation, error) {
	explanation := Explanation{Decision: Decision{entry.ID, entry.At, OutcomeOf(entry.Body)}, Call: entry.Call}
	for i := range entry.Layers {
		layer := &entry.Layers[i]
		explained := LayerExplained{
			Name: layer.Name, Dir: layer.Dir, Revision: layer.Revision, Input: layer.Input, Withheld: layer.Withheld, Reads: layer.Reads,
		}
		if layer.Revision == "" {
			explained.Caveat = "no policy was in force"
		} else if policy, err := policyOf(dir, layer); err != nil {
			explained.Caveat = "the policy of that time cannot be loaded: " + err.Error()
		} else if explained.Rules, err = firings(ctx, policy, layer, entry.Tool); err != nil {
			return explanation, err
		} else if !layer.SameBuiltins() {
			explained.Caveat = "the built-in rules have changed since, and the clauses are today's"
		}
		if explained.Rules != nil {
			explained.Reads = slices.DeleteFunc(slices.Clone(layer.Reads), func(read decisionlog.Read) bool {
				return !slices.ContainsFunc(explained.Rules, func(firing Firing) bool { return firing.mayHaveRead(read) })
			})
		}
		explanation.Layers = append(explanation.Layers, explained)
	}
	return explanation, nil
}

func firings(ctx context.Context, policy *rules.Policy, layer *decisionlog.Layer, tool string) (found []Firing, _ error) {
	replay, err := newRecording(layer)
	if err != nil {
		return nil, err
	}
	accounts, err := explain.Accounts(ctx, policy, replay.input, replay, nil)
	items, cannotAsk := verdictItems(&layer.Verdict, tool), replay.input.Get(ast.InternedTerm("cannot_ask")) != nil
	for _, account := range accounts {
		firing := Firing{Rule: account.Rule, Lacks: replay.lacks(account), reads: account.Reads}
		for _, clause := range account.Clauses {
			mayHave := firing.Lacks != nil && slices.ContainsFunc(items, func(item effects.Item) bool { return mayComeFrom(item, account.Rule, clause, cannotAsk) })
			if mayHave || firing.Lacks == nil && clause.Fired {
				if !strings.HasPrefix(clause.File, policyfile.BuiltinDir+"/") {
					clause.File = filepath.Join(layer.Dir, clause.File)
				}
				firing.Clauses = append(firing.Clauses, clause)
			}
		}
		delegates := slices.ContainsFunc(firing.Clauses, func(clause explain.Clause) bool { return clause.Effect == effects.Delegates })
		for _, item := range items {
			if item.Rule == account.Rule || item.Effect == effects.Delegates && delegates {
				firing.Items = append(firing.Items, item)
			}
		}
		if firing.Items != nil || firing.Clauses != nil {
			found = append(found, firing)
		}
	}
	return found, err
}

// mayComeFrom allows for a call that is denied because its tool is removed, or because the host cannot ask.
func mayComeFrom(i effects.Item, rule string, clause explain.Clause, cannotAsk bool) bool {
	if i.Rule != rule && i.Effect != effects.Delegates {
		return false
	}
	return i.Effect == clause.Effect || i.Effect == effects.Deny && (clause.Effect == effects.Ask && cannotAsk || clause.Effect == effects.Remove && clause.Fired)
}
