package engine

import (
	"slices"
	"strconv"

	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

// The usual estimate. Each provider's tokenizer differs.
const bytesPerToken = 4

// Report has the Counters since the engine started, and the tools that were Offered to any model.
type Report = counters.Report

// Report returns the counters since the engine started.
func (e *Engine) Report() Report {
	return e.totals.Report()
}

// Count records what the caller really did with a plan.
func (e *Engine) Count(plan Plan, applied Applied) {
	batch, d := counters.Batch{Role: counters.RoleOf(plan.Agent), Host: plan.Host}, &plan.Decision
	for _, removed := range applied.Removed {
		rule := ""
		if i := slices.IndexFunc(d.Remove, func(removal Removal) bool { return removal.Tool == removed.Tool }); i >= 0 {
			rule = d.Remove[i].Rule
		}
		batch.Add(counters.ToolsRemoved, rule, 1)
		batch.Add(counters.BytesRemoved, rule, removed.Bytes)
		batch.Add(counters.TokensSaved, rule, (removed.Bytes+bytesPerToken/2)/bytesPerToken)
	}
	batch.Add(counters.SecretsFound, "", applied.Redacted)
	texts := func(name string, texts []Text) {
		for _, text := range texts {
			batch.Add(name, text.Rule, 1)
		}
	}
	texts(counters.NotesAdded, d.Notes)
	if applied.Keep > 0 {
		texts(counters.CompactionLines, d.Keep)
	}
	texts(counters.AdviceDelivered, d.Advice)
	e.totals.Add(batch.Counters)
	e.totals.Offer(applied.Offered)
	if e.options.OnCount != nil && batch.Counters != nil {
		e.options.OnCount(e.now(), batch.Counters)
	}
}

// countsOf returns what a decision adds to the counters.
func countsOf(p *pass, current *evaluation) []counters.Counter {
	batch := counters.Batch{Role: counters.RoleOf(current.placement.agent), Host: p.event.Host}
	batch.Add(counters.Decisions, "", 1)
	for _, item := range current.verdict.Items {
		if item.Effect == effects.Tally {
			amount, _ := strconv.Atoi(item.Field("amount")) // it is left out for 1
			batch.Add(item.Subject, item.Rule, max(amount, 1))
		} else if item.Row().Bookkeeping {
			batch.Add(item.Row().Counter, item.Rule, 1)
		}
	}
	// The engine may have overruled a refusal, or dropped a rewrite, so the rest is counted as it went out.
	for _, item := range p.items {
		if !item.Row().Bookkeeping {
			batch.Add(item.Row().Counter, item.Rule, 1)
		}
	}
	for _, item := range p.redaction.shadow {
		batch.Add(counters.ShadowSecretsFound, item.Rule, 1)
	}
	for _, l := range current.layers {
		for _, item := range l.verdict.Unapplied() {
			batch.Add(item.Row().ShadowCounter, item.Rule, 1)
		}
	}
	if p.event.Type == Usage {
		batch.Model, batch.Tree = p.event.Model, current.placement.scope.Root
		for _, field := range p.event.tokenFields() {
			batch.Add(field.name, "", int(field.count))
		}
	}
	return batch.Counters
}
