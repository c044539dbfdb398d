package inspect

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/audit/explain"
	"github.com/tmpolicy/tmpolicy/internal/base/terms"
	"github.com/tmpolicy/tmpolicy/internal/policy/inputs"
	"github.com/tmpolicy/tmpolicy/rules"
)

// recording is a logged layer, made ready to replay. It is the replay's rules.Graph.
type recording struct {
	*decisionlog.Layer
	input     ast.Object
	documents map[string]ast.Value
	// missed says that a rule read something of the graph that the log lacks.
	missed bool
}

func newRecording(layer *decisionlog.Layer) (*recording, error) {
	input, err := ast.ValueFromReader(bytes.NewReader(layer.Input))
	r := &recording{Layer: layer, documents: map[string]ast.Value{}}
	if r.input, _ = input.(ast.Object); r.input == nil || r.input.Get(ast.InternedTerm("type")) == nil {
		return nil, errors.Join(errors.New("the logged input is no event"), err)
	}
	// What an earlier release logged has neither of these.
	for field, isDue := range map[string]bool{"signals": true, "actions": terms.Text(r.input, "type") == string(engine.ToolCall)} {
		if isDue && terms.Child(r.input, field) == nil && !slices.Contains(r.Withheld, field) {
			r.Layer = new(*r.Layer)
			r.Withheld = append(slices.Clip(r.Withheld), field)
		}
	}
	for _, read := range slices.Concat(layer.Around, layer.Reads) {
		var document ast.Value
		if read.Value != nil {
			if document, err = ast.ValueFromReader(bytes.NewReader(read.Value)); err != nil {
				return nil, err
			}
		}
		r.documents[keyOf(read.Path)] = document
	}
	return r, nil
}

func keyOf(path []string) (key string) {
	for _, step := range path {
		key += strconv.Itoa(len(step)) + ":" + step
	}
	return key
}

func (r *recording) Read(path []string) (ast.Value, []string) {
	document, isKnown := r.lookUp(path)
	r.missed = r.missed || !isKnown
	return document, nil
}

// lookUp tells a document that was not there, which is nil, from one that the log lacks.
func (r *recording) lookUp(path []string) (document ast.Value, isKnown bool) {
	length := len(path)
	for ; length >= 0 && !isKnown; length-- {
		document, isKnown = r.documents[keyOf(path[:length])]
	}
	if !isKnown || slices.ContainsFunc(path, isWithheld) {
		return nil, false
	}
	for _, step := range path[length+1:] {
		if document == nil {
			break
		}
		inner, err := document.Find(ast.Ref{stepInto(document, step)})
		if err != nil {
			return nil, !hidesMembers(document)
		}
		document = inner
	}
	return document, document == nil || !isWithheld(document.String())
}

func stepInto(document ast.Value, step string) *ast.Term {
	if _, isArray := document.(*ast.Array); isArray {
		if index, err := strconv.Atoi(step); err == nil {
			return ast.InternedTerm(index)
		}
	}
	return ast.StringTerm(step)
}

func hidesMembers(document ast.Value) bool {
	object, isObject := document.(ast.Object)
	return isObject && slices.ContainsFunc(object.Keys(), func(key *ast.Term) bool { return isWithheld(key.String()) })
}

func isWithheld(text string) bool {
	return strings.Contains(text, decisionlog.Withheld)
}

// lacks returns what a rule asked for on a replay that the log does not have.
func (r *recording) lacks(account explain.Account) (lacking []string) {
	for _, field := range account.Fields {
		if slices.Contains(r.Withheld, field) || !inputs.IsKnown(field) && slices.Contains(r.Withheld, decisionlog.OtherFields) {
			lacking = append(lacking, "input."+field)
		}
	}
	if account.WholeInput && len(r.Withheld) > 0 {
		lacking = []string{"the whole input"}
	}
	for _, path := range account.Reads {
		if _, isKnown := r.lookUp(path); !isKnown {
			lacking = append(lacking, strings.Join(append([]string{"data.graph"}, path[:min(1, len(path))]...), "."))
		}
	}
	if account.Volatile {
		lacking = append(lacking, "the time, or chance")
	}
	slices.Sort(lacking)
	return slices.Compact(lacking)
}

// policyOf compiles the policy that a layer was evaluated under.
func policyOf(dir decisionlog.Dir, layer *decisionlog.Layer) (*rules.Policy, error) {
	source, err := dir.Source(layer)
	if err != nil {
		return nil, err
	}
	return rules.Compile(source)
}
