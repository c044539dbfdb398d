//go:build linux

package faults

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// stopAtEnd ends a daemon that a hook started, which is no child of the test.
func (m *machine) stopAtEnd() {
	m.t.Cleanup(func() { _, _, _ = m.try("POST", "/v1/stop", "") })
}

// awaitCall sends a harmless call through the hook until it passes, which takes a daemon.
func (m *machine) awaitCall() {
	m.t.Helper()
	eventually(m.t, "[{}\n]", func() string { return "[" + m.run(readCall, "tmpolicy-hook", "codex", "PreToolUse") + "]" })
}

func TestDaemonOfADeletedHomeLeavesTheNextOneAlone(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.stopAtEnd()
	m.start("--on-demand")
	m.send(prompt("old", "a"))
	m.client.CloseIdleConnections()

	// The old daemon is held until the new one has its files, since that is when its exit could do harm.
	require.NoError(t, m.daemon.Process.Signal(syscall.SIGSTOP))
	eventually(t, "<nil>", func() string { return fmt.Sprint(os.RemoveAll(m.home)) })
	m.awaitCall()
	require.NoError(t, m.daemon.Process.Signal(syscall.SIGCONT))
	eventually(t, "daemon.lock was deleted", m.log.String)
	require.Error(t, m.daemon.Wait())

	assert.FileExists(t, filepath.Join(m.home, "daemon.sock"))
	assert.FileExists(t, filepath.Join(m.home, "journal.db-wal"))
	assert.Equal(t, `["s"]`, m.get("/v1/sessions").Get("#.id").Raw)
	assert.Empty(t, m.run("", "tmpolicy", "stop"))
}

func TestDeletedSocketComesBack(t *testing.T) {
	t.Parallel()
	for _, onDemand := range []bool{true, false} {
		t.Run(fmt.Sprint("on demand ", onDemand), func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			m.stopAtEnd()
			m.start(fmt.Sprint("--on-demand=", onDemand))
			m.run(`{"session_id":"earlier","tool_name":"Read"}`, "tmpolicy-hook", "codex", "PreToolUse")
			m.client.CloseIdleConnections()

			require.NoError(t, os.Remove(filepath.Join(m.home, "daemon.sock")))
			m.awaitCall()
			assert.ElementsMatch(t, []string{"earlier", "s"}, m.get("/v1/sessions").Get("#.id").Value())
			assert.Equal(t, onDemand, int(m.get("/healthz").Get("pid").Int()) != m.daemon.Process.Pid, "whether another daemon took over")
		})
	}
}

func TestDaemonKeepsNoneOfItsStartersFiles(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.stopAtEnd()
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer func() { _ = reader.Close() }()

	hook := m.command("tmpolicy-hook", "codex", "PreToolUse")
	hook.Stdin, hook.ExtraFiles = strings.NewReader(readCall), make([]*os.File, 200)
	hook.ExtraFiles[0], hook.ExtraFiles[199] = writer, writer
	require.NoError(t, hook.Run())
	require.NoError(t, writer.Close())
	m.awaitCall()

	require.NoError(t, reader.SetReadDeadline(time.Now().Add(time.Minute)))
	_, err = reader.Read(make([]byte, 1))
	assert.ErrorIs(t, err, io.EOF, "the pipe ends only when nobody holds it open")
}
