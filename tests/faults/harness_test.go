//go:build linux

package faults

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/tests/programs"
)

var bin string

func TestMain(m *testing.M) {
	programs.Main(func(dir string) error {
		bin = dir
		if err := programs.Build(bin, "./cmd/..."); err != nil {
			return err
		}
		m.Run()
		return nil
	})
}

func eventually(t *testing.T, want string, get func() string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(get(), want); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("\n got %s\nwant it to hold %s", get(), want)
		}
	}
}

// ledger makes a session's state visible. A prompt leaves a fact and a piece of advice, both
// named by its text; a request lists the facts as notes, and collects the advice.
const ledger = `package tmpolicy.rules.ledger

remember contains {"key": input.text, "value": true} if input.type == "prompt"

advice contains {"id": input.text, "text": "noted"} if input.type == "prompt"

notes contains {"id": key, "text": "known"} if some key, _ in data.graph.facts[input.session]
`

func prompt(session, text string) string {
	return fmt.Sprintf(`{"type":"prompt","session":%q,"text":%q}`, session, text)
}

func request(session string) string {
	return fmt.Sprintf(`{"type":"request","session":%q}`, session)
}

// machine is a home, a policy folder and a daemon.
type machine struct {
	t            *testing.T
	home, policy string
	client       *http.Client
	daemon       *exec.Cmd
	log          lockedText
}

type lockedText struct {
	sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(text []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.text.Write(text)
}

func (l *lockedText) String() string {
	l.Lock()
	defer l.Unlock()
	return l.text.String()
}

func newMachine(t *testing.T) *machine {
	scratch, err := os.MkdirTemp("", "tmp") // short enough to hold a socket
	require.NoError(t, err)
	m := &machine{t: t, home: filepath.Join(scratch, "home"), policy: filepath.Join(scratch, "policy")}
	m.client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{
		MaxIdleConnsPerHost: 16,
		DialContext:         func(context.Context, string, string) (net.Conn, error) { return m.dial() },
	}}
	t.Cleanup(func() {
		m.kill()
		_ = os.RemoveAll(scratch)
	})
	require.NoError(t, os.Mkdir(m.policy, 0o700))
	m.save("ledger.rego", ledger)
	return m
}

func (m *machine) dial() (net.Conn, error) {
	return net.Dial("unix", filepath.Join(m.home, "daemon.sock"))
}

func (m *machine) save(name, text string) {
	require.NoError(m.t, os.WriteFile(filepath.Join(m.policy, name), []byte(text), 0o600))
}

func (m *machine) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.t.Context(), filepath.Join(bin, program), args...)
	cmd.Dir, cmd.Env = m.policy, []string{"TMPOLICY_HOME=" + m.home, "TMPOLICY_POLICY=" + m.policy, "HOME=" + m.home}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// run returns all that a program prints, whatever its exit status.
func (m *machine) run(stdin, program string, args ...string) string {
	cmd := m.command(program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	output, _ := cmd.CombinedOutput()
	return string(output)
}

func (m *machine) launch(flags ...string) {
	m.daemon = m.command("tmpolicy", append([]string{"serve"}, flags...)...)
	m.daemon.Stderr = &m.log
	require.NoError(m.t, m.daemon.Start())
}

func (m *machine) start(flags ...string) {
	m.t.Helper()
	m.launch(flags...)
	eventually(m.t, `"pid"`, func() string {
		_, health, _ := m.try("GET", "/healthz", "")
		return health + m.log.String()
	})
}

func (m *machine) kill() {
	if m.daemon != nil {
		_, _ = m.daemon.Process.Kill(), m.daemon.Wait()
		m.client.CloseIdleConnections()
		m.daemon = nil
	}
}

func (m *machine) try(method, path, body string) (status int, answer string, err error) {
	request, err := http.NewRequest(method, "http://daemon"+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	response, err := m.client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

func (m *machine) ask(method, path, body string, wantStatus int) gjson.Result {
	m.t.Helper()
	status, answer, err := m.try(method, path, body)
	if err != nil || status != wantStatus {
		m.t.Fatalf("%s %.200s: got %d %s (%v), want %d\n%s", path, body, status, answer, err, wantStatus, m.log.String())
	}
	return gjson.Parse(answer)
}

func (m *machine) send(event string) gjson.Result {
	m.t.Helper()
	return m.ask("POST", "/v1/events", event, http.StatusOK)
}

func (m *machine) get(path string) gjson.Result {
	m.t.Helper()
	return m.ask("GET", path, "", http.StatusOK)
}

// account returns a session's facts, and the advice that it has not had yet.
func (m *machine) account(session string) string {
	m.t.Helper()
	return m.send(request(session)).Get("[notes.#.id,advice.#.id]").Raw
}
