package state_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/state"
	"github.com/tmpolicy/tmpolicy/state/sqlite"
)

func newJournal(t *testing.T) state.Journal {
	return journalAt(t, filepath.Join(t.TempDir(), "journal.db"))
}

func journalAt(t *testing.T, path string) *sqlite.Journal {
	journal, err := sqlite.Open(path, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, journal.Close()) })
	return journal
}

func addRoot(id string) func(*state.Tx) error {
	return func(tx *state.Tx) error {
		tx.Put(&state.Session{ID: id, Root: id, Tree: &state.Tree{Expires: time.Unix(1, 0)}})
		return nil
	}
}

func addChild(id, parent string) func(*state.Tx) error {
	return func(tx *state.Tx) error {
		above := tx.Session(parent)
		if above == nil { // it is not loaded yet
			return nil
		}
		_, err := tx.Link(&state.Session{ID: id}, above)
		return err
	}
}

func setFact(id, key, value string) func(*state.Tx) error {
	return func(tx *state.Tx) error {
		if session := tx.Session(id); session != nil {
			state.Facts.Put(tx, session, key, &state.Fact{Value: []byte(value)})
		}
		return nil
	}
}

func storeWith(t *testing.T, journal state.Journal, changes ...func(*state.Tx) error) *state.Store {
	store := state.New(journal)
	for _, change := range changes {
		require.NoError(t, store.Update(t.Context(), change))
	}
	return store
}

func TestReadSetHoldsUntilWhatItReadChanges(t *testing.T) {
	for i, c := range []struct {
		path   string
		change func(*state.Tx) error
		holds  bool
	}{
		{"facts.a.k", setFact("a", "k", "2"), false},
		{"facts.a.k", setFact("a", "k", "1"), true},
		{"facts.a.k", setFact("a", "k2", "2"), true},
		{"facts.a.new", setFact("a", "new", "null"), false},
		{"facts.a", setFact("a", "new", "2"), false},
		{"facts.a", setFact("b", "new", "2"), true},
		{"children.a", addChild("c", "a"), false},
		{"children.a", addChild("c", "b"), true},
		{"descendants.a", addChild("c", "b"), false},
		{"sessions.c", addRoot("c"), false},
		{"sessions.b", addRoot("c"), true},
		{"sessions", addRoot("c"), false},
	} {
		store := storeWith(t, nil, addRoot("a"), addChild("b", "a"), setFact("a", "k", "1"))
		reader := store.Reader(state.Scope{Root: "a", Facts: state.Facts})
		reader.Read(strings.Split(c.path, "."))
		reads, err := reader.Finish(t.Context())
		require.NoError(t, err)
		require.NoError(t, store.Update(t.Context(), c.change))
		if got := reads.Holds(store.View()); got != c.holds {
			t.Errorf("case %d, %s: holds is %v", i, c.path, got)
		}
	}
}

func TestConcurrentUpdatesLoseNothing(t *testing.T) {
	onEachJournal(t, updateConcurrently)
}

