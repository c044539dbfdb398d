// Package replicas_test runs the built programs as a shared service, on a real JetStream cluster.
package replicas_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/tests/natstest"
	"github.com/tmpolicy/tmpolicy/tests/programs"
)

const token = "a-test-token"

var (
	bin string
	// cluster is for the tests that leave its nodes running.
	cluster *natstest.Cluster
)

func TestMain(m *testing.M) {
	programs.Main(func(dir string) (err error) {
		bin = dir
		if cluster, err = natstest.Start(); err != nil {
			return err
		}
		defer cluster.Stop()
		if err := programs.Build(bin, "./cmd/..."); err != nil {
			return err
		}
		m.Run()
		return nil
	})
}

// eventually gives up only on what is stuck, however busy the machine.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until ", what)
		}
	}
}

// policyOf makes a folder of data.yaml and one rule.
func policyOf(t *testing.T, data, rule string) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "data.yaml"), []byte(data), 0o600))
	if rule != "" {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "rule.rego"), []byte("package tmpolicy.rules.test\n"+rule), 0o600))
	}
	return dir
}

// server is a `tmpolicy serve` process.
type server struct {
	*exec.Cmd
	t                *testing.T
	address, logFile string
}

func launch(t *testing.T, args ...string) *server {
	command := exec.Command(filepath.Join(bin, "tmpolicy"), append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	command.Env = []string{"TMPOLICY_TOKEN=" + token}
	return start(t, command)
}

// start gives a command a home of its own.
func start(t *testing.T, command *exec.Cmd) *server {
	home := t.TempDir()
	s := &server{Cmd: command, t: t, logFile: filepath.Join(home, "test.log")}
	log, err := os.Create(s.logFile)
	require.NoError(t, err)
	s.Env, s.Stderr = append(s.Env, "TMPOLICY_HOME="+home), log
	require.NoError(t, s.Start())
	require.NoError(t, log.Close())
	t.Cleanup(func() {
		s.kill()
		if text := s.log(); strings.Contains(text, natstest.Password) || strings.Contains(text, token) {
			t.Error("a secret is in the log")
		}
		if t.Failed() {
			t.Log(s.log())
		}
	})
	return s
}

func (s *server) log() string {
	text, err := os.ReadFile(s.logFile)
	require.NoError(s.t, err)
	return string(text)
}

var listening = regexp.MustCompile(`listening address=(127\.0\.0\.1:\d+)|(?m)^tmpolicy: `)

func (s *server) await() *server {
	eventually(s.t, "the server listens", func() bool { return listening.MatchString(s.log()) })
	if s.address = listening.FindStringSubmatch(s.log())[1]; s.address == "" {
		s.t.Fatal("the server did not start")
	}
	return s
}

func (s *server) kill() {
	_, _ = s.Process.Kill(), s.Wait()
}

// threeReplicas starts them at once, so that they race to make the stream.
func threeReplicas(t *testing.T, args ...string) (replicas [3]*server) {
	for i := range replicas {
		replicas[i] = launch(t, args...)
	}
	for _, replica := range replicas {
		replica.await()
	}
	return replicas
}

// onNewStream has a timeout that allows for a busy machine.
func onNewStream(policy string) []string {
	return []string{"--policy", policy, "--state", cluster.URL(), "--state-stream", rand.Text(), "--state-timeout", "20s"}
}

// ask returns "STATUS BODY", or the fault.
func (s *server) ask(method, path string, body []byte) string {
	request, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.address+path, bytes.NewReader(body))
	if err != nil {
		return err.Error()
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%d %s", response.StatusCode, answer)
}

func (s *server) send(event engine.Event) string {
	body, err := json.Marshal(event)
	if err != nil {
		return err.Error()
	}
	return s.ask("POST", "/v1/events", body)
}

func (s *server) readiness() string {
	return s.ask("GET", "/readyz", nil)
}

const isReady = `200 {"status":"ready"}`

// sessions leaves out the times, which no two servers share.
func (s *server) sessions() (sessions []engine.Session) {
	s.t.Helper()
	status, body, _ := strings.Cut(s.ask("GET", "/v1/sessions", nil), " ")
	if status != "200" {
		s.t.Fatal(status, body)
	}
	require.NoError(s.t, json.Unmarshal([]byte(body), &sessions))
	for i := range sessions {
		sessions[i].Created, sessions[i].Ended = time.Time{}, time.Time{}
	}
	return sessions
}

func call(session, id, tool, args string) engine.Event {
	return engine.Event{Type: engine.ToolCall, Session: session, Workspace: "/w", Call: id, Tool: tool, Args: jsontext.Value(args)}
}

func spawn(session, id string) engine.Event {
	return call(session, id, "task", fmt.Sprintf(`{"subagent_type":"worker","prompt":"do %s"}`, id))
}

func passed(answer string) bool {
	return strings.HasPrefix(answer, "200 ") && !strings.Contains(answer, `"gate"`)
}

// atOnce spreads events over replicas, and counts the answers that have some text. All must be decisions.
func atOnce(replicas [3]*server, count int, event func(i int) engine.Event, text string) (found int) {
	answers := make([]string, count)
	var group sync.WaitGroup
	for i := range answers {
		group.Go(func() { answers[i] = replicas[i%3].send(event(i)) })
	}
	group.Wait()
	for _, answer := range answers {
		if !strings.HasPrefix(answer, "200 ") || strings.Contains(answer, `"errors"`) || strings.Contains(answer, `"journal"`) {
			replicas[0].t.Fatal(answer)
		}
		if strings.Contains(answer, text) {
			found++
		}
	}
	return found
}
