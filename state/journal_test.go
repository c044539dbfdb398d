package state_test

import (
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/state"
	"github.com/tmpolicy/tmpolicy/state/jetstream"
	"github.com/tmpolicy/tmpolicy/tests/natstest"
)

var (
	running *natstest.Cluster
	cluster = sync.OnceValues(func() (_ *natstest.Cluster, err error) {
		running, err = natstest.Start()
		return running, err
	})
)

func TestMain(m *testing.M) {
	status := m.Run()
	if running != nil {
		running.Stop()
	}
	os.Exit(status)
}

// newStream returns the options of a journal of the test's own. Its timeout allows for a busy machine.
func newStream(t *testing.T) jetstream.Options {
	nodes, err := cluster()
	require.NoError(t, err)
	return jetstream.Options{URLs: nodes.URL(), Stream: rand.Text(), Timeout: 20 * time.Second}
}

func openStream(t *testing.T, options jetstream.Options) state.Journal {
	journal, err := jetstream.Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, journal.Close()) })
	return journal
}

// onEachJournal is what makes the tests in this file one suite for every kind of journal.
func onEachJournal(t *testing.T, test func(*testing.T, state.Journal)) {
	t.Run("sqlite", func(t *testing.T) { test(t, newJournal(t)) })
	t.Run("jetstream", func(t *testing.T) { test(t, openStream(t, newStream(t))) })
}

func link(id, parent string) func(*state.Tx) error {
	return func(tx *state.Tx) (err error) {
		if session, above := tx.Session(id), tx.Session(parent); session != nil && (above != nil || parent == "") {
			_, err = tx.Link(session, above)
		}
		return err
	}
}

func remove(id string) func(*state.Tx) error {
	return func(tx *state.Tx) error {
		if session := tx.Session(id); session != nil {
			tx.Delete(session)
		}
		return nil
	}
}

func edit(id string, change func(*state.Session)) func(*state.Tx) error {
	return func(tx *state.Tx) error {
		if session := tx.Session(id); session != nil {
			session = session.Clone()
			change(session)
			tx.Put(session)
		}
		return nil
	}
}

func setAlias(id, alias string) func(*state.Tx) error {
	return edit(id, func(s *state.Session) { s.Spawn = &state.Spawn{ID: alias} })
}

func all(changes ...func(*state.Tx) error) func(*state.Tx) error {
	return func(tx *state.Tx) error {
		for _, change := range changes {
			if err := change(tx); err != nil {
				return err
			}
		}
		return nil
	}
}

// describe gives a session as "root/id(alias){facts}".
func describe(view *state.View, s *state.Session) string {
	text := s.Root + "/" + s.ID
	if s.Alias() != "" {
		text += "(" + s.Alias() + ")"
	}
	facts := state.Facts.All(view, s)
	for _, key := range slices.Sorted(maps.Keys(facts)) {
		text += fmt.Sprintf("{%s=%s}", key, facts[key].Value)
	}
	return text
}

func graphOf(t *testing.T, store *state.Store) string {
	t.Helper()
	sessions, view, err := store.Sessions(t.Context())
	require.NoError(t, err)
	var parts []string
	for _, session := range sessions {
		parts = append(parts, describe(view, session))
	}
	return strings.Join(parts, " ")
}

