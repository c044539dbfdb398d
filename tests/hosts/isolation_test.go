//go:build hosts && linux

package hosts

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHostsNeedTheNamespace(t *testing.T) {
	require.NoError(t, checkIsolation())
	t.Setenv(binVariable, "")
	if checkIsolation() == nil {
		t.Error("a test binary that did not go through Main may start hosts")
	}
}

func TestCommandsInheritNoVariables(t *testing.T) {
	t.Setenv("CALLER_ONLY", "1")
	box := New(t, Codex, "http://127.0.0.1:1", Options{Env: []string{"EXTRA=1"}})
	if env := box.MustExec("env").Stdout; strings.Contains(env, "CALLER_ONLY") || !strings.Contains(env, "EXTRA=1") {
		t.Errorf("want EXTRA and no CALLER_ONLY in:\n%s", env)
	}
}

func TestKillEndsACommand(t *testing.T) {
	box := New(t, Codex, "http://127.0.0.1:1", Options{})
	if output := box.Start("sh", "-c", "sleep 60 & wait").Kill(); output.ExitCode != -1 {
		t.Errorf("exit code = %d, want -1", output.ExitCode)
	}
}
