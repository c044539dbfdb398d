package sqlite

import (
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/tmpolicy/tmpolicy/state"
)

var quiet = slog.New(slog.DiscardHandler)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRecordsSurviveUnderAnyFileName(t *testing.T) {
	for _, name := range []string{"a b", "100%25 #é", "what?mode=memory"} {
		if runtime.GOOS == "windows" && strings.Contains(name, "?") {
			continue
		}
		path := filepath.Join(t.TempDir(), name)
		journal, err := Open(path, quiet)
		must(t, err)
		want := []state.Record{{Session: "s", Kind: state.SessionRecord, Root: "s", Value: []byte("{}")}}
		for _, records := range [][]state.Record{append(want, state.Record{Session: "s", Kind: "fact", Value: []byte("1")}), {{Session: "s", Kind: "fact"}}} {
			_, err := journal.Append(t.Context(), records, nil)
			must(t, err)
		}
		must(t, journal.Close())
		info, err := os.Stat(path)
		must(t, err)
		if info.Size() == 0 || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has %d bytes and mode %v", name, info.Size(), info.Mode())
		}

		journal, err = Open(path, quiet)
		must(t, err)
		if got, err := journal.Read(t.Context(), "s", nil); err != nil || !reflect.DeepEqual(got.Records, want) {
			t.Errorf("%s holds %v, %v", name, got, err)
		}
		must(t, journal.Close())
	}
}

func TestJournalInUseOrOfANewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal.db")
	refused := func(want string) {
		t.Helper()
		if _, err := Open(path, quiet); err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	journal, err := Open(path, quiet)
	must(t, err)
	refused("locked")
	_, err = journal.file.db.Exec(`PRAGMA user_version = 99`)
	must(t, err)
	must(t, journal.Close())
	refused("it has format 99")
}
