//go:build linux

package hosts

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// The screen is large, so that no message is wrapped or scrolls away.
	screenColumns, screenRows = "240", "120"
	screenPollInterval        = 50 * time.Millisecond
	// keyRepeatInterval is how long a host gets to act on a key that it may have dropped.
	keyRepeatInterval = 2 * time.Second
)

const tmuxConfig = `set -g status off
set -g remain-on-exit on
set -s escape-time 0
`

// Terminal is a host's interactive screen, inside a tmux server of its own.
type Terminal struct {
	sandbox *Sandbox
	socket  string
	driver  screenDriver
}

// screenDriver is what differs between the hosts that can be run in a terminal.
type screenDriver interface {
	// interactive skips the host's first-run dialogs, and returns its arguments.
	interactive(s *Sandbox) []string
	// ready is a text that shows once the host takes input.
	ready() string
}

// Open starts the host in a terminal, and waits until it takes input. It ends with the test.
func (s *Sandbox) Open(flags ...string) *Terminal {
	s.tb.Helper()
	driver, ok := s.Host.driver.(screenDriver)
	if !ok {
		s.tb.Fatalf("no terminal setup for %s", s.Host.Name)
	}
	line := slices.Concat(s.Prefix, []string{s.Host.Command}, driver.interactive(s), flags)
	dir, err := os.MkdirTemp(s.root, "tmux")
	s.must(err)
	t := &Terminal{s, filepath.Join(dir, "socket"), driver}
	config := filepath.Join(dir, "config")
	s.WriteFile(config, tmuxConfig)

	// The server stays in the foreground, so that it dies with the test's process.
	server := t.command("-f", config, "-D")
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	s.must(server.Start())
	s.tb.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	t.Await("tmux to start", func() bool { return t.command("-N", "list-sessions").Run() == nil })

	pane := t.tmux(append([]string{"new-session", "-d", "-x", screenColumns, "-y", screenRows, "-P", "-F", "#{pane_pid}", "env"}, line...)...)
	pid, err := strconv.Atoi(strings.TrimSpace(pane))
	s.must(err)
	s.tb.Cleanup(func() {
		if s.tb.Failed() {
			s.tb.Log("the screen:\n" + t.Screen())
		}
		_ = syscall.Kill(-pid, syscall.SIGKILL) // the pane's process group
	})
	t.AwaitReady()
	return t
}

// AwaitReady waits for the empty prompt of a new conversation.
func (t *Terminal) AwaitReady() {
	t.sandbox.tb.Helper()
	t.AwaitText(t.driver.ready())
}

func (t *Terminal) command(args ...string) *exec.Cmd {
	cmd := exec.Command(t.sandbox.lookPath("tmux"), append([]string{"-S", t.socket}, args...)...)
	cmd.Dir, cmd.Env = t.sandbox.Workspace, append(slices.Clone(t.sandbox.Env), "LANG=C.UTF-8")
	return cmd
}

func (t *Terminal) tmux(args ...string) string {
	t.sandbox.tb.Helper()
	output, err := t.command(append([]string{"-N"}, args...)...).CombinedOutput()
	if err != nil {
		t.sandbox.tb.Fatalf("tmux %q: %v\n%s", args, err, output)
	}
	return string(output)
}

// Screen returns the text on the screen, without its empty lines.
func (t *Terminal) Screen() string {
	t.sandbox.tb.Helper()
	var lines []string
	for line := range strings.Lines(t.tmux("capture-pane", "-p")) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// Shows reports whether a text is on the screen.
func (t *Terminal) Shows(text string) bool {
	t.sandbox.tb.Helper()
	return strings.Contains(t.Screen(), text)
}

// Await waits for a condition, and ends the test if that takes longer than a command may.
func (t *Terminal) Await(what string, holds func() bool) {
	t.sandbox.tb.Helper()
	for start := time.Now(); !holds(); time.Sleep(screenPollInterval) {
		if time.Since(start) > t.sandbox.Timeout {
			t.sandbox.tb.Fatalf("gave up waiting for %s", what)
		}
	}
}

// AwaitText waits until a text is on the screen.
func (t *Terminal) AwaitText(text string) {
	t.sandbox.tb.Helper()
	t.Await(strconv.Quote(text), func() bool { return t.Shows(text) })
}

// Press sends keys by their names in tmux, such as Enter and Escape.
func (t *Terminal) Press(keys ...string) {
	t.sandbox.tb.Helper()
	t.tmux(append([]string{"send-keys"}, keys...)...)
}

// PressUntil presses a key again now and then, until it has had its effect. A host may
// drop a key that arrives just after it has drawn a dialog, or take it for part of a paste.
func (t *Terminal) PressUntil(key, what string, holds func() bool) {
	t.sandbox.tb.Helper()
	t.Press(key)
	last := time.Now()
	t.Await(what, func() bool {
		if holds() {
			return true
		}
		if time.Since(last) > keyRepeatInterval {
			t.Press(key)
			last = time.Now()
		}
		return false
	})
}

// Enter types a line and submits it, until it has had its effect.
func (t *Terminal) Enter(line, what string, holds func() bool) {
	t.sandbox.tb.Helper()
	before := strings.Count(t.Screen(), line)
	t.tmux("send-keys", "-l", "--", line)
	t.Await("the echo of "+line, func() bool { return strings.Count(t.Screen(), line) > before })
	t.PressUntil("Enter", what, holds)
}
