//go:build hosts && linux

package terminal_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

const (
	oneChild = `config: {limits: {running_children: 1}}`
	atTheCap = "the limit of 1 running subagents is reached"
)

// interrupt presses Esc until the turn ends. OpenCode wants it twice.
func (w *world) interrupt() {
	w.t.Helper()
	w.screen.Await("the turn to show", w.isBusy)
	w.screen.PressUntil("Escape", "the interrupt", func() bool { return !w.isBusy() })
}

func TestEscFreesTheSlotOfTheChildThatItStops(t *testing.T) {
	on(t, []hosts.Host{hosts.OpenCode2, hosts.OpenCode1}, oneChild, func(_ *testing.T, w *world) {
		w.Env = append(w.Env, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1")
		thinking, _ := w.hold()
		w.play(model.Conversations{
			"lead": {
				model.Do(w.Spawn("worker", "[[first]] Think.", false)),
				model.Do(w.Spawn("worker", "[[second]] Answer.", false).WithID("second")), model.Say("All is over."),
			},
			"first":  {thinking},
			"second": {model.Say("The second answer.")},
		})
		w.prompt("lead", "One.")
		w.awaitTurns("first", 1)
		w.interrupt()
		w.screen.Await("the slot to be free", func() bool { return w.running() == 0 })
		w.ask("lead", "Two.", "All is over.")
		w.WantResult("lead", "second", "The second answer.")
	})
}

func TestEscKeepsTheSlotOfAChildThatRunsOn(t *testing.T) {
	on(t, []hosts.Host{hosts.ClaudeCode, hosts.Codex}, oneChild, func(t *testing.T, w *world) {
		leadThinks, _ := w.hold()
		childThinks, release := w.hold()
		w.play(model.Conversations{
			"lead": {
				model.Do(w.Spawn("worker", "[[first]] Think.", true)), leadThinks,
				model.Do(w.Spawn("worker", "[[second]] Answer.", true).WithID("second")), model.Say("All is over."),
			},
			"first": {childThinks, model.Do(w.Shell("touch ran-on")), model.Say("The first answer.")},
		})
		w.prompt("lead", "One.")
		w.awaitTurns("first", 1)
		w.awaitTurns("lead", 2)
		w.interrupt()
		w.Server.ResetPrefix("lead") // the host adds the next prompt to the message that got no answer
		w.ask("lead", "Two.", "All is over.")
		w.WantResult("lead", "second", atTheCap)
		assert.Equal(t, 1, w.running())

		release()
		w.screen.Await("the child to end", func() bool { return w.running() == 0 })
		w.WantFile("ran-on", true)
	})
}
