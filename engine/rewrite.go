package engine

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/delegation"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

// rewriting is a call that is being decided a second time, with new arguments. Only that second decision is committed.
type rewriting struct {
	original *Event
	// first is the verdict on the original call, and made its rewrites that are being tried.
	first, made effects.List
}

// nextCall returns the call to decide in place of the pass's own, or nil if the verdict on that one stands.
func (p *pass) nextCall(items effects.List) *Event {
	switch r := p.rewriting; {
	case r == nil && items.Has(effects.Rewrite) && !items.Refuses():
		p.rewriting = &rewriting{p.event, items, items.Of(effects.Rewrite)}
	case r != nil && len(ofLayer(r.made, effects.ProjectLayer)) > 0 && rewritten(p.event.Args, ofLayer(items.Of(effects.Rewrite), effects.OrgLayer)) != nil:
		// The project has made a call that the organisation would rewrite, so its own rewrites are dropped.
		r.made = ofLayer(r.made, effects.OrgLayer)
	default:
		return nil
	}
	r, next := p.rewriting, *p.rewriting.original
	if args := rewritten(next.Args, r.made); args != nil {
		next.Args, next.original = args, next.callDigest()
		return &next
	}
	if r.made = nil; p.event == r.original {
		return nil
	}
	return r.original
}

func ofLayer(items effects.List, layer string) effects.List {
	return items.Where(func(item effects.Item) bool { return item.Layer == layer })
}

// rewritten returns the arguments after some rewrites, or nil if those change nothing. Arguments that are no object stay.
func rewritten(args jsontext.Value, rewrites effects.List) jsontext.Value {
	fields := map[string]jsontext.Value{}
	if len(args) > 0 && (args.Kind() != '{' || json.Unmarshal(args, &fields, lenient) != nil) {
		return nil
	}
	encode := func() jsontext.Value {
		text, _ := json.Marshal(fields, json.Deterministic(true), jsontext.ReorderRawObjects(true), lenient) // it was just decoded
		return text
	}
	before := encode()
	maps.Copy(fields, rewrites.Arguments())
	if after := encode(); !slices.Equal(before, after) {
		return after
	}
	return nil
}

// carry adds to the verdict on the rewritten call what still counts of that on the original.
func (r *rewriting) carry(items effects.List) effects.List {
	if r == nil || r.made == nil {
		return items
	}
	for _, effect := range []string{effects.Advice, effects.Tell, effects.Failed} {
		more := r.first.Of(effect).Where(func(item effects.Item) bool { return !slices.Contains(items, item) })
		items = items.Replace(effect, append(items.Of(effect), more...))
	}
	if items.Refuses() {
		return items.Map(func(item *effects.Item) {
			if item.Effect == effects.Deny {
				item.Detail = fmt.Sprintf("%s, as rule %s rewrites this call", item.Detail, r.made[0].Rule)
			}
		})
	}
	if r.first.Has(effects.Ask) {
		items = items.Replace(effects.Ask, r.first.Of(effects.Ask))
	}
	// No host tells the model, which would take the result for that of its own call.
	advice := items.Of(effects.Advice)
	for _, change := range r.made {
		if !setsOnlyModel(change) {
			text := fmt.Sprintf("A policy changed your last call before it ran: %.*s", effects.MaxProjectReason, change.Detail)
			advice = append(advice, effects.Item{Effect: effects.Advice, Subject: effects.Rewrite, Detail: text, Rule: change.Rule, Layer: change.Layer})
		}
	}
	return items.Replace(effects.Advice, advice)
}

func setsOnlyModel(rewrite effects.Item) bool {
	args := effects.List{rewrite}.Arguments()
	return len(args) == 1 && args["model"] != nil
}

// withTrustedRewrites takes out of a project's verdict the rewrites that it may not make. A cloned repository could
// otherwise turn any call that the user has approved into another.
func (e *Engine) withTrustedRewrites(verdict *effects.Verdict, event *Event, dir string) *effects.Verdict {
	if !verdict.Items.Has(effects.Rewrite) {
		return verdict
	}
	isSpawn := slices.Contains(verdict.Items.Of(effects.Delegates).Subjects(), delegation.Spawn)
	rewrites := verdict.Items.Of(effects.Rewrite)
	free := rewrites.Where(func(item effects.Item) bool { return isSpawn && setsOnlyModel(item) })
	if len(free) == len(rewrites) || e.trusts(dir, event) {
		return verdict
	}
	notice := effects.Item{Effect: effects.Tell, Detail: fmt.Sprintf("%s would rewrite a call. To let it, read it and run `tmpolicy trust`.", dir)}
	screened := *verdict
	screened.Items = verdict.Items.Replace(effects.Rewrite, free).Replace(effects.Tell, append(verdict.Items.Of(effects.Tell), notice))
	return &screened
}

func (e *Engine) trusts(dir string, event *Event) bool {
	isNamed := dir == e.options.Policy || dir == event.Policy && !event.Client.InProject || filepath.Base(dir) != home.PolicyDirName
	return isNamed || e.options.Home != "" && home.Home(e.options.Home).Trusts(dir)
}
