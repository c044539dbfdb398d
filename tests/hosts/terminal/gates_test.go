//go:build hosts && linux

package terminal_test

import (
	"testing"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

const gates = `config: {roles: {"*": {permission: {shell: {"touch denied*": deny, "touch asked*": ask}}}}}`

// questions holds a text of each host's dialog for approval. The other hosts cannot ask.
var questions = map[string]string{hosts.ClaudeCode.Name: "Do you want to proceed?", hosts.OpenCode2.Name: "Permission required"}

func TestUserApprovesAndRefusesWhatThePolicyAsksAbout(t *testing.T) {
	on(t, []hosts.Host{hosts.ClaudeCode, hosts.OpenCode2}, gates, func(_ *testing.T, w *world) {
		w.play(model.Conversations{"lead": {
			model.Do(w.Shell("touch denied").WithID("denied")),
			model.Do(w.Shell("touch asked-yes")), model.Say("First is over."),
			model.Do(w.Shell("touch asked-no")), model.Say("Second is over."),
		}})
		question := questions[w.Host.Name]
		answered := func() bool { return !w.screen.Shows(question) }

		w.prompt("lead", "One.")
		w.screen.AwaitText(question)
		w.WantResult("lead", "denied", "role * denies shell")
		w.WantFile("asked-yes", false)
		w.screen.PressUntil("Enter", "the approval", answered)
		w.screen.AwaitText("First is over.")
		w.awaitIdle()
		w.WantFile("asked-yes", true)

		w.prompt("lead", "Two.")
		w.screen.AwaitText(question)
		w.screen.PressUntil("Escape", "the refusal", answered)
		w.awaitIdle()
		w.ask("lead", "Three.", "Second is over.")
		w.WantFile("asked-no", false)
		w.WantFile("denied", false)
	})
}

func TestHostThatCannotAskDenies(t *testing.T) {
	on(t, []hosts.Host{hosts.Codex, hosts.OpenCode1}, gates, func(_ *testing.T, w *world) {
		w.play(model.Conversations{"lead": {
			model.Do(w.Shell("touch denied").WithID("denied")),
			model.Do(w.Shell("touch asked").WithID("asked")),
			model.Do(w.Shell("touch free")), model.Say("All is over."),
		}})
		w.ask("lead", "Go.", "All is over.")
		w.WantResult("lead", "denied", "role * denies shell")
		w.WantResult("lead", "asked", "this host cannot ask for approval")
		w.WantFile("denied", false)
		w.WantFile("asked", false)
		w.WantFile("free", true)
	})
}
