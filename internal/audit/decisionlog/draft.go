package decisionlog

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// Rough sizes in memory, for the bound on the queue.
const (
	draftBytes    = 1 << 10
	documentBytes = 256
	toolBytes     = 128
)

// An event with more text than this is logged without it, whatever the policy says.
const maxTextBytes = 1 << 20

// plainFields are the input's fields that hold names and flags. Any other may hold text.
var plainFields = []string{
	"type", "session", "agent", "parent", "root", "host", "workspace", "policy",
	"status", "tools", "call", "tool", "error", "cannot_ask", "repeated",
}

var textFields = []string{"text", "args", "commands", "paths"}

// IsOtherField reports whether OtherFields covers a field of the input.
func IsOtherField(name string) bool {
	return !slices.Contains(plainFields, name) && !slices.Contains(textFields, name) && name != "unparsed"
}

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
	verdict       rules.Verdict

	keepsText bool
	withheld  []string
	call      string
}

func evaluationsOf(trace *engine.Trace) (evaluations []evaluation) {
	add := func(layer string, part *engine.LayerTrace) {
		e := evaluation{layer: layer, policy: part.Policy, input: trace.Input, reads: part.Reads, verdict: *part.Verdict}
		if part.Around != nil {
			e.around = part.Around.Reads
		}
		evaluations = append(evaluations, e)
	}
	if trace.Org != nil {
		add(engine.OrgLayer, trace.Org)
	}
	add(engine.ProjectLayer, trace.Project)
	return evaluations
}

// newDraft does only what cannot wait: it copies what the caller may change, and lets go of
// text that will not be logged. It returns the draft's rough size.
func newDraft(trace *engine.Trace) (*draft, int) {
	event, decision := trace.Event, *trace.Decision
	decision.Remove, decision.Errors = slices.Clone(decision.Remove), slices.Clone(decision.Errors)
	decision.Notes, decision.Keep, decision.Advice = slices.Clone(decision.Notes), slices.Clone(decision.Keep), slices.Clone(decision.Advice)
	decision.Gate, decision.Delegation = copyOf(decision.Gate), copyOf(decision.Delegation)
	d := &draft{evaluations: evaluationsOf(trace), body: &Body{
		Type: event.Type, Session: trace.Session, Agent: trace.Agent, Host: event.Host, Tool: event.Tool,
		Decision: decision, Counts: slices.Clone(trace.Counts),
	}}
	bytes, textBytes := draftBytes+toolBytes*len(event.Tools)+textsBytes(decision.Advice), len(event.Text)+len(event.Args)+len(event.Extra)
	for i := range d.evaluations {
		e := &d.evaluations[i]
		allowed := i == 0 || d.evaluations[0].keepsText // a project cannot log what its organisation does not
		if e.keepsText = allowed && e.policy != nil && e.policy.LogText && textBytes <= maxTextBytes; e.keepsText {
			bytes += 2 * textBytes
		} else {
			e.withholdText()
			d.body.Decision.Delegation = outline(d.body.Decision.Delegation)
		}
		bytes += e.bytes()
	}
	return d, bytes
}

func (e *evaluation) withholdText() {
	plain := ast.NewObjectWithCapacity(e.input.Len())
	e.input.Foreach(func(key, value *ast.Term) {
		_, isFlag := value.Value.(ast.Boolean)
		switch name := string(key.Value.(ast.String)); {
		case name == "call":
			e.call = string(value.Value.(ast.String))
			plain.Insert(key, ast.StringTerm(thisCall))
		case slices.Contains(plainFields, name), name == "unparsed" && isFlag:
			plain.Insert(key, value)
		case slices.Contains(textFields, name):
			e.withheld = append(e.withheld, name)
		case !slices.Contains(e.withheld, OtherFields):
			e.withheld = append(e.withheld, OtherFields)
		}
	})
	slices.Sort(e.withheld)
	e.input, e.verdict.Delegation = plain, outline(e.verdict.Delegation)
}

// outline keeps of a delegation only what the graph shows of its child as well.
func outline(found *rules.Delegation) *rules.Delegation {
	if found == nil {
		return nil
	}
	return &rules.Delegation{Kind: found.Kind, Child: found.Child, AgentType: found.AgentType, Background: found.Background, Status: found.Status}
}

func (e *evaluation) bytes() int {
	verdict := &e.verdict
	bytes := textsBytes(verdict.Notes) + textsBytes(verdict.Keep) + textsBytes(verdict.Advice)
	if verdict.Gate != nil {
		bytes += len(verdict.Gate.Reason)
	}
	for _, fact := range verdict.Remember {
		bytes += len(fact.Value)
	}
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

func textsBytes(texts []rules.Text) (bytes int) {
	for _, text := range texts {
		bytes += len(text.Text)
	}
	return bytes
}

func copyOf[T any](value *T) *T {
	if value == nil {
		return nil
	}
	return new(*value)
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
	if layer.Input, err = appendJSON(nil, e.input); err != nil {
		return layer, err
	}
	if !e.keepsText {
		s.verdict(&layer.Verdict)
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
			if logged[i].Value, err = appendJSON(nil, read.Value); err != nil {
				return nil, err
			}
		}
	}
	return logged, nil
}
