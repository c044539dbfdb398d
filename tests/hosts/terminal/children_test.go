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
	on(t, []hosts.Host{hosts.ClaudeCode, hosts.OpenCode2, hosts.OpenCode1}, oneChild, func(_ *testing.T, w *world) {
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

var claudeCode = []hosts.Host{hosts.ClaudeCode}

func TestChildKeepsItsSlotThroughClear(t *testing.T) {
	on(t, claudeCode, oneChild, func(t *testing.T, w *world) {
		thinking, release := w.hold()
		w.play(model.Conversations{
			"lead": {model.Do(w.Spawn("worker", "[[first]] Think.", true)), model.Say("One is over.")},
			"next": {
				model.Do(w.Spawn("worker", "[[second]] Answer.", true).WithID("refused")), model.Say("Two is over."),
				model.Do(w.Spawn("worker", "[[third]] Answer.", true)), model.Say("Three is over."),
			},
			"first": {thinking, model.Say("The first answer.")},
			"third": {model.Say("The third answer.")},
		})
		w.ask("lead", "One.", "One is over.")
		w.awaitTurns("first", 1)
		w.clear("One is over.")
		w.ask("next", "Two.", "Two is over.")
		w.WantResult("next", "refused", atTheCap)
		assert.Equal(t, 1, w.running())

		release() // the child's report starts the lead's next turn
		w.awaitTurns("third", 1)
	})
}

// writeSkills writes a skill that runs in a subagent, and one that does not.
func (w *world) writeSkills() {
	w.WriteFile(".claude/skills/dig/SKILL.md", "---\nname: dig\ndescription: Digs\ncontext: fork\nagent: worker\n---\n[[forked]] Dig.\n")
	w.WriteFile(".claude/skills/plain/SKILL.md", "---\nname: plain\ndescription: Is plain\n---\nBe plain.\n")
}

func skill(name string) model.Call {
	return model.Tool("Skill", map[string]string{"skill": name})
}

func TestForkedSkillIsHeldToTheLimits(t *testing.T) {
	on(t, claudeCode, oneChild, func(t *testing.T, w *world) {
		w.writeSkills()
		thinking, release := w.hold()
		w.play(model.Conversations{
			"lead": {
				model.Do(skill("dig")), model.Do(skill("dig").WithID("again")),
				model.Do(w.Spawn("worker", "[[other]] Answer.", true).WithID("spawn")),
				model.Do(skill("plain").WithID("plain")), model.Say("All is over."),
			},
			"forked": {thinking, model.Say("Dug.")},
		})
		w.ask("lead", "Go.", "All is over.")
		w.WantResult("lead", "again", atTheCap)
		w.WantResult("lead", "spawn", atTheCap)
		w.WantResult("lead", "plain", "Launching skill")
		assert.Equal(t, 1, w.running())

		release()
		w.screen.Await("the skill's agent to end", func() bool { return w.running() == 0 })
		assert.Len(t, w.Sessions(), 2)
	})
}

func TestForkedSkillIsRefusedWhereSubagentsAre(t *testing.T) {
	on(t, claudeCode, `config: {roles: {"*": {permission: {subagent: deny}}}}`, func(t *testing.T, w *world) {
		w.writeSkills()
		w.play(model.Conversations{"lead": {model.Do(skill("dig").WithID("dig")), model.Do(skill("plain").WithID("plain")), model.Say("All is over.")}})
		w.ask("lead", "Go.", "All is over.")
		w.WantResult("lead", "dig", "role * denies subagent")
		w.WantResult("lead", "plain", "Launching skill")
		assert.Len(t, w.Sessions(), 1)
	})
}
