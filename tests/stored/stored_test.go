//go:build unix

// Package stored_test opens files as earlier builds wrote them. See testdata/README.md.
package stored_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/rogpeppe/go-internal/diff"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/home"
	"github.com/tmpolicy/tmpolicy/state"
	"github.com/tmpolicy/tmpolicy/state/sqlite"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryStoredHomeOpensWhole(t *testing.T) {
	samples, _ := filepath.Glob("testdata/format*") // the pattern is well formed
	if len(samples) == 0 {
		t.Fatal("there are no samples")
	}
	for _, sample := range samples {
		for name, read := range map[string]func(*testing.T, home.Home) []any{"journal": readJournal, "policy": readPolicy, "log": readLog} {
			t.Run(filepath.Base(sample)+"/"+name, func(t *testing.T) {
				dir := t.TempDir()
				must(t, os.CopyFS(dir, os.DirFS(filepath.Join(sample, "home"))))
				var got []byte
				for _, item := range read(t, home.Home(dir)) {
					line, err := json.Marshal(item, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
					must(t, err)
					got = append(append(got, line...), '\n')
				}
				path := filepath.Join(sample, name+".jsonl")
				if os.Getenv("UPDATE") != "" {
					must(t, os.WriteFile(path, got, 0o600))
				}
				want, err := os.ReadFile(path)
				if must(t, err); string(got) != string(want) {
					t.Errorf("%s", diff.Diff(path, want, "this build", got))
				}
			})
		}
	}
}

func readJournal(t *testing.T, dir home.Home) (items []any) {
	journal, err := sqlite.Open(dir.File("journal.db"), slog.Default())
	must(t, err)
	store := state.New(journal)
	defer func() { must(t, store.Close()) }()
	sessions, view, err := store.Sessions(t.Context())
	must(t, err)
	for _, s := range sessions {
		root, err := journal.Locate(t.Context(), s.Alias())
		must(t, err)
		items = append(items, s, map[string]any{
			"root_of_alias": root, "facts": state.Facts.All(view, s), "org_facts": state.OrgFacts.All(view, s),
			"calls": state.Calls.All(view, s), "advice": state.Queues.All(view, s), "conversation": state.Conversations.All(view, s),
		})
	}
	return items
}

// readPolicy asks about a session whose policy folder has gone.
func readPolicy(t *testing.T, dir home.Home) []any {
	e, err := engine.New(engine.Options{Home: string(dir)})
	must(t, err)
	defer func() { must(t, e.Close()) }()
	decision, err := e.Decide(t.Context(), engine.Event{Type: engine.ToolCall, Session: "child", Tool: "Edit"})
	if must(t, err); decision.Gate == nil {
		t.Fatal("the call was let through")
	}
	return []any{decision.Gate.Effect, decision.Gate.Rule, e.Reload("/srv/demo/.tmpolicy").Revision}
}

func readLog(t *testing.T, dir home.Home) (items []any) {
	reader := decisionlog.Reader{Dir: decisionlog.In(dir)}
	sources := map[string]any{}
	for entry, err := range reader.Entries() {
		must(t, err)
		items = append(items, entry)
		for _, layer := range entry.Layers {
			sources[layer.Revision], err = reader.Dir.Source(&layer)
			must(t, err)
		}
	}
	return append(items, sources, reader.Damaged)
}
