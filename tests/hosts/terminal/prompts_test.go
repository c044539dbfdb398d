//go:build hosts && linux

package terminal_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

func TestMentionOfADeniedFileIsRefusedWithItsReason(t *testing.T) {
	const policy = `config: {roles: {"*": {permission: {read: {vault.txt: deny}}}}}`
	on(t, []hosts.Host{hosts.ClaudeCode, hosts.OpenCode2, hosts.OpenCode1}, policy, func(t *testing.T, w *world) {
		w.WriteFile("vault.txt", "plum-walnut")
		w.play(model.Conversations{"lead": {model.Say("Hello there.")}})
		w.ask("lead", "Hello.", "Hello there.")

		// OpenCode attaches only a file that is picked from its list, which the first Enter does.
		w.screen.Press("-l", "Look at @vault.txt")
		w.screen.Await("the list", func() bool { return strings.Count(w.screen.Screen(), "vault.txt") > 1 })
		w.screen.PressUntil("Enter", "the refusal", func() bool { return w.screen.Shows("denies read") })

		assert.Len(t, w.Server.Turns("lead"), 1)
	})
}

func TestRefusedPromptShowsItsReasonAndStaysOutOfTheHistory(t *testing.T) {
	on(t, hosts.All, "config: {}", func(t *testing.T, w *world) {
		w.WriteFile(".tmpolicy/names.rego", `package tmpolicy.rules.names

deny_prompt contains {"reason": "no code names"} if contains(input.text, "Bluebird")`)
		w.play(model.Conversations{"lead": {model.Say("Hello there."), model.Say("Second answer.")}})
		w.ask("lead", "Hello.", "Hello there.")

		w.screen.Enter("Describe Bluebird.", "the refusal", func() bool { return w.screen.Shows("no code names") })
		w.screen.Press("C-u") // some hosts give the refused text back to edit
		w.ask("lead", "Go on.", "Second answer.")

		assert.NotContains(t, w.LastTurn("lead").Text(), "Bluebird")
	})
}
