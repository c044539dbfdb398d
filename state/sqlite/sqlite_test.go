package sqlite

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/state"
)

var quiet = slog.New(slog.DiscardHandler)

func TestRecordsSurviveUnderAnyFileName(t *testing.T) {
	for _, name := range []string{"a b", "100%25 #é", "what?mode=memory"} {
		if runtime.GOOS == "windows" && strings.Contains(name, "?") {
			continue
		}
		path := filepath.Join(t.TempDir(), name)
		journal, err := Open(path, quiet)
		require.NoError(t, err)
		want := []state.Record{{Session: "s", Kind: state.SessionRecord, Root: "s", Value: []byte("{}")}}
		for _, records := range [][]state.Record{append(want, state.Record{Session: "s", Kind: "fact", Value: []byte("1")}), {{Session: "s", Kind: "fact"}}} {
			_, err := journal.Append(t.Context(), records, nil)
			require.NoError(t, err)
		}
		require.NoError(t, journal.Close())
		info, err := os.Stat(path)
		require.NoError(t, err)
		if info.Size() == 0 || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has %d bytes and mode %v", name, info.Size(), info.Mode())
		}

		journal, err = Open(path, quiet)
		require.NoError(t, err)
		if got, err := journal.Read(t.Context(), "s", nil); err != nil || !reflect.DeepEqual(got.Records, want) {
			t.Errorf("%s holds %v, %v", name, got, err)
		}
		require.NoError(t, journal.Close())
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
	require.NoError(t, err)
	refused("locked")
	_, err = journal.file.db.Exec(`PRAGMA user_version = 99`)
	require.NoError(t, err)
	require.NoError(t, journal.Close())
	refused("it has format 99")
}

func TestEveryConnectionHasTheSettings(t *testing.T) {
	dir := t.TempDir()
	journal, err := Open(filepath.Join(dir, "journal.db"), quiet)
	require.NoError(t, err)
	defer func() { require.NoError(t, journal.Close()) }()
	journal.file.db.SetMaxIdleConns(0) // so that each query has a new connection
	var got []string
	for _, name := range []string{"journal_mode", "locking_mode", "synchronous", "checkpoint_fullfsync"} {
		var value string
		require.NoError(t, journal.file.db.QueryRow("PRAGMA "+name).Scan(&value))
		got = append(got, value)
	}
	if want := []string{"wal", "exclusive", "1", "1"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheLogShrinksAfterALargeWrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal.db")
	journal, err := Open(path, quiet)
	require.NoError(t, err)
	defer func() { require.NoError(t, journal.Close()) }()
	for _, size := range []int{12 << 20, 1} {
		_, err := journal.Append(t.Context(), []state.Record{{Session: "s", Kind: "fact", Key: strconv.Itoa(size), Value: make([]byte, size)}}, nil)
		require.NoError(t, err)
	}
	if info, err := os.Stat(path + walSuffix); err != nil || info.Size() != 8<<20 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestAJournalWhoseSchemaIsDamagedIsSetAside(t *testing.T) {
	for sound, damaged := range map[string]string{"key       TEXT": "kez       TEXT", "checksum": "checksun", ",\n\tchecksum": " \n\tchecksum"} {
		path := filepath.Join(t.TempDir(), "journal.db")
		require.NoError(t, create(path, nil))
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, bytes.Replace(text, []byte(sound), []byte(damaged), 1), 0o600))
		journal, err := Open(path, quiet)
		require.NoError(t, err)
		if trouble := journal.Trouble(); len(trouble) != 1 {
			t.Errorf("with %q, the trouble is %q", damaged, trouble)
		}
		require.NoError(t, journal.Close())
	}
}

func TestAPathTooLongForSQLiteIsNamedAsTheCause(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the limit is Unix's")
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	dir += strings.Repeat("/a", (490-len(dir))/2)
	require.NoError(t, os.MkdirAll(dir, 0o700))
	longest := dir + "/" + strings.Repeat("j", 499-len(dir))
	journal, err := Open(longest, quiet)
	require.NoError(t, err)
	require.NoError(t, journal.Close())
	if _, err := Open(longest+"j", quiet); err == nil || !strings.HasSuffix(err.Error(), "SQLite takes a path of up to 500 bytes") {
		t.Errorf("got %v", err)
	}
}