// lookUp describes what some ids mean, with "-" for nothing.
func lookUp(t *testing.T, store *state.Store, ids ...string) string {
	t.Helper()
	parts := make([]string, len(ids))
	require.NoError(t, store.Update(t.Context(), func(tx *state.Tx) error {
		for i, id := range ids {
			if parts[i] = "-"; tx.Session(id) != nil {
				parts[i] = describe(&tx.View, tx.Session(id))
			}
		}
		return nil
	}))

	return strings.Join(parts, " ")
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %.600v\nwant %.600v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func TestJournalFollowsEveryChangeOfShape(t *testing.T) {
	onEachJournal(t, func(t *testing.T, journal state.Journal) {
		store := state.New(journal)
		for _, step := range []struct {
			change         func(*state.Tx) error
			graph, located string
		}{
			{all(addRoot("a"), addChild("b", "a"), setFact("b", "k", "1"), addRoot("top")), "a/a a/b{k=1} top/top", "a,a,,top"},
			{setAlias("b", "x"), "a/a a/b(x){k=1} top/top", "a,a,a,top"},
			{link("a", "top"), "top/top top/a top/b(x){k=1}", "top,top,top,top"},
			{all(setAlias("b", "y"), setAlias("a", "x")), "top/top top/a(x) top/b(y){k=1}", "top,top,top,top"},
			{link("b", ""), "b/b(y){k=1} top/top top/a(x)", "top,b,top,top"},
			{remove("top"), "b/b(y){k=1} top/a(x)", "top,b,top,top"},
			{remove("x"), "b/b(y){k=1}", ",b,,"},
			{all(remove("b"), addRoot("x")), "x/x", ",,x,"},
			{addChild("b", "x"), "x/x x/b", ",x,x,"},
		} {
			require.NoError(t, store.Update(t.Context(), step.change))
			expect(t, graphOf(t, store), step.graph)
			expect(t, graphOf(t, state.New(journal)), step.graph)
			ids := []string{"a", "b", "x", "top"}
			expect(t, lookUp(t, state.New(journal), ids...), lookUp(t, store, ids...))
			var roots []string
			for _, id := range ids {
				root, err := journal.Locate(t.Context(), id)
				require.NoError(t, err)
				roots = append(roots, root)
			}
			expect(t, strings.Join(roots, ","), step.located)
		}
	})
}

func TestJournalKeepsAnyIDApart(t *testing.T) {
	onEachJournal(t, func(t *testing.T, journal state.Journal) {
		ids := []string{"a.b", "a b", "A.B", "*", ">", "a.*", "a\r\nPUB x 0", "a", "a\x00", "a\x00b", "\x01a", "1", "1.0", "é\u2028", `"`, strings.Repeat("long", 1000)}
		store := state.New(journal)
		var want []string
		for i, id := range ids {
			require.NoError(t, store.Update(t.Context(), all(addRoot(id), setFact(id, id, fmt.Sprint(i)))))
			want = append(want, fmt.Sprintf("%s/%s{%s=%d}", id, id, id, i))
		}
		expect(t, lookUp(t, state.New(journal), ids...), strings.Join(want, " "))
	})
}

func TestJournalKeepsThePolicyPathByteForByte(t *testing.T) {
	onEachJournal(t, func(t *testing.T, journal state.Journal) {
		store := storeWith(t, journal, addRoot("a"))
		for _, path := range []string{"/café", "/caf\xe9", `C:\x "y"`, ""} {
			require.NoError(t, store.Update(t.Context(), edit("a", func(s *state.Session) { s.Tree.Policy = path })))
			sessions, _, err := state.New(journal).Sessions(t.Context())
			require.NoError(t, err)
			expect(t, sessions[0].Tree.Policy, path)
		}
	})
}

func TestJournalHoldsATreeThatGrowsAndShrinks(t *testing.T) {
	onEachJournal(t, func(t *testing.T, journal state.Journal) {
		store, model := storeWith(t, journal, addRoot("a")), storeWith(t, nil, addRoot("a"))
		for i, size := range []int{1, 5000, 5000, 1, 4 * natstest.MaxPayload, 1, 1, 1, 9000, 1} {
			change := setFact("a", fmt.Sprint(i%3), `"`+strings.Repeat(fmt.Sprint(i), size)+`"`)
			require.NoError(t, store.Update(t.Context(), change))
			require.NoError(t, model.Update(t.Context(), change))
			expect(t, graphOf(t, state.New(journal)), graphOf(t, model))
		}
	})
}

func TestJournalListsRootsByWorkspaceAndExpiry(t *testing.T) {
	onEachJournal(t, func(t *testing.T, journal state.Journal) {
		place := func(id, workspace string, expires int64) func(*state.Tx) error {
			return edit(id, func(s *state.Session) { s.Workspace, s.Tree.Expires = workspace, time.Unix(expires, 0) })
		}
		storeWith(t, journal, addRoot("a"), addRoot("b"), addRoot("c"), addRoot("merged"), addRoot("gone"), addChild("child", "a"),
			place("a", "/w", 10), place("b", "/w", 10), place("b", "/w", 30), link("merged", "b"), remove("gone"))
		for want, filter := range map[string]state.Filter{
			"a b c": {}, "a b": {Workspace: new("/w")}, "c": {Workspace: new("")}, "": {Workspace: new("/*")},
			"a c": {ExpiresBefore: time.Unix(20, 0)}, "a": {Workspace: new("/w"), ExpiresBefore: time.Unix(20, 0)},
		} {
			roots, err := journal.Roots(t.Context(), filter)
			require.NoError(t, err)
			expect(t, strings.Join(slices.Sorted(slices.Values(roots)), " "), want)
		}
	})
}

func TestJournalListsRootsByClue(t *testing.T) {
	onEachJournal(t, func(t *testing.T, journal state.Journal) {
		store := storeWith(t, journal, addRoot("a"), addRoot("b"), addChild("a1", "a"), addChild("a2", "a"), addChild("b1", "b"))
		run := func(id, brief string) func(*state.Tx) error {
			return edit(id, func(s *state.Session) { s.Status, s.Brief = state.Running, brief })
		}
		opened := func(talk state.Conversation) func(*state.Tx) error {
			return func(tx *state.Tx) error {
				state.Conversations.Put(tx, tx.Session("a2"), "", &talk)
				return nil
			}
		}
		spawned := func(spawn state.Spawn) func(*state.Tx) error {
			return edit("b1", func(s *state.Session) { s.Spawn = &spawn })
		}
		for _, step := range []struct {
			change func(*state.Tx) error
			want   string
		}{
			{all(run("a1", "x"), run("a2", "x"), run("b1", "y")), "a"},
			{spawned(state.Spawn{ID: "b1", Brief: "x"}), "a"},
			{spawned(state.Spawn{ID: "alias", Brief: "x", Provenance: state.Provenance{Unofficial: true}}), "a"},
			{spawned(state.Spawn{ID: "alias", Brief: "x"}), "a b"},
			{remove("a1"), "a b"},
			{edit("a2", func(s *state.Session) { s.Status = state.Completed }), "b"},
			{link("b", "a"), "a"},
			{link("b1", ""), "b1"},
			{remove("b1"), ""},
			{opened(state.Conversation{Opening: "x"}), ""},
			{opened(state.Conversation{Opening: "x", Proxied: true}), "a"},
			{link("a2", ""), "a2"},
			{opened(state.Conversation{Opening: "y", Proxied: true}), ""},
			{opened(state.Conversation{Opening: "x", Proxied: true}), "a2"},
			{all(remove("a2"), addRoot("a2")), ""},
		} {
			require.NoError(t, store.Update(t.Context(), step.change))
			roots, err := state.New(journal).Roots(t.Context(), state.Filter{Clue: "x"})
			require.NoError(t, err)
			expect(t, strings.Join(slices.Sorted(slices.Values(roots)), " "), step.want)
		}
	})
}

func TestJournalExpiresManyTreesAndLargeOnes(t *testing.T) {
	onEachJournal(t, func(t *testing.T, journal state.Journal) {
		store := storeWith(t, journal, addRoot("large"), addRoot("kept"), edit("kept", func(s *state.Session) { s.Tree.Expires = time.Unix(9, 0) }))
		for batch := range 4 {
			var changes []func(*state.Tx) error
			for i := range 300 {
				changes = append(changes, addChild(fmt.Sprint("child", batch, "-", i), "large"))
			}
			for i := range 20 {
				changes = append(changes, addRoot(fmt.Sprint("root", batch, "-", i)))
			}
			require.NoError(t, store.Update(t.Context(), all(changes...)))
		}
		expired, err := state.New(journal).Expire(t.Context(), time.Unix(5, 0))
		require.NoError(t, err)
		expect(t, expired, 81)
		expect(t, graphOf(t, state.New(journal)), "kept/kept")
		expect(t, lookUp(t, state.New(journal), "large", "child0-0", "root3-19"), "- - -")
	})
}
