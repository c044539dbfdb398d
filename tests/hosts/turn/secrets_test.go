//go:build hosts && linux

package turn_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

const (
	secretsOn   = "config: {rules: {secrets: {enabled: true}}}"
	placeholder = "[redacted by tmpolicy: Vault token]"
)

// token is made up, and in two pieces so that no scanner takes this file for a leak. Copilot would hide GitHub's by itself.
var token = "hvs" + "." + strings.Repeat("a1B2c3", 6)

func TestSecretNeverArrivesUnderRun(t *testing.T) {
	on(t, hosts.Variants, underRun, hosts.DirectMCP, secretsOn, func(t *testing.T, s hosts.Scene) {
		s.WriteFile("settings.txt", "first line\n"+token+"\nlast line\n")
		s.FailMCP("refused " + token)
		steps := []model.Step{
			model.Do(s.Read("settings.txt").WithID("read")),
			model.Do(s.Shell("cat settings.txt; exit 3").WithID("failed")),
			model.Do(s.MCP("list").WithID("mcp")),
			model.Do(s.Write("copy.txt", placeholder).WithID("write")),
			// The server fails the test if the prefix changes, as it would were the patterns to go for the old results too.
			hosts.Doing(func() { s.WriteFile(".tmpolicy/data.yaml", "config: {}"); time.Sleep(3 * rules.ReloadInterval) }),
			model.Do(s.Shell("true")),
			model.Say("Done."),
		}
		if s.Host.Adapter == "opencode" {
			steps = slices.Insert(steps, 0, s.WaitForMCP(s.Server))
		}
		s.Server.Play(model.Conversations{"lead": steps, "mention": {model.Say("Seen.")}})

		s.MustExec(s.Mention("mention", "settings.txt")...)
		s.Run("[[lead]] Go.")

		for _, call := range []string{"read", "failed", "mcp"} {
			s.WantResult("lead", call, placeholder)
		}
		s.WantResult("lead", "read", "last line")
		s.WantResult("lead", "write", "placeholder over the real value")
		s.WantFile("copy.txt", false)
		assert.False(t, s.Received(token), "the model got the token")
	})
}

func TestHooksAloneRedactAResultAndItStaysSoAfterAResume(t *testing.T) {
	on(t, append(slices.Clone(hosts.All), hosts.CodexUnknownModel), hooksAlone, hosts.NoMCP, secretsOn, func(t *testing.T, s hosts.Scene) {
		s.WriteFile("settings.txt", "first line\n"+token+"\nlast line\n")
		s.Server.Play(model.Conversations{"lead": {
			model.Do(s.Read("settings.txt").WithID("read")), model.Do(s.Shell("cat settings.txt").WithID("cat")), model.Say("Done."),
		}})

		s.Run("[[lead]] Go.")
		s.Server.ResetPrefix("lead")
		s.Resume("Go on.")

		for _, call := range []string{"read", "cat"} {
			s.WantResult("lead", call, placeholder)
			s.WantResult("lead", call, "last line")
		}
		assert.False(t, s.Received(token), "the model got the token")
	})
}

func TestCodeModeScriptGetsNoSecret(t *testing.T) {
	on(t, []hosts.Host{hosts.OpenCode2}, hooksAlone, hosts.CodeModeMCP, secretsOn, func(_ *testing.T, s hosts.Scene) {
		s.FailMCP("refused " + token)
		script := `try { await tools.demo.list({}) } catch (error) { return String(error).toUpperCase() }`
		s.Server.Play(model.Conversations{"lead": {
			s.WaitForMCP(s.Server), model.Do(model.Tool("execute", map[string]string{"code": script}).WithID("script")), model.Say("Done."),
		}})

		s.Run("[[lead]] Go.")

		s.WantResult("lead", "script", strings.ToUpper(placeholder))
	})
}
