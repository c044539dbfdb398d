//go:build linux

package hosts

import (
	"bytes"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/service/client"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

// StateDir is where a sandbox's daemon keeps its files.
const StateDir = "~/.local/state/tmpolicy/"

// Scene is a sandbox in which tmpolicy is used, with the server that plays the model.
type Scene struct {
	*Sandbox
	Server *model.Server
}

// NewScene stops the sandbox's daemon when the test ends, and shows its log if the test failed.
func NewScene(sandbox *Sandbox, server *model.Server) Scene {
	s := Scene{sandbox, server}
	s.tb.Cleanup(func() {
		s.Exec("tmpolicy", "stop")
		if s.tb.Failed() {
			s.tb.Log("the daemon:\n" + s.daemonLog())
		}
	})
	return s
}

// Each runs a test in a new scene for each host, in parallel.
func Each(t *testing.T, all []Host, options Options, test func(*testing.T, Scene)) {
	t.Parallel()
	for _, host := range all {
		t.Run(host.Name, func(t *testing.T) {
			t.Parallel()
			server := model.Start(t)
			test(t, NewScene(New(t, host, server.URL, options), server))
		})
	}
}

// FreeAddress returns a loopback address at which nothing listens.
func FreeAddress(tb testing.TB) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	defer func() { _ = free.Close() }()
	return free.Addr().String()
}

// Turns returns a conversation's requests, of which there must be at least so many.
func (s Scene) Turns(marker string, least int) []*model.Request {
	s.tb.Helper()
	turns := s.Server.Turns(marker)
	if len(turns) < least {
		s.tb.Fatalf("[[%s]] took %d turns, want at least %d", marker, len(turns), least)
	}
	return turns
}

// LastTurn returns a conversation's last request.
func (s Scene) LastTurn(marker string) *model.Request {
	s.tb.Helper()
	turns := s.Turns(marker, 1)
	return turns[len(turns)-1]
}

// WantResult checks that the model got a result of a call, and that it holds a text.
func (s Scene) WantResult(marker, call, want string) {
	s.tb.Helper()
	for _, turn := range s.Server.Turns(marker) {
		if result, ok := turn.Result(call); ok {
			if !strings.Contains(result.Text, want) {
				s.tb.Errorf("the result of %s is %q, want it to hold %q", call, result.Text, want)
			}
			return
		}
	}
	s.tb.Errorf("[[%s]] never saw a result of %s", marker, call)
}

// Received reports whether any request held a text, side requests included.
func (s Scene) Received(text string) bool {
	return slices.ContainsFunc(s.Server.Requests(), func(r *model.Request) bool { return bytes.Contains(r.Body, []byte(text)) })
}

// Delegate is a step that spawns a child in the foreground, where the host can, and waits for its answer.
func (s Scene) Delegate(agent, brief, answer string) model.Step {
	spawned := false
	return func(r *model.Request) model.Reply {
		if spawned {
			return s.Wait(answer)(r)
		}
		spawned = true
		return model.Reply{Calls: []model.Call{s.Spawn(agent, brief, false)}, Repeat: true}
	}
}

// Mention returns a command line whose prompt attaches a file. OpenCode's screen turns a mention into what its --file gives.
func (s Scene) Mention(marker, file string) []string {
	prompt := Prompt{Text: "[[" + marker + "]] Look at @" + file + " now."}
	if s.Host.Adapter == "opencode" {
		prompt.Flags = []string{"--file", file}
	}
	return s.CommandLine(prompt)
}

// WantCount checks how many times a part is in a text.
func (s Scene) WantCount(where, text, part string, want int) {
	s.tb.Helper()
	if got := strings.Count(text, part); got != want {
		s.tb.Errorf("%s holds %q %d times, want %d", where, part, got, want)
	}
}

// WantFile checks whether there is a file at a [Sandbox.Path].
func (s Scene) WantFile(path string, want bool) {
	s.tb.Helper()
	if _, exists := s.ReadFile(path); exists != want {
		s.tb.Errorf("%s exists: %v, want %v", path, exists, want)
	}
}

// Await waits for a condition, for as long as a command may take.
func (s Scene) Await(what string, holds func() bool) {
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > s.Timeout {
			s.tb.Errorf("gave up waiting for %s", what)
			return
		}
	}
}

// Sessions returns the graph, parents first. A model's script may call it.
func (s Scene) Sessions() (sessions []engine.Session) {
	s.tb.Helper()
	if err := json.Unmarshal([]byte(s.Exec("tmpolicy", "sessions", "--json").Stdout), &sessions); err != nil {
		s.tb.Error(err)
	}
	return sessions
}

// Daemon returns a client of the sandbox's daemon.
func (s Scene) Daemon() *client.Client {
	return &client.Client{Home: home.Home(s.Path(StateDir)), Deadline: time.Now().Add(s.Timeout)}
}

// Report returns the daemon's counters.
func (s Scene) Report() (report engine.Report) {
	s.tb.Helper()
	body, err := s.Daemon().Do("GET", "/v1/report", nil)
	s.must(err)
	s.must(json.Unmarshal(body, &report))
	return report
}

func (s Scene) daemonLog() string {
	log, _ := s.ReadFile(StateDir + "daemon.log")
	return log
}

var listening = regexp.MustCompile(`msg=listening address=(\S+) pid=(\d+)`)

// Listeners returns a daemon's process id for each time that one in this sandbox listened at an address with a prefix.
func (s Scene) Listeners(prefix string) (pids []int) {
	for _, match := range listening.FindAllStringSubmatch(s.daemonLog(), -1) {
		if pid, _ := strconv.Atoi(match[2]); strings.HasPrefix(match[1], prefix) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Signal is a step that signals the last daemon that this sandbox started.
func (s Scene) Signal(signal syscall.Signal) model.Step {
	return Doing(func() {
		if pids := s.Listeners(""); len(pids) == 0 {
			s.tb.Error("no daemon has started")
		} else if err := syscall.Kill(pids[len(pids)-1], signal); err != nil {
			s.tb.Error(err)
		}
	})
}

// Doing is a step that runs a function, and leaves the request to the next step.
func Doing(action func()) model.Step {
	return func(*model.Request) model.Reply {
		action()
		return model.Reply{}
	}
}
