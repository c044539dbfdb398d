package daemon

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/base/counters"
)

var (
	unsafeInName = regexp.MustCompile(`\W`)
	treeTokens   = prometheus.NewDesc("tmpolicy_tree_tokens_total", "tokens of the trees that were last at work", []string{"tree"}, nil)
)

const (
	// DecisionHeader carries the id under which the log has a decision.
	DecisionHeader = "Tmpolicy-Decision"
	// FlushPath is answered once the log's files hold every decision so far.
	FlushPath = "/v1/log/flush"
)

func (d *daemon) flushLog(http.ResponseWriter, *http.Request) (any, error) {
	if d.log != nil {
		d.log.Flush()
	}
	return struct{}{}, nil
}

// metrics serves each of the engine's counters as tmpolicy_<name>_total.
func (d *daemon) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collector{d})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

type collector struct{ *daemon }

// Describe is empty, since rules can tally under names of their own.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	report := c.engine.Report()
	for tree, tokens := range report.Trees {
		if metric, err := prometheus.NewConstMetric(treeTokens, prometheus.CounterValue, float64(tokens), tree); err == nil {
			metrics <- metric
		}
	}
	all := report.Counters
	if c.log != nil {
		all = append(all, counters.Counter{Label: counters.Label{Name: decisionlog.Dropped}, Value: c.log.Dropped()})
	}
	for _, counter := range all {
		name := unsafeInName.ReplaceAllString(counter.Name, "_")
		var model prometheus.Labels
		if counter.Model != "" {
			model = prometheus.Labels{"model": counter.Model}
		}
		desc := prometheus.NewDesc("tmpolicy_"+name+"_total", strings.ReplaceAll(name, "_", " "), []string{"rule", "role", "host"}, model)
		if metric, err := prometheus.NewConstMetric(desc, prometheus.CounterValue, float64(counter.Value), counter.Rule, counter.Role, counter.Host); err == nil {
			metrics <- metric
		}
	}
}
