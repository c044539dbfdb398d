//go:build hosts && linux

package turn_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

const sentBack = "do not stop yet: run the tests"

func TestAgentThatEditsIsSentBackOnceAndEndsAfterTheTests(t *testing.T) {
	on(t, allBut(hosts.OpenCode1), hooksAlone, hosts.NoMCP, "config: {}", func(t *testing.T, s hosts.Scene) {
		addRecipe(t, s, "tests_before_stop")
		// A rule about prompts must not lose a brief, a report or the reason for a refusal.
		s.WriteFile(".tmpolicy/typed.rego", `package tmpolicy.rules.typed

deny_prompt contains {"reason": "no marker"} if not contains(input.text, "[[lead]]")`)
		s.WriteFile("Makefile", "test:\n\t@echo tests pass\n")
		work := func(file, answer string) []model.Step {
			return []model.Step{model.Do(s.Write(file, "x")), model.Say("Too early."), model.Do(s.Shell("make test").WithID(file)), model.Say(answer)}
		}
		s.Server.Play(model.Conversations{
			"lead":   append([]model.Step{s.Delegate("worker", "[[worker]] Edit.", "Tested.")}, work("lead_file", "All done.")...),
			"worker": work("worker_file", "Tested."),
		})

		s.Run("[[lead]] Go.")

		for _, marker := range []string{"worker", "lead"} {
			s.WantResult(marker, marker+"_file", "tests pass")
			assert.Contains(t, s.LastTurn(marker).Text(), sentBack)
		}
		assert.Len(t, s.Server.Turns("worker"), 4)
		assert.Equal(t, 2, s.Report().Total("stops_denied"))
	})
}

func TestRefusalsEndAtTheCapAndStartAgainWithAPrompt(t *testing.T) {
	on(t, allBut(hosts.OpenCode1), hooksAlone, hosts.NoMCP, "config: {}", func(t *testing.T, s hosts.Scene) {
		s.WriteFile(".tmpolicy/never.rego", `package tmpolicy.rules.never

deny_stop contains {"reason": "go on"} if input.type == "stop"`)
		s.Server.Play(model.Conversations{"lead": {model.Say("Done.")}})

		s.Run("[[lead]] Go.")
		assert.Len(t, s.Server.Turns("lead"), 4)
		s.Server.ResetPrefix("lead")
		s.Resume("Again.")
		assert.Len(t, s.Server.Turns("lead"), 8)
	})
}

func TestOpenCodeV1StopsAllTheSameAndDoctorSaysSo(t *testing.T) {
	on(t, []hosts.Host{hosts.OpenCode1}, hooksAlone, hosts.NoMCP, "config: {}", func(t *testing.T, s hosts.Scene) {
		addRecipe(t, s, "tests_before_stop")
		s.Server.Play(model.Conversations{"lead": {model.Do(s.Write("file", "x")), model.Say("Done.")}})

		s.Run("[[lead]] Go.")

		assert.Len(t, s.Server.Turns("lead"), 2)
		assert.Zero(t, s.Report().Total("stops_denied"))
		assert.Regexp(t, `refuse a stop +plugin; v1 cannot`, s.Exec("tmpolicy", "doctor", "opencode").Stdout)
	})
}
