//go:build hosts

// Package opencode_test runs the real OpenCode, v2 and v1, under the plugin, and reads what the model server received.
package opencode_test

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

func TestMain(m *testing.M) { os.Exit(hosts.Main(m, "./cmd/...")) }

// world is one version of the host, with the plugin installed.
type world struct {
	*hosts.Sandbox
	t      *testing.T
	server *model.Server
}

// onBoth runs a test on each version. An empty policy stands for the team preset.
func onBoth(t *testing.T, policy string, options hosts.Options, test func(*testing.T, world)) {
	t.Parallel()
	for _, host := range []hosts.Host{hosts.OpenCode2, hosts.OpenCode1} {
		t.Run(host.Name, func(t *testing.T) {
			t.Parallel()
			server := model.Start(t)
			w := world{hosts.New(t, host, server.URL, options), t, server}
			t.Cleanup(func() { w.Exec("tmpolicy", "stop") })
			if policy == "" {
				w.MustExec("tmpolicy", "init", "--preset", "team")
			} else {
				w.WriteFile(".tmpolicy/data.yaml", policy)
			}
			w.MustExec("tmpolicy", "install", "opencode")
			test(t, w)
		})
	}
}

func (w world) isV2() bool {
	return w.Host.Name == hosts.OpenCode2.Name
}

// turns returns a conversation's requests, of which there must be at least so many.
func (w world) turns(marker string, least int) []*model.Request {
	w.t.Helper()
	turns := w.server.Turns(marker)
	if len(turns) < least {
		w.t.Fatalf("[[%s]] took %d turns, want at least %d", marker, len(turns), least)
	}
	return turns
}

func (w world) wantResult(marker, call, want string) {
	w.t.Helper()
	for _, turn := range w.turns(marker, 1) {
		if result, ok := turn.Result(call); ok {
			if !strings.Contains(result.Text, want) {
				w.t.Errorf("the result of %s is %q, want it to hold %q", call, result.Text, want)
			}
			return
		}
	}
	w.t.Errorf("[[%s]] never saw a result of %s", marker, call)
}

func (w world) wantFile(path string, want bool) {
	w.t.Helper()
	if _, exists := w.ReadFile(path); exists != want {
		w.t.Errorf("%s exists: %v, want %v", path, exists, want)
	}
}

func wantCount(t *testing.T, where, text, part string, want int) {
	t.Helper()
	if got := strings.Count(text, part); got != want {
		t.Errorf("%s holds %q %d times, want %d", where, part, got, want)
	}
}

// graph returns each session as "agent<parent's agent status", parents first.
func (w world) graph() (nodes []string) {
	w.t.Helper()
	var sessions []engine.Session
	if err := json.Unmarshal([]byte(w.MustExec("tmpolicy", "sessions", "--json").Stdout), &sessions); err != nil {
		w.t.Fatal(err)
	}
	agents := map[string]string{}
	for _, session := range sessions {
		agents[session.ID] = session.Agent
		if !strings.HasPrefix(session.ID, "ses_") {
			w.t.Errorf("session %s does not have the host's id", session.ID)
		}
		if session.Parent == "" {
			nodes = append(nodes, session.Agent)
		} else {
			nodes = append(nodes, session.Agent+"<"+agents[session.Parent]+" "+string(session.Status))
		}
	}
	return nodes
}

const stateDir = "~/.local/state/tmpolicy/"

var listening = regexp.MustCompile(`msg=listening .*pid=(\d+)`)

// daemons returns the process ids of the daemons that this sandbox has started.
func (w world) daemons() (pids []int) {
	log, _ := w.ReadFile(stateDir + "daemon.log")
	for _, match := range listening.FindAllStringSubmatch(log, -1) {
		pid, _ := strconv.Atoi(match[1])
		pids = append(pids, pid)
	}
	return pids
}

// signalling is a step that signals the daemon, and leaves the request to the next step.
func (w world) signalling(signal syscall.Signal) model.Step {
	return func(*model.Request) model.Reply {
		pids := w.daemons()
		if len(pids) == 0 {
			w.t.Error("no daemon has started")
		} else if err := syscall.Kill(pids[len(pids)-1], signal); err != nil {
			w.t.Error(err)
		}
		return model.Reply{}
	}
}
