package lint_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
	"github.com/tmpolicy/tmpolicy/rules"
)

// The linter must accept every collection and session field that the engine gives to rules.
func TestLintKnowsTheWholeGraph(t *testing.T) {
	const header = "package tmpolicy.rules.a\n"
	dir := t.TempDir()
	err := os.WriteFile(filepath.Join(dir, "a.rego"), []byte(header+`
notes contains {"id": "c", "text": concat(".", ["data.graph", name])} if some name, _ in data.graph
notes contains {"id": "f", "text": concat(".", ["data.graph.sessions.s", name])} if data.graph.sessions[_][name] != null`), 0o600)
	require.NoError(t, err)
	e, err := engine.New(engine.Options{Policy: dir})
	require.NoError(t, err)
	var decision engine.Decision
	for _, event := range []engine.Event{
		{Type: engine.ToolCall, Session: "s", Host: "h", Workspace: dir, Call: "c", Tool: "task", Args: []byte(`{"subagent_type":"a","name":"n","prompt":"p"}`)},
		{Type: engine.SessionCreated, Session: "child", Parent: "s", Call: "c"},
		{Type: engine.Request, Session: "s"},
	} {
		if decision, err = e.Decide(t.Context(), event); err != nil {
			t.Fatal(err)
		}
	}
	var reads []string
	for _, note := range decision.Notes {
		reads = append(reads, note.Text)
	}
	if len(reads) < 15 {
		t.Fatalf("the graph gave only %v", decision)
	}
	if _, err := rules.Compile(policyfile.Source{Files: map[string]string{"a.rego": header + "_all := [" + strings.Join(reads, ",") + "]"}}); err != nil {
		t.Error(err)
	}
}
