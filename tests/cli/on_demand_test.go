//go:build unix

package cli_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// hookUser runs hooks, with a home of their own and the programs in a folder.
type hookUser struct {
	t         *testing.T
	home, bin string
}

func newHookUser(t *testing.T, homeName string) hookUser {
	t.Parallel()
	scratch, err := os.MkdirTemp("", "tmp") // short enough to hold a socket
	require.NoError(t, err)
	u := hookUser{t, filepath.Join(scratch, homeName), bin}
	t.Cleanup(func() { _, _ = u.command("tmpolicy", "stop").Run(), os.RemoveAll(scratch) })
	return u
}

func (u hookUser) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, filepath.Join(u.bin, program), args...)
	cmd.Dir, cmd.Env = "/", []string{"TMPOLICY_HOME=" + u.home}
	return cmd
}

// call wants no objection to a tool call, which only a daemon can give.
func (u hookUser) call(session string) {
	hook := u.command("tmpolicy-hook", "codex", "PreToolUse")
	hook.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":%q,"tool_name":"Read"}`, session))
	if reply, err := hook.CombinedOutput(); err != nil || string(reply) != "{}\n" {
		u.t.Errorf("the hook answered %s (%v)", reply, err)
	}
}

func (u hookUser) want(daemons, sessions int) {
	u.t.Helper()
	log, _ := os.ReadFile(filepath.Join(u.home, "daemon.log"))
	if started := strings.Count(string(log), "msg=listening"); started != daemons || strings.Contains(string(log), "tmpolicy: ") {
		u.t.Errorf("%d daemons started, want %d and no error:\n%s", started, daemons, log)
	}
	if graph, err := u.command("tmpolicy", "sessions").Output(); err != nil || strings.Count(string(graph), "\n") != sessions {
		u.t.Errorf("want %d sessions, got (%v):\n%s", sessions, err, graph)
	}
}

func TestTwentyHooksAtOnceStartOneDaemon(t *testing.T) {
	u := newHookUser(t, "home")
	var all sync.WaitGroup
	for i := range 20 {
		all.Go(func() { u.call(fmt.Sprint("s", i)) })
	}
	all.Wait()
	u.want(1, 20)
}

func TestDaemonOfAnOlderBuildIsReplaced(t *testing.T) {
	current := newHookUser(t, "home")
	older := hookUser{t, current.home, t.TempDir()}
	// A child process copies, so that no fork of this one holds the files open when they run.
	if output, err := exec.Command("cp", filepath.Join(bin, "tmpolicy"), filepath.Join(bin, "tmpolicy-hook"), older.bin).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	require.NoError(t, os.Chtimes(filepath.Join(older.bin, "tmpolicy"), time.Time{}, time.Unix(1e9, 0)))

	older.call("s1")
	current.call("s2")
	older.call("s3") // must not bring the older one back

	current.want(2, 3)
}

func TestIdleDaemonExits(t *testing.T) {
	u := newHookUser(t, "home")
	log, err := u.command("tmpolicy", "serve", "--on-demand", "--idle-exit", "50ms").CombinedOutput()
	if err != nil || !strings.Contains(string(log), "nobody is asking") {
		t.Errorf("serve ended with %v:\n%s", err, log)
	}
	u.call("s1")
	u.want(1, 1)
}

func TestStaleSocketIsReplaced(t *testing.T) {
	u := newHookUser(t, "")
	stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(u.home, "daemon.sock")})
	require.NoError(t, err)
	stale.SetUnlinkOnClose(false)
	_ = stale.Close()

	u.call("s1")
	u.want(1, 1)
}

func TestHomeTooLongForASocket(t *testing.T) {
	u := newHookUser(t, strings.Repeat("a long folder name?#/", 20))
	u.call("s1")
	u.call("s2")
	u.want(1, 2)
}
