package daemon

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tmpolicy/tmpolicy/engine"
)

var unsafeInName = regexp.MustCompile(`\W`)

// metrics serves each of the engine's counters as tmpolicy_<name>_total.
func metrics(e *engine.Engine) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), counters{e})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

type counters struct{ engine *engine.Engine }

// Describe is empty, since rules can tally under names of their own.
func (counters) Describe(chan<- *prometheus.Desc) {}

func (c counters) Collect(metrics chan<- prometheus.Metric) {
	for _, counter := range c.engine.Report().Counters {
		name := unsafeInName.ReplaceAllString(counter.Name, "_")
		desc := prometheus.NewDesc("tmpolicy_"+name+"_total", strings.ReplaceAll(name, "_", " "), []string{"rule", "role", "host"}, nil)
		if metric, err := prometheus.NewConstMetric(desc, prometheus.CounterValue, float64(counter.Value), counter.Rule, counter.Role, counter.Host); err == nil {
			metrics <- metric
		}
	}
}
