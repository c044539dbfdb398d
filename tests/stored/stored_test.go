//go:build unix

// Package stored_test opens files as earlier builds wrote them. See testdata/README.md.
package stored_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/rogpeppe/go-internal/diff"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/org"
	"github.com/tmpolicy/tmpolicy/internal/org/bundles"
	"github.com/tmpolicy/tmpolicy/internal/org/site"
	"github.com/tmpolicy/tmpolicy/state"
	"github.com/tmpolicy/tmpolicy/state/sqlite"
)

func TestEverySampleOpensWhole(t *testing.T) {
	samples, _ := filepath.Glob("testdata/format*") // the pattern is well formed
	if len(samples) == 0 {
		t.Fatal("there are no samples")
	}
	for _, sample := range samples {
		for name, read := range map[string]func(*testing.T, home.Home) []any{
			"journal": readJournal, "policy": readPolicy, "log": readLog, "org": readOrg, "bundle": readBundle,
			"stream": func(t *testing.T, _ home.Home) []any { return readStream(t, filepath.Join(sample, "nats")) },
		} {
			path := filepath.Join(sample, name+".jsonl")
			if _, err := os.Stat(path); err != nil && sample != samples[0] {
				continue // a later sample has only the parts that changed
			}
			t.Run(filepath.Base(sample)+"/"+name, func(t *testing.T) {
				dir := t.TempDir()
				require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(sample, "home"))))
				var got []byte
				for _, item := range read(t, home.Home(dir)) {
					line, err := json.Marshal(item, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
					require.NoError(t, err)
					got = append(append(got, line...), '\n')
				}
				if os.Getenv("UPDATE") != "" {
					require.NoError(t, os.WriteFile(path, got, 0o600))
				}
				want, err := os.ReadFile(path)
				if require.NoError(t, err); canonical(t, got) != canonical(t, want) {
					t.Errorf("%s", diff.Diff(path, want, "this build", got))
				}
			})
		}
	}
}

// canonical sorts the keys of each line, whose order means nothing.
func canonical(t *testing.T, lines []byte) (all string) {
	for line := range bytes.Lines(lines) {
		value := jsontext.Value(bytes.Clone(line))
		require.NoError(t, value.Format(jsontext.ReorderRawObjects(true), jsontext.AllowInvalidUTF8(true)))
		all += string(value) + "\n"
	}
	return all
}

func readJournal(t *testing.T, dir home.Home) []any {
	journal, err := sqlite.Open(dir.File("journal.db"), slog.Default())
	require.NoError(t, err)
	return readGraph(t, journal)
}

func readGraph(t *testing.T, journal state.Journal) (items []any) {
	store := state.New(journal)
	defer func() { require.NoError(t, store.Close()) }()
	sessions, view, err := store.Sessions(t.Context())
	require.NoError(t, err)
	for _, s := range sessions {
		root, err := journal.Locate(t.Context(), s.Alias())
		require.NoError(t, err)
		items = append(items, s, map[string]any{
			"root_of_alias": root, "facts": state.Facts.All(view, s), "org_facts": state.OrgFacts.All(view, s),
			"calls": state.Calls.All(view, s), "advice": state.Queues.All(view, s), "conversation": state.Conversations.All(view, s),
			"usage": state.Usages.All(view, s), "transcript": state.Transcripts.All(view, s),
			"stops": state.Stops.All(view, s), "redaction": state.Redactions.All(view, s),
		})
	}
	return items
}

// readOrg opens a layer whose folder has gone.
func readOrg(t *testing.T, dir home.Home) []any {
	layer := org.Open(org.Options{Home: dir, Site: site.Site{Dir: "/srv/demo/org"}, Offline: true})
	defer layer.Close()
	status := layer.Status()
	if status == nil || status.Policy == nil {
		t.Fatal("no policy is in force: ", status)
	}
	return []any{layer.Name(), status.Policy.Source, site.FailsOpen(dir, "")}
}

// readBundle starts a feed whose server has nothing to give.
func readBundle(t *testing.T, dir home.Home) []any {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	config := fmt.Appendf(nil, "{services: {acme: {url: %q}}, bundles: {acme: {service: acme}}}", server.URL)
	feed, err := bundles.Start(bundles.Options{Config: config, Dir: dir.File("opa"), Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	defer feed.Close()
	stored := feed.State()
	if stored.Policy == nil {
		t.Fatal(stored.Err)
	}
	return []any{stored.Revision, stored.Policy.Source}
}

// readPolicy asks about a session whose policy folder has gone.
func readPolicy(t *testing.T, dir home.Home) []any {
	e, err := engine.New(engine.Options{Home: string(dir)})
	require.NoError(t, err)
	defer func() { require.NoError(t, e.Close()) }()
	decision, err := e.Decide(t.Context(), engine.Event{Type: engine.ToolCall, Session: "child", Tool: "Edit"})
	if require.NoError(t, err); decision.Gate == nil {
		t.Fatal("the call was let through")
	}
	return []any{decision.Gate.Effect, decision.Gate.Rule, e.Reload("/srv/demo/.tmpolicy").Revision}
}

func readLog(t *testing.T, dir home.Home) (items []any) {
	reader := decisionlog.Reader{Dir: decisionlog.In(dir)}
	sources := map[string]any{}
	for entry, err := range reader.Entries() {
		require.NoError(t, err)
		items = append(items, entry)
		for _, layer := range entry.Layers {
			sources[layer.Revision], err = reader.Dir.Source(&layer)
			require.NoError(t, err)
		}
	}
	return append(items, sources, reader.Damaged)
}
