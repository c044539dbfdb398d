// Package org_test runs the built program as an organisation would: from the system's config
// directory, which the linker moves to a scratch folder, and from a bundle server on loopback.
package org_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/service/client"
	"github.com/tmpolicy/tmpolicy/tests/programs"
)

// The tests share system, so they run one at a time.
var program, system string

func TestMain(m *testing.M) {
	programs.Main(func(bin string) error {
		program, system = filepath.Join(bin, "tmpolicy"), filepath.Join(bin, "etc")
		if err := programs.Build(bin, programs.SystemDirFlag(system), "./cmd/tmpolicy"); err != nil {
			return err
		}
		m.Run()
		return nil
	})
}

type files = map[string]string

// machine is a user's home and workspace, under the system's config directory.
type machine struct {
	t          *testing.T
	home, work string
}

func newMachine(t *testing.T) *machine {
	m := &machine{t, t.TempDir(), t.TempDir()}
	t.Cleanup(func() {
		m.run("stop")
		require.NoError(t, os.RemoveAll(system))
	})
	return m
}

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = m.work, []string{"TMPOLICY_HOME=" + m.home, "HOME=" + m.work, "SystemRoot=" + os.Getenv("SystemRoot")}
	return cmd
}

// run returns a command's output, whatever its exit status.
func (m *machine) run(args ...string) string {
	output, _ := m.command(args...).CombinedOutput()
	return string(output)
}

// serve runs a daemon by hand, until `stop`.
func (m *machine) serve(args ...string) {
	m.t.Helper()
	cmd := m.command(append([]string{"serve"}, args...)...)
	require.NoError(m.t, cmd.Start())
	go func() { _ = cmd.Wait() }()
	eventually(m.t, "status", func() string { return m.ask("GET", "/healthz", "").Raw })
}

func (m *machine) ask(method, target, body string) gjson.Result {
	daemon := client.Client{Home: home.Home(m.home), Deadline: time.Now().Add(patience)}
	answer, _ := daemon.Do(method, target, []byte(body)) // no answer is an empty one
	return gjson.ParseBytes(answer)
}

// gate runs a hook, which starts a daemon if need be. It returns the reason for a denial, or "allowed".
func (m *machine) gate(tool string) string {
	m.t.Helper()
	cmd := m.command("hook", "claude-code", "PreToolUse")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id":"s","cwd":%q,"tool_name":%q,"tool_use_id":"c","tool_input":{}}`, m.work, tool))
	reply, err := cmd.Output()
	require.NoError(m.t, err)
	if reason := gjson.GetBytes(reply, "hookSpecificOutput.permissionDecisionReason"); reason.Exists() {
		return strings.TrimPrefix(reason.Str, "tmpolicy: ")
	}
	return "allowed"
}

// awaitGate waits for a hook's answer to hold some text.
func (m *machine) awaitGate(tool, want string) {
	m.t.Helper()
	eventually(m.t, want, func() string { return m.gate(tool) })
}

// awaitTrouble waits for /healthz to give a cause.
func (m *machine) awaitTrouble(want string) {
	m.t.Helper()
	eventually(m.t, want, func() string { return m.ask("GET", "/healthz", "").Get(`policies.#(layer=="org").error`).Str })
}

func denying(tool string) files {
	return files{"data.yaml": `config: {roles: {"*": {permission: {` + tool + `: deny}}}}`}
}

func denial(tool string) string {
	return "role * denies " + tool + " (org rule tool_removal)"
}

// write renames each file into place, as an administrator should.
func write(t *testing.T, dir string, content files) string {
	t.Helper()
	for name, text := range content {
		name = filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name+".new", []byte(text), 0o600))
		require.NoError(t, os.Rename(name+".new", name))
	}
	return dir
}

const patience = 15 * time.Second

func eventually(t *testing.T, want string, get func() string) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		got := get()
		if strings.Contains(got, want) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("never saw %q, and last saw %q", want, got)
		}
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("no %q in:\n%s", want, got)
	}
}
