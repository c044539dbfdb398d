package rules

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/internal/base/terms"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
)

// Each rule reaches the input or the graph in a way that a careless analysis would miss.
var roundabout = map[string]string{
	"field":    `value := input.flavour`,
	"absent":   `default value := "none"` + "\n" + `value := "some" if { input.flavour == null }`,
	"get":      `value := object.get(input, "flavour", "none")`,
	"getpath":  `value := object.get(input, ["flavour"], "none")`,
	"computed": `value := input[concat("", ["fla", "vour"])]`,
	"whole":    `value := count(json.marshal(input))`,
	"copy":     `value := [object.get(x, "session", ""), x.flavour] if { x := input }`,
	"argument": `value := pick(input)` + "\n" + `pick(event) := event.flavour`,
	"imported": `import input.flavour` + "\n" + `value := flavour`,
	"function": `value := f(1)` + "\n" + `f(n) := [n, input.flavour]`,
	"fallback": `value := 1 if { input.session == "never" } else := input.flavour`,
	"all":      `default value := false` + "\n" + `value if { every x in [1] { x == input.flavour } }`,
	"removed":  `value := object.remove(input, {"args", "call", "commands", "paths", "text"})`,
	"table":    `value := data.tmpolicy.lib.inputs.recurring`,
	"mocked":   `value := [inner, outer] if { inner := data.tmpolicy.lib.text.normalize("A") with lower as upper; outer := data.tmpolicy.lib.text.normalize("A") }`,
	"faked":    `value := [inner, outer] if { inner := data.tmpolicy.lib.settings.config with data.config as {"a": input.flavour}; outer := data.tmpolicy.lib.settings.config }`,
	"partly":   `value := object.remove(input, {"args"})`,
	"swapped":  `value := [inner, outer] if { inner := seen with input.flavour as "swapped"; outer := seen }` + "\n" + `seen := input.flavour`,
	"keyed":    `value := table.a` + "\n" + `table[key] := input.flavour if { some key in ["a", "b"] }`,
	"nested":   `value := table` + "\n" + `table.a := 1` + "\n" + `table.b := input.flavour`,
	"headkey":  `value := table` + "\n" + `table[json.marshal(input.flavour)][input.session] := 1`,
	"overlap":  `value := table.a` + "\n" + `table[key] contains input.flavour if { some key in ["a"] }` + "\n" + `table.a contains "x"`,
	"numbered": `value := [table[""], table[1]]` + "\n" + `table[""] := "x"` + "\n" + `table[1] := input.flavour`,
	"loop":     `value := [table[1], there, back]` + "\n" + `table[1] := [there, input.session]` + "\n" + `there := back` + "\n" + `back := table[2]` + "\n" + `table[2] := input.flavour`,
	"template": `value := $"{input.flavour}"`,
	"sibling":  `value := data.tmpolicy.rules.field`,
	"fact":     `value := data.graph.facts[input.session].mood`,
	"missing":  `default value := "none"` + "\n" + `value := mood` + "\n" + `mood := data.graph.facts.s1.mood`,
	"shared":   `value := [data.tmpolicy.rules.missing.value]`,
	"listed":   `value := [count(data.graph), mood]` + "\n" + `mood := data.graph.facts.s1.mood`,
	"anywhere": `value := data.graph[input.where].s1.mood`,
}

// tableGraph is a Graph of plain data, read by collection and id.
type tableGraph map[string]any

func (g tableGraph) Read(path []string) (ast.Value, []string) {
	value, steps := ast.MustInterfaceToValue(map[string]any(g)), min(2, len(path))
	for _, step := range path[:steps] {
		value = terms.Child(value, step)
	}
	return value, path[steps:]
}

