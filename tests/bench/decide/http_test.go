package decide_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/tests/bench/traffic"
)

const connections = 16

// server is a process under load, with the requests that each connection has yet to send.
type server struct {
	address   string
	lanes     [connections][][]byte
	rates     []float64
	latencies []float64
}

func startServer(b *testing.B, command func(address string) *exec.Cmd) *server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(b, err)
	s := &server{address: listener.Addr().String()}
	require.NoError(b, listener.Close())
	process := command(s.address)
	require.NoError(b, process.Start())
	b.Cleanup(func() { _, _ = process.Process.Kill(), process.Wait() })
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", s.address); err == nil {
			require.NoError(b, conn.Close())
			return s
		}
	}
	b.Fatal(process.Path, " did not start")
	return nil
}

func (s *server) queue(lane int, path string, body []byte) {
	const head = "POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer token\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"
	s.lanes[lane] = append(s.lanes[lane], fmt.Appendf(nil, head, path, len(body), body))
}

// load sends up to so many requests on each connection, for up to a second.
func (s *server) load(b *testing.B, each int) {
	var group sync.WaitGroup
	var took [connections][]float64
	start := time.Now()
	for lane := range connections {
		group.Go(func() {
			conn, err := net.Dial("tcp", s.address)
			if err != nil {
				b.Error(err)
				return
			}
			defer conn.Close()
			answers := bufio.NewReader(conn)
			for sent := time.Now(); len(took[lane]) < each && sent.Sub(start) < time.Second; sent = time.Now() {
				_, _ = conn.Write(s.lanes[lane][0]) // a failure shows in the read
				s.lanes[lane] = s.lanes[lane][1:]
				answer, err := http.ReadResponse(answers, nil)
				if err != nil || answer.StatusCode != http.StatusOK {
					b.Error(answer, err)
					return
				}
				_, _ = io.Copy(io.Discard, answer.Body)
				_ = answer.Body.Close()
				took[lane] = append(took[lane], float64(time.Since(sent).Microseconds())/1e3)
			}
		})
	}
	group.Wait()
	all := slices.Concat(took[:]...)
	s.rates, s.latencies = append(s.rates, float64(len(all))/time.Since(start).Seconds()), append(s.latencies, all...)
}

func (s *server) p99() float64 {
	return slices.Sorted(slices.Values(s.latencies))[len(s.latencies)*99/100]
}

// tmpolicy runs with its defaults: validation, journal and decision log. OPA has the graph
// preloaded and its inputs prepared, keeps no state, and logs nothing.
func BenchmarkHTTP(b *testing.B) {
	b.Run("full", func(b *testing.B) {
		policy := policyFolder(b, traffic.Policy())
		compareServers(b, policy, policy, "tmpolicy/decision")
	})
	// OPA gets only the one rule here, and is spared the built-in ones, the merge, and refusing removed tools.
	b.Run("small", func(b *testing.B) {
		policy, alone := policyFolder(b, smallConfig, smallRule), policyFolder(b, smallConfig, smallRule)
		require.NoError(b, os.RemoveAll(filepath.Join(alone, "builtin")))
		compareServers(b, policy, alone, "tmpolicy/rules/small")
	})
}

const smallRule = `package tmpolicy.rules.small

agent := data.graph.sessions[input.session].agent

remove contains {"tool": tool, "reason": "denied"} if {
	input.type == "request"
	some tool in input.tools
	data.config.denied[agent][lower(tool)]
}

notes contains {"id": "report", "text": "Report back."} if {
	input.type == "request"
	data.graph.sessions[input.session].parent
}

deny contains {"reason": "no pushing"} if {
	input.type == "tool.call"
	some command in input.commands
	startswith(command, "git push")
}
`

const smallConfig = `config:
  denied:
    team: {webfetch: true}
    architect: &read_only {edit: true, write: true, create: true, bash: true, shell: true}
    researcher: *read_only
    reviewer: {edit: true, write: true, create: true}
    implementer: &no_web {webfetch: true, web_fetch: true}
    tester: *no_web
  rules:
    compaction_lines: &off {enabled: false}
    delegation_detection: *off
    limits: *off
    note_scoping: *off
    policy_guard: *off
    repeated_brief: *off
    split_advice: *off
    tool_removal: *off
`

func compareServers(b *testing.B, policy, peerPolicy, peerQuery string) {
	const rounds = 6 // the first warms up
	opa, g := stockOPA(b), traffic.New(seed, 70)
	for _, work := range []struct {
		name string
		each int
		more func(lane []engine.Event) []engine.Event
	}{
		{"repeated-request", 800, func(lane []engine.Event) []engine.Event {
			if lane == nil {
				return []engine.Event{g.Session("").Request()}
			}
			return lane[:1]
		}},
		{"mixed-trace", 300, func([]engine.Event) []engine.Event { return g.Tree() }},
		{"never-seen", 150, func([]engine.Event) []engine.Event {
			return []engine.Event{g.Session("").Request(), g.Session("").Call()}
		}},
	} {
		b.Run(work.name, func(b *testing.B) {
			lanes := make([][]engine.Event, connections)
			for i := range lanes {
				for len(lanes[i]) < rounds*work.each {
					lanes[i] = append(lanes[i], work.more(lanes[i])...)
				}
			}
			peer, graph := rehearse(b, policy, lanes...), filepath.Join(b.TempDir(), "graph.json")
			require.NoError(b, os.WriteFile(graph, toJSON(b, map[string]any{"graph": peer.graph}), 0o600))

			ours := startServer(b, func(address string) *exec.Cmd {
				serve := exec.Command(program(b, "tmpolicy"), "serve", "--policy", policy, "--listen", address)
				serve.Env = []string{"TMPOLICY_HOME=" + b.TempDir(), "TMPOLICY_TOKEN=token"}
				return serve
			})
			theirs := startServer(b, func(address string) *exec.Cmd {
				return exec.Command(opa, "run", "--server", "--addr", address, "--optimize-store-for-read-speed",
					"--log-level", "error", "--skip-version-check", peerPolicy, graph)
			})
			floor := startServer(b, func(address string) *exec.Cmd {
				empty := exec.Command(os.Args[0])
				empty.Env = []string{"EMPTY_HANDLER=" + address}
				return empty
			})
			for lane, events := range lanes {
				for i, event := range events {
					body, err := json.Marshal(event)
					require.NoError(b, err)
					ours.queue(lane, "/v1/events", body)
					theirs.queue(lane, "/v1/data/"+peerQuery, toJSON(b, map[string]any{"input": ast.MustJSON(peer.inputs[lane][i])}))
				}
			}
			floor.lanes = ours.lanes

			for round := range rounds {
				for _, s := range []*server{ours, theirs, floor} {
					if s.load(b, work.each); round == 0 {
						s.rates, s.latencies = nil, nil
					}
				}
			}
			rate := median(ours.rates)
			report(b, map[string]float64{
				"req/s": rate, "req/s-opa": median(theirs.rates), "x-opa": rate / median(theirs.rates), "of-floor": rate / median(floor.rates),
				"ms-p99": ours.p99(), "p99/opa": ours.p99() / theirs.p99(),
			})
		})
	}
}
