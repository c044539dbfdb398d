//go:build hosts && linux

package terminal_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

const (
	note     = "Only the lead reads this."
	keepLine = "Name ticket T-77 in every commit."
	texts    = `config:
  roles: {"*": {permission: {shell: {"touch denied*": deny}}}}
  notes: [{id: lead, text: "` + note + `"}]
  compaction: {keep: [{id: ticket, text: "` + keepLine + `"}]}
`
)

// compacted holds a text that each host shows once a summary has replaced the history.
var compacted = map[string]string{
	hosts.ClaudeCode.Name: "Compacted", hosts.Codex.Name: "Context compacted",
	hosts.OpenCode2.Name: "Take the next step", hosts.OpenCode1.Name: "Take the next step",
}

func TestPolicyOutlastsCompactAndClear(t *testing.T) {
	on(t, terminalHosts, texts, func(t *testing.T, w *world) {
		w.play(model.Conversations{
			"lead": {model.Do(w.Shell("true")), model.Say("First is over."), model.Say("Second is over.")},
			"next": {model.Do(w.Shell("touch denied").WithID("denied")), model.Say("Third is over.")},
		})
		w.ask("lead", "One.", "First is over.")

		w.screen.Enter("/compact", "the summarizer's request", func() bool { return len(w.Server.Compactions("lead")) > 0 })
		w.screen.AwaitText(compacted[w.Host.Name])
		w.awaitIdle()
		if w.Host.Name != hosts.Codex.Name { // whose hooks cannot reach the summarizer
			assert.Contains(t, w.Server.Compactions("lead")[0].Text(), keepLine)
		}
		w.ask("lead", "Two.", "Second is over.")
		after := w.LastTurn("lead")
		assert.Equal(t, 1, after.Compactions)
		assert.Contains(t, after.Text(), keepLine, "the summary lost it")
		w.WantCount("the turn after /compact", after.Text(), note, 1)

		w.clear("Second is over.")
		w.ask("next", "Three.", "Third is over.")
		w.WantCount("the turn after /clear", w.LastTurn("next").Text(), note, 1)
		w.WantCount("the turn after /clear", w.LastTurn("next").Text(), keepLine, 0)
		w.WantResult("next", "denied", "role * denies shell")
		w.WantFile("denied", false)
	})
}
