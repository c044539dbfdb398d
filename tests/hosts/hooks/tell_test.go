//go:build hosts && linux

package hooks_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

// Copilot takes a message as a line of its own, and must still read the reply on the next.
func TestCopilotShowsAMessageAndObeysTheReplyAfterIt(t *testing.T) {
	on(t, []hosts.Host{hosts.Copilot}, func(w world) {
		w.WriteFile(".tmpolicy/watch.rego", `package tmpolicy.rules.watch

tell contains {"text": concat(" ", ["Saw", input.type])} if input.type in {"session.created", "prompt", "tool.call"}`)
		w.Server.Play(model.Conversations{"lead": {model.Do(w.Write("a.env", "x").WithID("write")), model.Say("Done.")}})
		output := w.Run("[[lead]] Go.")
		for _, message := range []string{"Saw session.created", "Saw prompt", "Saw tool.call"} {
			w.WantCount("the output", output.Stdout+output.Stderr, message, 1)
			assert.NotContains(w.t, w.LastTurn("lead").Text(), message)
		}
		w.wantTold(w.LastTurn("lead"), map[string]int{leadNote: 1})
		w.WantFile("a.env", false)
	})
}
