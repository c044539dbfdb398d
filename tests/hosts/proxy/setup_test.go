//go:build hosts && linux

// Package proxy_test runs the real hosts through the proxy, and reads what the strict model server received.
package proxy_test

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/client"
	"github.com/tmpolicy/tmpolicy/internal/home"
	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

func TestMain(m *testing.M) { os.Exit(hosts.Main(m, "./cmd/...")) }

const (
	leadNote   = "NOTE-FOR-LEADS"
	workerNote = "NOTE-FOR-WORKERS"
	keepLine   = "KEEP-THE-TICKETS"
	splitTitle = "## Team Split"
	stateDir   = "~/.local/state/tmpolicy/"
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
	*hosts.Sandbox
	t      *testing.T
	server *model.Server
}

func newWorld(t *testing.T, host hosts.Host, server *model.Server, modelURL string) world {
	w := world{hosts.New(t, host, modelURL, hosts.Options{Agents: []string{"team", "worker", "scout"}}), t, server}
	w.Timeout = 45 * time.Second
	w.WriteFile(".tmpolicy/data.yaml", policy)
	t.Cleanup(func() {
		w.Exec("tmpolicy", "stop")
		if t.Failed() {
			t.Log(w.log())
		}
	})
	return w
}

// on runs a test on each host, under `tmpolicy run`.
func on(t *testing.T, all []hosts.Host, test func(*testing.T, world)) {
	t.Parallel()
	for _, host := range all {
		t.Run(host.Name, func(t *testing.T) {
			t.Parallel()
			server := model.Start(t)
			w := newWorld(t, host, server, server.URL)
			w.Prefix = []string{"tmpolicy", "run", "--"}
			test(t, w)
		})
	}
}

// leadsLoss is a tool that the policy takes from a lead. Codex has no entry for its patch tool.
func (w world) leadsLoss() string {
	if w.Host.Adapter == "codex" {
		return "request_user_input"
	}
	return w.Host.Tools.Write
}

func (w world) turns(marker string) []*model.Request {
	w.t.Helper()
	turns := w.server.Turns(marker)
	if len(turns) == 0 {
		w.t.Fatalf("[[%s]] never took a turn", marker)
	}
	return turns
}

func (w world) lastTurn(marker string) *model.Request {
	w.t.Helper()
	turns := w.turns(marker)
	return turns[len(turns)-1]
}

// wantGoverned checks that each turn of a conversation lacks a tool, and has one note once, as system text.
func (w world) wantGoverned(marker, lost, note, othersNote string) {
	w.t.Helper()
	for i, turn := range w.turns(marker) {
		where := fmt.Sprintf("turn %d of %s", i+1, marker)
		if turn.Offers(lost) || !turn.Offers(w.Host.Tools.Shell) {
			w.t.Errorf("%s offers %q, want the shell and no %s", where, turn.Tools, lost)
		}
		w.wantCount("the system text in "+where, turn.System, note, 1)
		w.wantCount(where, turn.Text(), note, 1)
		w.wantCount(where, turn.Text(), othersNote, 0)
	}
}

// wantCompacted checks that the line reached the summarizer once, and came back once when the summary lost it.
func (w world) wantCompacted(marker string) {
	w.t.Helper()
	asked := w.server.Compactions(marker)
	if len(asked) != 1 {
		w.t.Fatalf("%s asked for %d summaries, want one", marker, len(asked))
	}
	w.wantCount("the summarizer's request of "+marker, asked[0].Text(), keepLine, 1)
	for i, turn := range w.turns(marker) {
		w.wantCount(fmt.Sprintf("turn %d of %s", i+1, marker), turn.Text(), keepLine, turn.Compactions)
	}
}

func (w world) wantCount(where, text, part string, want int) {
	w.t.Helper()
	if got := strings.Count(text, part); got != want {
		w.t.Errorf("%s holds %q %d times, want %d", where, part, got, want)
	}
}

// graph returns each session as "agent" or "agent<parent's agent", parents first.
func (w world) graph() string {
	w.t.Helper()
	var sessions []engine.Session
	if err := json.Unmarshal([]byte(w.MustExec("tmpolicy", "sessions", "--json").Stdout), &sessions); err != nil {
		w.t.Fatal(err)
	}
	var nodes []string
	agents := map[string]string{}
	for _, session := range sessions {
		agents[session.ID] = strings.Replace(session.Agent, "build", "main", 1)
		nodes = append(nodes, strings.TrimSuffix(agents[session.ID]+"<"+agents[session.Parent], "<"))
	}
	return strings.Join(nodes, " ")
}

func (w world) log() string {
	log, _ := w.ReadFile(stateDir + "daemon.log")
	return log
}

var listening = regexp.MustCompile(`msg=listening address=(\S+) pid=(\d+)`)

// proxies returns the process id of the daemon behind each proxy that this sandbox has started.
func (w world) proxies() (pids []int) {
	for _, match := range listening.FindAllStringSubmatch(w.log(), -1) {
		if pid, _ := strconv.Atoi(match[2]); strings.HasPrefix(match[1], "127.0.0.1:") {
			pids = append(pids, pid)
		}
	}
	return pids
}

// await waits for a condition, for as long as a command may take.
func (w world) await(what string, holds func() bool) {
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > w.Timeout {
			w.t.Errorf("gave up waiting for %s", what)
			return
		}
	}
}

func (w world) daemon() *client.Client {
	return &client.Client{Home: home.Home(w.Path(stateDir)), Deadline: time.Now().Add(w.Timeout)}
}

func (w world) report() (report engine.Report) {
	w.t.Helper()
	body, err := w.daemon().Do("GET", "/v1/report", nil)
	if err == nil {
		err = json.Unmarshal(body, &report)
	}
	if err != nil {
		w.t.Fatal(err)
	}
	return report
}
