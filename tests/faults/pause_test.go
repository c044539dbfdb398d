//go:build linux

package faults

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/rules"
)

func TestPauseOfTheDaemonFailsNoRule(t *testing.T) {
	m := newMachine(t)
	m.save("slow.rego", `package tmpolicy.rules.slow

deny contains {"reason": "found"} if {
	input.tool == "Read"
	some a in numbers.range(1, 100); some b in numbers.range(1, 400)
	a + b + count(input.call) < 0
}`)
	m.start()
	ask := func(call int) string {
		_, answer, err := m.try("POST", "/v1/events", fmt.Sprintf(`{"type":"tool.call","session":"s","tool":"Read","call":"c%d"}`, call))
		return fmt.Sprint(answer, " ", err)
	}
	ask(0)
	for call := range 2 {
		// One call is timed, to aim the pause at the middle of the next.
		start, answer := time.Now(), make(chan string, 1)
		ask(10 + call)
		took := time.Since(start)
		go func() { answer <- ask(20 + call) }()
		time.Sleep(took / 3)
		require.NoError(t, m.daemon.Process.Signal(syscall.SIGSTOP))
		time.Sleep(rules.TimeLimit * 8 / 5)
		require.NoError(t, m.daemon.Process.Signal(syscall.SIGCONT))
		assert.Equal(t, "{} <nil>", <-answer)
	}
}

const spawnCall = `{"type":"tool.call","session":"s","host":"h","call":%q,"tool":"task","args":{"subagent_type":"a","prompt":"p"}}`

// abandon sends an event from a client that can no longer take the answer. Unlike a hang-up,
// which the daemon may notice at any point, this shows only once the decision has been stored.
func (m *machine) abandon(event string) {
	conn, err := m.dial()
	require.NoError(m.t, err)
	m.t.Cleanup(func() { _ = conn.Close() })
	require.NoError(m.t, conn.(interface{ CloseRead() error }).CloseRead())
	_, err = fmt.Fprintf(conn, "POST /v1/events HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s", len(event), event)
	require.NoError(m.t, err)
}

func (m *machine) children() string {
	return m.get("/v1/sessions").Get(`#(parent=="s")#.status`).Raw
}

func TestSpawnWhoseAnswerIsLostFreesItsSlot(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.save("data.yaml", "config: {limits: {running_children: 1, tree_total: 1}}")
	m.start()
	m.abandon(fmt.Sprintf(spawnCall, "late"))
	eventually(t, `["cancelled"]`, m.children)
	assert.Empty(t, m.send(fmt.Sprintf(spawnCall, "retry")).Get("gate").Raw)
	assert.Equal(t, "limits", m.send(fmt.Sprintf(spawnCall, "third")).Get("gate.rule").Str)
}

func TestPauseOfTheHookLosesNoAnswer(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	require.NoError(t, os.Mkdir(m.home, 0o700))
	socket, err := net.Listen("unix", filepath.Join(m.home, "daemon.sock"))
	require.NoError(t, err)
	defer func() { _ = socket.Close() }()
	var reply strings.Builder
	hook := m.command("tmpolicy-hook", "codex", "PreToolUse")
	hook.Stdin, hook.Stdout = strings.NewReader(readCall), &reply
	require.NoError(t, hook.Start())

	conn, err := socket.Accept()
	require.NoError(t, err)
	request, err := http.ReadRequest(bufio.NewReader(conn))
	require.NoError(t, err)
	_, err = io.Copy(io.Discard, request.Body)
	require.NoError(t, err)
	require.NoError(t, hook.Process.Signal(syscall.SIGSTOP))
	time.Sleep(dialect.HookDeadline + time.Second)
	_, err = io.WriteString(conn, "HTTP/1.0 200 OK\r\n\r\n{}")
	require.NoError(t, errors.Join(err, conn.Close(), hook.Process.Signal(syscall.SIGCONT), hook.Wait()))
	assert.Equal(t, "{}\n", reply.String())
}