func updateConcurrently(t *testing.T, journal state.Journal) {
	roots := []string{"a", "b", "c"}
	storeWith(t, journal, addRoot("a"), addRoot("b"), addRoot("c"))
	count := func(view *state.View, session *state.Session) (n int) {
		if fact := state.Facts.Get(view, session, "n"); fact != nil {
			n, _ = strconv.Atoi(string(fact.Value))
		}
		return n
	}
	store := state.New(journal) // so that the writers race to load the trees too
	var group sync.WaitGroup
	for i := range 90 {
		group.Go(func() {
			if err := store.Update(t.Context(), func(tx *state.Tx) error {
				for _, id := range []string{roots[i%3], roots[(i+1)%3]} {
					if session := tx.Session(id); session != nil {
						state.Facts.Put(tx, session, "n", &state.Fact{Value: fmt.Append(nil, count(&tx.View, session)+1)})
					}
				}
				return nil
			}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	for _, copied := range []*state.Store{store, state.New(journal)} {
		sessions, view, err := copied.Sessions(t.Context())
		require.NoError(t, err)
		if got := [3]int{count(view, sessions[0]), count(view, sessions[1]), count(view, sessions[2])}; got != [3]int{60, 60, 60} {
			t.Errorf("the counts are %v", got)
		}
	}
}

func TestLookingUpWhatWasJustDeletedEnds(t *testing.T) {
	store, runs := storeWith(t, newJournal(t), addRoot("a"), addChild("b", "a")), 0
	require.NoError(t, store.Update(t.Context(), func(tx *state.Tx) error {
		tx.Delete(tx.Session("b"))
		tx.Delete(tx.Session("a"))
		if runs++; runs > 1 || tx.Session("b") != nil {
			t.Fatal("the deletion did not stand")
		}
		return nil
	}))

}

type fullDisk struct{ state.Journal }

var errFull = errors.New("disk full")

func (fullDisk) Append(context.Context, []state.Record, []*state.Entry) ([]*state.Entry, error) {
	return nil, errFull
}

func TestWhatTheJournalRefusesNeverShows(t *testing.T) {
	store := state.New(fullDisk{newJournal(t)})
	if err := store.Update(t.Context(), addRoot("a")); !errors.Is(err, errFull) || store.View().Session("a") != nil {
		t.Errorf("got %v, and the session %v", err, store.View().Session("a"))
	}
}

func TestLinkMovesASubtreeAndRefusesCycles(t *testing.T) {
	journal := newJournal(t)
	store := storeWith(t, journal, addRoot("a"), addChild("b", "a"), addRoot("top"), link("a", "top"))
	if err := store.Update(t.Context(), link("top", "b")); !errors.Is(err, state.ErrBadLink) {
		t.Errorf("a cycle got %v", err)
	}
	sessions, _, err := state.New(journal).Sessions(t.Context())
	require.NoError(t, err)
	got := ""
	for _, s := range sessions {
		got += fmt.Sprintf("%s:%s:%d ", s.ID, s.Root, s.Depth)
	}
	if got != "top:top:0 a:top:1 b:top:2 " {
		t.Error(got)
	}
}

// settle reads a path until the read is complete, as an evaluation does. It calls meanwhile before the first Finish.
func settle(t *testing.T, store *state.Store, path string, meanwhile func()) string {
	t.Helper()
	for once := sync.OnceFunc(meanwhile); ; {
		reader := store.Reader(state.Scope{Root: "a", Facts: state.Facts})
		document, _ := reader.Read(strings.Split(path, "."))
		once()
		reads, err := reader.Finish(t.Context())
		if require.NoError(t, err); reads != nil {
			return fmt.Sprint(document)
		}
	}
}

func TestAListingHasTheTreesThatAnotherCallerLoadsMeanwhile(t *testing.T) {
	onEachJournal(t, func(t *testing.T, journal state.Journal) {
		storeWith(t, journal, addRoot("a"), addRoot("b"))
		store := state.New(journal)
		expect(t, settle(t, store, "children", func() { lookUp(t, store, "a", "b") }), `{"a": [], "b": []}`)
	})
}

func TestDamageThatOnlyARuleComesUponIsMended(t *testing.T) {
	for path, want := range map[string]string{"facts.b.k": "<nil>", "facts": `{"a": {}}`} {
		file := filepath.Join(t.TempDir(), "journal.db")
		require.NoError(t, storeWith(t, journalAt(t, file), addRoot("a"), addRoot("b"), setFact("b", "k", `"sound"`)).Close())
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(file, bytes.ReplaceAll(text, []byte("sound"), []byte("wrong")), 0o600))
		journal := journalAt(t, file)
		expect(t, settle(t, state.New(journal), path, func() {}), want)
		expect(t, len(journal.Trouble()), 1)
	}
}
