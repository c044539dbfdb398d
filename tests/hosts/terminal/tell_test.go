//go:build hosts && linux

package terminal_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

func (w *world) wantUnknownToTheModel(text string) {
	w.t.Helper()
	for _, request := range w.Server.Requests() {
		assert.NotContains(w.t, string(request.Body), text)
	}
}

func TestBrokenEditIsShownOnceAndLiftsNothing(t *testing.T) {
	on(t, terminalHosts, gates, func(t *testing.T, w *world) {
		const broken = "the policy does not load"
		w.play(model.Conversations{"lead": {
			model.Say("First is over."),
			model.Do(w.Shell("touch denied").WithID("denied")), model.Do(w.Shell("true")), model.Say("Second is over."),
			model.Say("Third is over."),
		}})
		w.ask("lead", "One.", "First is over.")
		assert.False(t, w.screen.Shows(broken))

		w.WriteFile(".tmpolicy/data.yaml", "config: {roles: [")
		w.screen.Await("the daemon to read the edit", func() bool {
			health, _ := w.Daemon().Do("GET", "/healthz", nil)
			return strings.Contains(string(health), "degraded")
		})
		w.prompt("lead", "Two.")
		w.screen.AwaitText(broken)
		w.screen.AwaitText("Second is over.")
		w.awaitIdle()
		w.ask("lead", "Three.", "Third is over.")

		assert.LessOrEqual(t, strings.Count(w.screen.Screen(), broken), 1) // a toast may have gone
		w.WantResult("lead", "denied", "role * denies shell")
		w.wantUnknownToTheModel(broken)
		w.wantUnknownToTheModel("tmpolicy showed")
	})
}

func TestRuleTellsTheUserOfACall(t *testing.T) {
	on(t, []hosts.Host{hosts.ClaudeCode, hosts.Codex, hosts.OpenCode2}, "config: {}", func(t *testing.T, w *world) {
		w.WriteFile(".tmpolicy/watch.rego", "package tmpolicy.rules.watch\n\n"+`tell contains {"text": "A tool ran."} if input.type == "tool.call"`)
		w.play(model.Conversations{"lead": {model.Do(w.Shell("true")), model.Do(w.Shell("echo")), model.Say("All is over.")}})
		w.ask("lead", "Go.", "All is over.")
		w.screen.AwaitText("tmpolicy: A tool ran. (rule watch)")
		assert.Equal(t, 1, strings.Count(w.screen.Screen(), "A tool ran."))
		assert.Len(t, w.Server.Turns("lead"), 3)
		w.wantUnknownToTheModel("A tool ran.")
		w.wantUnknownToTheModel("tmpolicy showed")
	})
}

func TestResumeWithoutTheProxyIsPointedOut(t *testing.T) {
	on(t, claudeCode, texts, func(_ *testing.T, w *world) {
		w.Server.Play(model.Conversations{"lead": {model.Say("First is over.")}})
		w.Prefix = []string{"tmpolicy", "run", "--"}
		w.screen = w.Open()
		w.ask("lead", "One.", "First is over.")
		w.screen.Enter("/exit", "the host to exit", func() bool { return w.screen.Shows("Pane is dead") })

		w.Prefix = nil
		w.screen = w.Open("--continue")
		w.screen.AwaitText("this session began under `tmpolicy run`")
	})
}
