//go:build hosts && linux

// Package hooks_test runs the real hosts as `tmpolicy install` wires them, with no proxy,
// and reads what the model server received and the graph that is left.
package hooks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

func TestMain(m *testing.M) { os.Exit(hosts.Main(m, "./cmd/...")) }

// hookHosts are those that run a program for each hook. Codex's two models delegate with different tools.
var hookHosts = []hosts.Host{hosts.ClaudeCode, hosts.Copilot, hosts.Codex, hosts.CodexUnknownModel}

// What testdata/policy says, to whom.
const (
	leadNote  = "Only the lead reads this."
	childNote = "Only subagents read this."
	keepLine  = "Name ticket T-77 in every commit."
)

// world is one host under testdata/policy.
type world struct {
	hosts.Scene
	t *testing.T
}

// on runs a test on each host, with tmpolicy installed for the project.
func on(t *testing.T, all []hosts.Host, test func(world)) {
	hosts.Each(t, all, hosts.Options{Agents: []string{"planner", "worker", "scout"}}, func(t *testing.T, scene hosts.Scene) {
		w := world{scene, t}
		require.NoError(t, os.CopyFS(w.Path(".tmpolicy"), os.DirFS("testdata/policy")))
		w.MustExec("tmpolicy", "install", w.Host.Adapter)
		w.recordHooks()
		test(w)
	})
}

// recordHooks puts a recorder ahead of the client on PATH, so that a failed test can show what the host fired.
func (w world) recordHooks() {
	const recorder = `#!/bin/sh
payload=$(cat)
reply=$(printf %%s "$payload" | %s "$@")
printf '%%s %%s => %%s\n' "$*" "$payload" "$reply" >> ~/hooks.log
printf %%s "$reply"
`
	client := strings.TrimSpace(w.MustExec("sh", "-c", "command -v tmpolicy-hook").Stdout)
	require.NoError(w.t, os.WriteFile(w.recorder(), fmt.Appendf(nil, recorder, client), 0o700))
	w.t.Cleanup(func() {
		if w.t.Failed() {
			w.t.Log("the hooks:\n" + w.hookLog())
		}
	})
}

func (w world) recorder() string {
	return filepath.Join(filepath.Dir(w.Home), "bin", "tmpolicy-hook")
}

func (w world) hookLog() string {
	log, _ := w.ReadFile("~/hooks.log")
	return log
}

// wantTold checks how many times each text is in a request.
func (w world) wantTold(r *model.Request, want map[string]int) {
	w.t.Helper()
	for text, times := range want {
		w.WantCount(fmt.Sprintf("a %s of [[%s]]", r.Kind, r.Marker), r.Text(), text, times)
	}
}

func (w world) wantFiles(want map[string]bool) {
	w.t.Helper()
	for path, wanted := range want {
		w.WantFile(path, wanted)
	}
}

// wantGraph compares the children of the one root, in any order, as "planner/worker completed".
// A child that the host never named is "unstarted", whether it failed or was given up on.
func (w world) wantGraph(want ...string) {
	w.t.Helper()
	var got []string
	paths := map[string]string{}
	for i, session := range w.Sessions() {
		if i == 0 {
			continue
		}
		paths[session.ID] = filepath.Join(paths[session.Parent], session.Agent)
		status := string(session.Status)
		switch {
		case session.Parent == "":
			status = "root"
		case strings.HasPrefix(session.ID, "sub_") && !session.Ended.IsZero():
			status = "unstarted"
		case strings.HasPrefix(session.ID, "sub_"):
			status = "reserved"
		}
		got = append(got, paths[session.ID]+" "+status)
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		w.t.Errorf("the graph is\n%q, want\n%q", got, want)
	}
}
