package decide_test

import (
	jsonv1 "encoding/json"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/loader"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
)

// rehearsal is what stock OPA needs to do the same work: each event's input, with the commands
// and paths parsed for it, and the part of the graph that the rules read.
type rehearsal struct {
	inputs [][]ast.Value
	graph  map[string]any
}

func rehearse(b *testing.B, policy string, lanes ...[]engine.Event) rehearsal {
	r := rehearsal{graph: map[string]any{}}
	e := newEngine(b, engine.Options{Policy: policy, OnDecision: func(trace *engine.Trace) {
		r.inputs[len(r.inputs)-1] = append(r.inputs[len(r.inputs)-1], trace.Project().Input)
		for _, read := range trace.Project().Reads {
			if read.Value == nil {
				continue
			}
			parent, last := r.graph, len(read.Path)-1
			for _, step := range read.Path[:last] {
				if parent[step] == nil {
					parent[step] = map[string]any{}
				}
				parent = parent[step].(map[string]any)
			}
			parent[read.Path[last]] = ast.MustJSON(read.Value)
		}
	}})
	for _, lane := range lanes {
		r.inputs = append(r.inputs, nil)
		decide(b, e, lane...)
	}
	return r
}

func toJSON(b *testing.B, value any) []byte {
	text, err := jsonv1.Marshal(value)
	require.NoError(b, err)
	return text
}

// preparedQuery is the usual way to embed OPA, with its store set up for reading.
func preparedQuery(b *testing.B, policy string, graph map[string]any) func(ast.Value) {
	loaded, err := loader.NewFileLoader().All([]string{policy})
	require.NoError(b, err)
	loaded.Documents["graph"] = graph
	options := []func(*rego.Rego){
		rego.Query("data.tmpolicy.decision"),
		rego.Store(inmem.NewFromObjectWithOpts(loaded.Documents, inmem.OptReturnASTValuesOnRead(true))),
	}
	for _, module := range loaded.ParsedModules() {
		options = append(options, rego.ParsedModule(module))
	}
	query, err := rego.New(options...).PrepareForEval(b.Context())
	require.NoError(b, err)
	return func(input ast.Value) {
		if results, err := query.Eval(b.Context(), rego.EvalParsedInput(input)); len(results) != 1 {
			b.Fatal("no decision: ", err)
		}
	}
}
