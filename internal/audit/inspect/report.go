package inspect

import (
	"time"

	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/base/counters"
)

// Figures are totals by a counter's name.
type Figures map[string]int

// Report is the engine's counters, added up from the log.
type Report struct {
	From   time.Time          `json:"from,omitzero"`
	To     time.Time          `json:"to,omitzero"`
	Totals Figures            `json:"totals"`
	ByRule map[string]Figures `json:"by_rule"`
	ByRole map[string]Figures `json:"by_role"`
	ByHost map[string]Figures `json:"by_host"`
	// ByModel and ByTree have only tokens. A tree goes by its root's id.
	ByModel map[string]Figures `json:"by_model"`
	ByTree  map[string]Figures `json:"by_tree"`
	// Counters are as /metrics labels them.
	Counters []counters.Counter `json:"counters"`
}

// Count adds up a log.
func Count(log *decisionlog.Reader) (Report, error) {
	report := Report{Totals: Figures{}, ByRule: map[string]Figures{}, ByRole: map[string]Figures{}, ByHost: map[string]Figures{}}
	report.ByModel, report.ByTree = map[string]Figures{}, map[string]Figures{}
	var totals counters.Totals
	for entry, err := range log.Entries() {
		if err != nil {
			return report, err
		}
		if report.To = entry.At; report.From.IsZero() {
			report.From = entry.At
		}
		totals.Add(entry.Counts)
		for _, counter := range entry.Counts {
			if counter.Tree != "" {
				add(report.ByTree, counter.Tree, counter)
				add(report.ByModel, counter.Model, counter)
			}
		}
	}
	report.Counters = totals.Report().Counters
	for _, counter := range report.Counters {
		if report.Totals[counter.Name] += counter.Value; counter.Name == decisionlog.Dropped {
			continue
		}
		if counter.Rule != "" {
			add(report.ByRule, counter.Rule, counter)
		}
		add(report.ByRole, counter.Role, counter)
		add(report.ByHost, counter.Host, counter)
	}
	return report, nil
}

func add(groups map[string]Figures, key string, counter counters.Counter) {
	if groups[key] == nil {
		groups[key] = Figures{}
	}
	groups[key][counter.Name] += counter.Value
}
