package decisionlog

import (
	"github.com/go-json-experiment/json"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/rules"
)

// Pending is a decision on its way somewhere other than the log, under the log's rule on text.
type Pending struct {
	// Bytes is its rough size in memory.
	Bytes int
	draft *draft
}

// Take does the part of an export that cannot wait until after engine.Options.OnDecision.
func Take(trace *engine.Trace) Pending {
	d, bytes := newDraft(trace)
	return Pending{bytes, d}
}

// Exporter does the rest. It is for one goroutine.
type Exporter struct {
	phrasesOf func(*rules.Policy) *phrases
}

// NewExporter returns an Exporter.
func NewExporter() Exporter {
	return Exporter{newWriter("", Limits{}).phrasesOf}
}

// Body returns the decision as the log would hold it.
func (e Exporter) Body(pending Pending) (body Body, err error) {
	if err = pending.draft.encode(e.phrasesOf); err == nil {
		err = json.Unmarshal(pending.draft.encoded, &body, encoding)
	}
	return body, err
}
