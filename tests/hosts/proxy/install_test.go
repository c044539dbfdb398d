//go:build hosts && linux

package proxy_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tmpolicy/tmpolicy/tests/model"
)

func TestUsersInstallGovernsSubfolders(t *testing.T) {
	on(t, hookHosts, func(_ *testing.T, w world) {
		w.Prefix = nil
		w.MustExec("tmpolicy", "install", w.Host.Adapter, "--user")
		w.WriteFile("src/main.go", "")
		w.Workspace = w.Path("src")
		w.tryWrite()
	})
}

// As on a teammate's machine, or that of Copilot's cloud agent.
func TestCommittedHooksRefuseCallsWhereTmpolicyIsMissing(t *testing.T) {
	on(t, hookHosts, func(t *testing.T, w world) {
		w.Prefix = nil
		w.MustExec("tmpolicy", "install", w.Host.Adapter)
		for _, file := range []string{".claude/settings.json", ".codex/hooks.json", ".github/hooks/tmpolicy.json"} {
			if text, exists := w.ReadFile(file); exists {
				w.WriteFile(file, strings.ReplaceAll(text, "tmpolicy-hook", "tmpolicy-missing"))
			}
		}
		w.Server.Play(model.Conversations{"lead": {model.Do(w.Shell("touch ran"))}})

		w.Run("[[lead]] Start.")

		w.WantFile("ran", false)
		want := map[string]string{"claude-code": "tmpolicy-missing", "codex": "hook failed", "copilot": "copilot-setup-steps.yml"}[w.Host.Adapter]
		assert.Contains(t, w.LastTurn("lead").LastResult().Text, want)
	})
}