func TestRememberedValuesEqualStockOPA(t *testing.T) {
	source := policyfile.Source{Files: map[string]string{}}
	for name, body := range roundabout {
		source.Files[name+".rego"] = fmt.Sprintf("package tmpolicy.rules.%s\n%s\n", name, body) +
			`notes contains {"id": "n", "text": json.marshal(value)}`
	}
	policy, err := Compile(source)
	require.NoError(t, err)

	random := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	for step := range 250 {
		input := ast.MustParseTerm(fmt.Sprintf(`{"type": "request", "where": "facts", "session": %q %s %s}`, pick("s1", "s2"),
			pick(``, `, "flavour": null`, `, "flavour": 1`, `, "flavour": 1.0`, `, "flavour": ["a", "b"]`, `, "flavour": ["b", "a"]`),
			pick(``, `, "call": "c"`))).Value.(ast.Object)
		graph := tableGraph{"facts": map[string]any{pick("s1", "s2"): map[string]any{"mood": pick("calm", "cross")}}}

		got, err := policy.Eval(t.Context(), input, graph)
		require.NoError(t, err)
		results, err := rego.New(rego.Compiler(policy.Compiler), rego.Query("data.tmpolicy.decision"), rego.ParsedInput(input),
			rego.Store(inmem.NewFromObject(map[string]any{"graph": map[string]any(graph)}))).Eval(t.Context())
		require.NoError(t, err)
		want := &effects.Verdict{}
		require.NoError(t, terms.Decode(ast.MustInterfaceToValue(results[0].Expressions[0].Value), want))
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("step %d, input %v, graph %v:\n got %+v\nwant %+v", step, input, graph, got, want)
		}
	}
	if remembered := policy.memo.EstimatedSize(); remembered < 50 {
		t.Errorf("only %d values were remembered, so the test shows little", remembered)
	}
}

func TestWhatIsNeverRemembered(t *testing.T) {
	for name, body := range map[string]string{
		"the clock":          `value := time.now_ns()`,
		"chance":             `value := roll(1)` + "\n" + `roll(n) := rand.intn("x", n)`,
		"arguments":          `value := input.args`,
		"an output argument": `value := 1 if f(1, "b")` + "\n" + `f(x) := "a" if { x == 1 } else := "b"`,
		"replaced data":      `value := x if { x := other with data.config as 1 }` + "\n" + `other := data.config`,
	} {
		policy, err := Compile(policyfile.Source{Files: map[string]string{"r.rego": "package tmpolicy.rules.r\n" + body + "\n" +
			`notes contains {"id": "n", "text": json.marshal(value)}`}})
		require.NoError(t, err)
		if !policy.documents.find(ast.MustParseRef("data.tmpolicy.rules.r.notes")).uncacheable {
			t.Errorf("a rule that depends on %s would be remembered", name)
		}
	}
}

// OPA caches a value at its first solution, and only then looks for another that conflicts.
func TestAConflictIsFoundAfterTheValueWasRemembered(t *testing.T) {
	policy, err := Compile(policyfile.Source{Files: map[string]string{"r.rego": `package tmpolicy.rules.r
mood := data.graph.facts[id].mood if { some id in [input.session, "s2"] }
deny contains {"reason": input.call} if mood == "cross"`}})
	require.NoError(t, err)
	input := ast.MustParseTerm(`{"type": "tool.call", "session": "s1", "call": "c", "tool": "read", "args": {}}`).Value.(ast.Object)
	facts := map[string]any{"s1": map[string]any{"mood": "calm"}}
	for _, conflict := range []bool{false, false, false, true} {
		if conflict {
			facts["s2"] = map[string]any{"mood": "cross"}
		}
		verdict, err := policy.Eval(t.Context(), input, tableGraph{"facts": facts})
		if err != nil || verdict.Items.Has(effects.Failed) != conflict {
			t.Fatalf("with facts %v: %+v, %v", facts, verdict, err)
		}
	}
}

// A rule that overrides data cannot use the memo, and that must cost the others nothing.
func TestTheBuiltInPlansAreRemembered(t *testing.T) {
	policy, err := Compile(policyfile.Source{Files: map[string]string{"r.rego": `package tmpolicy.rules.r
_unused := x if x := data.tmpolicy.lib.settings.config with data.config as {}
notes contains {"id": "n", "text": "t"} if _unused with data.graph as {}`}})
	require.NoError(t, err)
	for _, path := range []string{"lib.matrix.removal", "lib.verdict.merge", "rules.tool_removal.remove", "rules.note_scoping.notes", "refused"} {
		if policy.documents.find(ast.MustParseRef("data.tmpolicy." + path)).uncacheable {
			t.Errorf("%s would be worked out anew for every event", path)
		}
	}
}
