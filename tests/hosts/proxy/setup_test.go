//go:build hosts && linux

// Package proxy_test runs the real hosts through the proxy, and reads what the strict model server received.
package proxy_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
)

func TestMain(m *testing.M) { os.Exit(hosts.Main(m, "./cmd/...")) }

const (
	leadNote   = "NOTE-FOR-LEADS"
	workerNote = "NOTE-FOR-WORKERS"
	keepLine   = "KEEP-THE-TICKETS"
	splitTitle = "## Team Split"
)

// policy takes edits from leads and spawning from workers, and gives each a note.
const policy = `config:
  roles:
    "*": {}
    main: {lead: true, permission: {edit: deny, request_user_input: deny}}
    build: {lead: true, permission: {edit: deny}}
    team: {lead: true, permission: {edit: deny}}
    worker: {permission: {task: deny}}
  notes:
    - {id: lead, audience: main, text: ` + leadNote + `}
    - {id: worker, agents: [worker], text: ` + workerNote + `}
  compaction: {keep: [{id: tickets, text: ` + keepLine + `}]}
  split: {enabled: true, brief_tokens: 200}
`

var longBrief = "[[worker]] " + strings.Repeat("Check one more item and report it. ", 40)

// world is a host in a workspace that has the policy.
type world struct {
	hosts.Scene
	t *testing.T
}

var agents = hosts.Options{Agents: []string{"team", "worker", "scout"}}

func newWorld(t *testing.T, scene hosts.Scene) world {
	scene.Timeout = 45 * time.Second
	scene.WriteFile(".tmpolicy/data.yaml", policy)
	return world{scene, t}
}

// on runs a test on each host, under `tmpolicy run`.
func on(t *testing.T, all []hosts.Host, test func(*testing.T, world)) {
	hosts.Each(t, all, agents, func(t *testing.T, scene hosts.Scene) {
		scene.Prefix = []string{"tmpolicy", "run", "--"}
		test(t, newWorld(t, scene))
	})
}

// leadsLoss is a tool that the policy takes from a lead. Codex has no entry for its patch tool.
func (w world) leadsLoss() string {
	if w.Host.Adapter == "codex" {
		return "request_user_input"
	}
	return w.Host.Tools.Write
}

// wantGoverned checks that each turn of a conversation lacks a tool, and has one note once, as system text.
func (w world) wantGoverned(marker, lost, note, othersNote string) {
	w.t.Helper()
	for i, turn := range w.Turns(marker, 1) {
		where := fmt.Sprintf("turn %d of %s", i+1, marker)
		if turn.Offers(lost) || !turn.Offers(w.Host.Tools.Shell) {
			w.t.Errorf("%s offers %q, want the shell and no %s", where, turn.Tools, lost)
		}
		w.WantCount("the system text in "+where, turn.System, note, 1)
		w.WantCount(where, turn.Text(), note, 1)
		w.WantCount(where, turn.Text(), othersNote, 0)
	}
}

// wantCompacted checks that the line reached the summarizer once, and came back once when the summary lost it.
func (w world) wantCompacted(marker string) {
	w.t.Helper()
	asked := w.Server.Compactions(marker)
	if len(asked) != 1 {
		w.t.Fatalf("%s asked for %d summaries, want one", marker, len(asked))
	}
	w.WantCount("the summarizer's request of "+marker, asked[0].Text(), keepLine, 1)
	for i, turn := range w.Turns(marker, 1) {
		w.WantCount(fmt.Sprintf("turn %d of %s", i+1, marker), turn.Text(), keepLine, turn.Compactions)
	}
}

// graph returns each session as "agent" or "agent<parent's agent", parents first.
func (w world) graph() string {
	w.t.Helper()
	var nodes []string
	agents := map[string]string{}
	for _, session := range w.Sessions() {
		agents[session.ID] = strings.Replace(session.Agent, "build", "main", 1)
		nodes = append(nodes, strings.TrimSuffix(agents[session.ID]+"<"+agents[session.Parent], "<"))
	}
	return strings.Join(nodes, " ")
}

// proxies returns the process id of the daemon behind each proxy that this sandbox has started.
func (w world) proxies() []int { return w.Listeners("127.0.0.1:") }
