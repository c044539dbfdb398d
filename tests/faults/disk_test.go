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

	"golang.org/x/sys/unix"

	"github.com/tmpolicy/tmpolicy/engine"
)

// limitFiles makes each of the daemon's writes fail past an offset.
func (m *machine) limitFiles(size uint64) {
	must(m.t, unix.Prlimit(m.daemon.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.start()
	m.send(prompt("s", "before"))
	m.ask("POST", "/v1/log/flush", "", http.StatusOK)

	wal, err := os.Stat(filepath.Join(m.home, "journal.db-wal"))
	must(t, err)
	m.limitFiles(uint64(wal.Size()) + 5000) // room for half a commit
	contains(t, m.ask("POST", "/v1/events", prompt("s", "during"), http.StatusServiceUnavailable).Raw, "is the disk full?")
	m.limitFiles(1)
	m.ask("POST", "/v1/events", request("s"), http.StatusServiceUnavailable) // it would take the advice
	equal(t, m.send(`{"type":"tool.call","session":"new","tool":"Read"}`).Get("gate.[effect,rule]").Raw, `["deny","journal"]`)
	contains(t, m.run(`{"session_id":"new","tool_name":"Read"}`, "tmpolicy-hook", "codex", "PreToolUse"), `"permissionDecision":"deny"`)
	equal(t, m.send(`{"type":"tool.call","session":"s","tool":"Read"}`).Raw, "{}") // it has nothing to store
	m.ask("POST", "/v1/log/flush", "", http.StatusOK)
	equal(t, m.get("/healthz").Get("status").Str, "degraded")
	contains(t, m.run("", "tmpolicy", "doctor"), "FAIL  journal")
	eventually(t, "cannot keep the decision log", m.log.String)
	equal(t, fmt.Sprint(strings.Count(m.log.String(), "cannot write the journal")), "1")

	m.limitFiles(unix.RLIM_INFINITY)
	m.send(prompt("s", "after"))
	equal(t, m.get("/healthz").Get("status").Str, "ok")
	contains(t, m.metrics(), `tmpolicy_log_dropped_total{host="",role="",rule=""} 1`)
	m.ask("POST", "/v1/log/flush", "", http.StatusOK)
	m.kill()
	equal(t, fmt.Sprint(strings.Count(m.run("", "tmpolicy", "log", "--json"), `"prompt"`) >= 2), "true")
	m.start()
	equal(t, m.account("s"), `[["after","before"],["before","after"]]`)
	equal(t, m.get("/v1/sessions").Get("#.id").Raw, `["s"]`)
}

func (m *machine) metrics() string {
	_, text, err := m.try("GET", "/metrics", "")
	must(m.t, err)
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
			equal(t, m.run("", "tmpolicy", "stop"), "")
			m.kill()
			path := filepath.Join(m.home, "journal.db")
			sound, err := os.ReadFile(path)
			must(t, err)
			damaged := c.damage(sound)
			must(t, os.WriteFile(path, damaged, 0o600))

			m.start()
			equal(t, m.get("/v1/sessions").Get("#.id").Raw, c.saved)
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
			equal(t, m.account("next"), `[["c"],["c"]]`)
			if c.saved != `[]` {
				equal(t, m.account("idle"), `[["b"],["b"]]`)
			}
			equal(t, m.get("/healthz").Get("status").Str, "degraded")
			contains(t, m.run("", "tmpolicy", "doctor"), "FAIL  journal      a damaged journal was set aside as "+aside[0])
			must(t, os.Remove(aside[0]))
			equal(t, m.get("/healthz").Get("status").Str, "ok")
		})
	}
}

func TestAnyDamagedPageCostsWholeTreesAndIsReported(t *testing.T) {
	t.Parallel()
	const trees, pageSize = 60, 4096
	home := t.TempDir()
	open := func(home string) *engine.Engine {
		e, err := engine.New(engine.Options{Home: home})
		must(t, err)
		return e
	}
	e := open(home)
	for i := range trees {
		_, err := e.Decide(t.Context(), engine.Event{Type: engine.SessionCreated, Session: fmt.Sprint("child", i), Parent: fmt.Sprint("root", i)})
		must(t, err)
	}
	want, err := e.Sessions(t.Context())
	must(t, err)
	must(t, e.Close())
	sound, err := os.ReadFile(filepath.Join(home, "journal.db"))
	must(t, err)

	noise, saved := rand.NewChaCha8([32]byte{}), 0
	for page := range len(sound) / pageSize {
		home, damaged := t.TempDir(), bytes.Clone(sound)
		_, _ = noise.Read(damaged[page*pageSize:][:pageSize])
		must(t, os.WriteFile(filepath.Join(home, "journal.db"), damaged, 0o600))
		e := open(home)
		var found []engine.Session
		for i := 0; i < len(want); i += 2 {
			root, err := e.Session(t.Context(), want[i].ID)
			must(t, err)
			child, err := e.Session(t.Context(), want[i+1].ID)
			must(t, err)
			if root == nil && child == nil && len(e.JournalTrouble()) == 1 {
				continue
			}
			if !reflect.DeepEqual([]*engine.Session{root, child}, []*engine.Session{&want[i], &want[i+1]}) {
				t.Fatalf("page %d: got %v and %v, with trouble %q", page, root, child, e.JournalTrouble())
			}
			found = append(found, *root, *child)
		}
		must(t, e.Close())
		e = open(home)
		if again, err := e.Sessions(t.Context()); err != nil || len(again) != len(found) && len(e.JournalTrouble()) == 0 {
			t.Errorf("page %d: %d sessions became %d (%v)", page, len(found), len(again), err)
		}
		must(t, e.Close())
		saved += len(found)
	}
	if all := len(want) * len(sound) / pageSize; saved < all/2 {
		t.Errorf("only %d of %d sessions were saved", saved, all)
	}
}
