package decisionlog

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/terms"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/policy/inputs"
	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// Rough sizes in memory, for the bound on the queue.
const (
	draftBytes    = 1 << 10
	documentBytes = 256
	toolBytes     = 128
)

// An event with more text than this, or with a secret, is logged without it, whatever the policy says.
const maxTextBytes = 1 << 20

// draft is a body on its way to the disk. Once it is queued, only the writer touches it.
type draft struct {
	// These go once the body is encoded.
	body        *Body
	evaluations []evaluation

	sources []revision
	digest  string
	encoded []byte
}

type revision struct {
	id    string
	files map[string]string
}

// evaluation is a layer that is not yet scrubbed or encoded.
type evaluation struct {
	layer         string
	policy        *rules.Policy
	input         ast.Object
	reads, around []state.Read
	verdict       effects.Verdict

	keepsText bool
	withheld  []string
	call      string
}

// newDraft does only what cannot wait: it lets go of text that will not be logged. It returns the draft's rough size.
func newDraft(trace *engine.Trace) (*draft, int) {
	event := trace.Event
	d := &draft{body: &Body{
		Type: event.Type, Session: trace.Session, Agent: trace.Agent, Host: event.Host, Tool: event.Tool,
		Decision: trace.Items, Counts: trace.Counts,
	}}
	bytes, textBytes := draftBytes+toolBytes*len(event.Tools), len(event.Text)+len(event.Args)+len(event.Extra)
	keepsText := textBytes <= maxTextBytes && !trace.Items.Has(effects.Redact)
	for _, layer := range trace.Layers {
		// The organisation's comes first, and a project cannot log what that does not.
		keepsText = keepsText && layer.Policy != nil && layer.Policy.LogText
		e := evaluation{layer: layer.Name, policy: layer.Policy, input: layer.Input, reads: layer.Reads, verdict: *layer.Verdict, keepsText: keepsText}
		// Every result has the same long list of patterns, of which only those that matched are of interest.
		isIdle := func(item effects.Item) bool {
			return item.Effect == effects.Redact && !slices.Contains(trace.Items.Of(effects.Redact).Subjects(), item.Subject)
		}
		e.verdict.Items, e.verdict.Shadow = e.verdict.Items.Without(isIdle), e.verdict.Shadow.Without(isIdle)
		if layer.Nearby != nil {
			e.around = layer.Nearby.Reads
		}
		if keepsText {
			bytes += 2 * textBytes
		} else {
			e.withholdText()
			d.body.Decision = loggable(d.body.Decision)
		}
		d.evaluations, bytes = append(d.evaluations, e), bytes+e.bytes()
	}
	return d, bytes + itemsBytes(d.body.Decision.Of(effects.Advice))
}

func itemsBytes(items effects.List) (bytes int) {
	for _, item := range items {
		bytes += len(item.Subject) + len(item.Detail) + len(item.More)
	}
	return bytes
}

func (e *evaluation) withholdText() {
	plain := ast.NewObjectWithCapacity(e.input.Len())
	e.input.Foreach(func(key, value *ast.Term) {
		switch name := string(key.Value.(ast.String)); {
		case name == "call":
			e.call = string(value.Value.(ast.String))
			plain.Insert(key, ast.StringTerm(thisCall))
		case inputs.Table()[name].Safe:
			plain.Insert(key, value)
		case inputs.IsKnown(name):
			e.withheld = append(e.withheld, name)
		case !slices.Contains(e.withheld, OtherFields):
			e.withheld = append(e.withheld, OtherFields)
		}
	})
	slices.Sort(e.withheld)
	e.input, e.verdict.Items, e.verdict.Shadow = plain, loggable(e.verdict.Items), loggable(e.verdict.Shadow)
}

func (e *evaluation) bytes() int {
	bytes := itemsBytes(e.verdict.Items) + itemsBytes(e.verdict.Shadow)
	for _, reads := range [][]state.Read{e.reads, e.around} {
		for _, read := range reads {
			bytes += documentBytes
			if collection, ok := read.Value.(ast.Object); ok && len(read.Path) < 2 {
				bytes += documentBytes * collection.Len()
			}
		}
	}
	return bytes
}

// encode scrubs and encodes the body, the first time that it is called.
func (d *draft) encode(phrasesOf func(*rules.Policy) *phrases) (err error) {
	if d.encoded != nil {
		return nil
	}
	body, s := *d.body, newScrubber(d.evaluations, phrasesOf)
	for _, e := range d.evaluations {
		layer, err := e.toLayer(s)
		if err != nil {
			return err
		}
		if body.Layers = append(body.Layers, layer); e.policy != nil {
			d.sources = append(d.sources, revision{e.policy.Revision, e.policy.Source.Files})
		}
	}
	if slices.ContainsFunc(d.evaluations, func(e evaluation) bool { return !e.keepsText }) {
		s.outcome(&body)
	}
	if d.encoded, err = json.Marshal(&body, encoding); err != nil {
		d.encoded = nil
		return err
	}
	sum := sha256.Sum256(d.encoded)
	d.digest, d.body, d.evaluations = fmt.Sprintf("%x", sum[:8]), nil, nil
	return nil
}

func (e evaluation) toLayer(s *scrubber) (layer Layer, err error) {
	layer = Layer{Name: e.layer, Builtins: builtinsDigest(), Withheld: e.withheld, Verdict: e.verdict}
	if e.policy != nil {
		layer.Dir, layer.Revision = e.policy.Source.Dir, e.policy.Revision
	}
	if layer.Input, err = terms.AppendJSON(nil, e.input); err != nil {
		return layer, err
	}
	if !e.keepsText {
		layer.Verdict.Items, layer.Verdict.Shadow = e.verdict.Items.Map(s.item), e.verdict.Shadow.Map(s.item)
	}
	if layer.Reads, err = e.toReads(s, e.reads); err != nil {
		return layer, err
	}
	layer.Around, err = e.toReads(s, slices.DeleteFunc(slices.Clone(e.around), func(near state.Read) bool {
		return slices.ContainsFunc(e.reads, func(read state.Read) bool { return slices.Equal(read.Path, near.Path) })
	}))
	return layer, err
}

func (e evaluation) toReads(s *scrubber, reads []state.Read) (logged []Read, err error) {
	logged = make([]Read, len(reads))
	for i, read := range reads {
		if !e.keepsText {
			read = s.read(read, e.call)
		}
		if logged[i].Path = read.Path; read.Value != nil {
			if logged[i].Value, err = terms.AppendJSON(nil, read.Value); err != nil {
				return nil, err
			}
		}
	}
	return logged, nil
}
