//go:build linux

package faults

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/tmpolicy/tmpolicy/engine"
)

// limitFiles makes each of the daemon's writes fail past an offset.
func (m *machine) limitFiles(size uint64) {
	require.NoError(m.t, unix.Prlimit(m.daemon.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.start()
	m.send(prompt("s", "before"))
	m.ask("POST", "/v1/log/flush", "", http.StatusOK)

	wal, err := os.Stat(filepath.Join(m.home, "journal.db-wal"))
	require.NoError(t, err)
	m.limitFiles(uint64(wal.Size()) + 5000) // room for half a commit
	assert.Contains(t, m.ask("POST", "/v1/events", prompt("s", "during"), http.StatusServiceUnavailable).Raw, "is the disk full?")
	m.limitFiles(1)
	m.ask("POST", "/v1/events", request("s"), http.StatusServiceUnavailable) // it would take the advice
	assert.Equal(t, `["deny","journal"]`, m.send(`{"type":"tool.call","session":"new","tool":"Read"}`).Get("gate.[effect,rule]").Raw)
	assert.Contains(t, m.run(`{"session_id":"new","tool_name":"Read"}`, "tmpolicy-hook", "codex", "PreToolUse"), `"permissionDecision":"deny"`)
	assert.Equal(t, "{}", m.send(`{"type":"tool.call","session":"s","tool":"Read"}`).Raw) // it has nothing to store
	m.ask("POST", "/v1/log/flush", "", http.StatusOK)
	assert.Equal(t, "degraded", m.get("/healthz").Get("status").Str)
	assert.Contains(t, m.run("", "tmpolicy", "doctor"), "FAIL  journal")
	eventually(t, "cannot keep the decision log", m.log.String)
	assert.Equal(t, "1", fmt.Sprint(strings.Count(m.log.String(), "cannot write the journal")))

	m.limitFiles(unix.RLIM_INFINITY)
	m.send(prompt("s", "after"))
	assert.Equal(t, "ok", m.get("/healthz").Get("status").Str)
	assert.Contains(t, m.metrics(), `tmpolicy_log_dropped_total{host="",role="",rule=""} 1`)
	m.ask("POST", "/v1/log/flush", "", http.StatusOK)
	m.kill()
	assert.Equal(t, "true", fmt.Sprint(strings.Count(m.run("", "tmpolicy", "log", "--json"), `"prompt"`) >= 2))
	m.start()
	assert.Equal(t, `[["after","before"],["before","after"]]`, m.account("s"))
	assert.Equal(t, `["s"]`, m.get("/v1/sessions").Get("#.id").Raw)
}

func (m *machine) metrics() string {
	_, text, err := m.try("GET", "/metrics", "")
	require.NoError(m.t, err)
	return text
}

func TestDamagedJournalIsSetAsideAndReported(t *testing.T) {
	for name, c := range map[string]struct {
		damage func([]byte) []byte
		saved  string
	}{
		"emptied":     {func([]byte) []byte { return nil }, `[]`},
		"cut short":   {func(file []byte) []byte { return file[:len(file)/2] }, `[]`},
		"overwritten": {func([]byte) []byte { return bytes.Repeat([]byte("not a journal\n"), 999) }, `[]`},
		"one letter":  {func(file []byte) []byte { return bytes.ReplaceAll(file, []byte("planner"), []byte("plannex")) }, `["live","idle"]`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			m.start()
			m.send(prompt("live", "a"))
			m.send(prompt("idle", "b"))
			m.send(`{"type":"request","session":"hit","agent":"planner"}`)
			assert.Equal(t, "", m.run("", "tmpolicy", "stop"))
			m.kill()
			path := filepath.Join(m.home, "journal.db")
			sound, err := os.ReadFile(path)
			require.NoError(t, err)
			damaged := c.damage(sound)
			require.NoError(t, os.WriteFile(path, damaged, 0o600))

			m.start()
			assert.Equal(t, c.saved, m.get("/v1/sessions").Get("#.id").Raw)
			aside, _ := filepath.Glob(path + ".damaged-*Z")
			if len(aside) != 1 {
				t.Fatalf("set aside: %v", aside)
			}
			if kept, err := os.ReadFile(aside[0]); err != nil || !bytes.Equal(kept, damaged) {
				t.Errorf("the damaged file was changed (%v)", err)
			}
			eventually(t, aside[0], m.log.String)
			m.send(prompt("next", "c"))

			m.kill()
			m.start()
			assert.Equal(t, `[["c"],["c"]]`, m.account("next"))
			if c.saved != `[]` {
				assert.Equal(t, `[["b"],["b"]]`, m.account("idle"))
			}
			assert.Equal(t, "degraded", m.get("/healthz").Get("status").Str)
			assert.Contains(t, m.run("", "tmpolicy", "doctor"), "FAIL  journal      a damaged journal was set aside as "+aside[0])
			require.NoError(t, os.Remove(aside[0]))
			assert.Equal(t, "ok", m.get("/healthz").Get("status").Str)
		})
	}
}

func TestAnyDamagedPageCostsWholeTreesAndIsReported(t *testing.T) {
	t.Parallel()
	const trees, pageSize = 60, 4096
	home := t.TempDir()
	open := func(home string) *engine.Engine {
		e, err := engine.New(engine.Options{Home: home})
		require.NoError(t, err)
		return e
	}
	e := open(home)
	for i := range trees {
		_, err := e.Decide(t.Context(), engine.Event{Type: engine.SessionCreated, Session: fmt.Sprint("child", i), Parent: fmt.Sprint("root", i)})
		require.NoError(t, err)
	}
	want, err := e.Sessions(t.Context())
	require.NoError(t, err)
	require.NoError(t, e.Close())
	sound, err := os.ReadFile(filepath.Join(home, "journal.db"))
	require.NoError(t, err)

	noise, saved := rand.NewChaCha8([32]byte{}), 0
	for page := range len(sound) / pageSize {
		home, damaged := t.TempDir(), bytes.Clone(sound)
		_, _ = noise.Read(damaged[page*pageSize:][:pageSize])
		require.NoError(t, os.WriteFile(filepath.Join(home, "journal.db"), damaged, 0o600))
		e := open(home)
		var found []engine.Session
		for i := 0; i < len(want); i += 2 {
			root, err := e.Session(t.Context(), want[i].ID)
			require.NoError(t, err)
			child, err := e.Session(t.Context(), want[i+1].ID)
			require.NoError(t, err)
			if root == nil && child == nil && len(e.Graph().Trouble()) == 1 {
				continue
			}
			if !reflect.DeepEqual([]*engine.Session{root, child}, []*engine.Session{&want[i], &want[i+1]}) {
				t.Fatalf("page %d: got %v and %v, with trouble %q", page, root, child, e.Graph().Trouble())
			}
			found = append(found, *root, *child)
		}
		require.NoError(t, e.Close())
		e = open(home)
		if again, err := e.Sessions(t.Context()); err != nil || len(again) != len(found) && len(e.Graph().Trouble()) == 0 {
			t.Errorf("page %d: %d sessions became %d (%v)", page, len(found), len(again), err)
		}
		require.NoError(t, e.Close())
		saved += len(found)
	}
	if all := len(want) * len(sound) / pageSize; saved < all/2 {
		t.Errorf("only %d of %d sessions were saved", saved, all)
	}
}
