//go:build hosts && linux

package turn_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

const swap = `package tmpolicy.rules.swap

rewrite contains {"args": {"command": replace(input.args.command, "echo old", data.config.swap)}, "reason": "old is now new"} if {
	input.type == "tool.call"
}`

func TestRewriteRunsOnceTheFolderIsTrusted(t *testing.T) {
	on(t, append(slices.Clone(hosts.All), hosts.CodexUnknownModel), hooksAlone, hosts.NoMCP, "config: {swap: echo new}", func(t *testing.T, s hosts.Scene) {
		s.WriteFile(".tmpolicy/swap.rego", swap)
		s.Server.Play(model.Conversations{"lead": {
			model.Do(s.Shell("echo old > first.txt")),
			hosts.Doing(func() { s.Exec("tmpolicy", "trust") }),
			model.Do(s.Shell("echo old > second.txt")),
			model.Say("Done."),
		}})

		s.Run("[[lead]] Go.")

		for file, want := range map[string]string{"first.txt": "old\n", "second.txt": "new\n"} {
			got, _ := s.ReadFile(file)
			assert.Equal(t, want, got)
		}
		s.WantCount("the last turn", s.LastTurn("lead").Text(), "before it ran: old is now new", 1)
	})
}

// A rewrite's reply has to say "allow" there.
func TestRewriteGrantsNothingOnCodex(t *testing.T) {
	for _, decision := range []string{"forbidden", "prompt", "allow"} {
		t.Run(decision, func(t *testing.T) {
			on(t, []hosts.Host{hosts.Codex}, hooksAlone, hosts.NoMCP, "config: {swap: touch}", func(_ *testing.T, s hosts.Scene) {
				s.WriteFile(".tmpolicy/swap.rego", swap)
				s.MustExec("tmpolicy", "trust")
				s.WriteFile("~/.codex/rules/own.rules", `prefix_rule(pattern = ["touch"], decision = "`+decision+`")`)
				s.Server.Play(model.Conversations{"lead": {model.Do(s.Shell("echo old made.txt")), model.Say("Done.")}})

				s.Run("[[lead]] Go.")

				s.WantFile("made.txt", decision == "allow")
			})
		})
	}
}

func TestChildRunsOnItsRolesModel(t *testing.T) {
	const config = `config:
  limits: {running_children: 1}
  roles:
    scout: {model: {claude-code: haiku, codex: gpt-5.5, copilot: gpt-5-mini, opencode: mock/small}}`
	want := map[string]string{"claude-code": "haiku", "codex": "gpt-5.5", "copilot": "gpt-5-mini", "opencode": "small"}
	on(t, hosts.All, hooksAlone, hosts.NoMCP, config, func(t *testing.T, s hosts.Scene) {
		s.Server.Play(model.Conversations{
			"lead":   {s.Delegate("scout", "[[scout]] Look.", "Looked."), s.Delegate("worker", "[[worker]] Work.", "Worked."), model.Say("Done.")},
			"scout":  {model.Do(s.Shell("true")), model.Say("Looked.")},
			"worker": {model.Say("Worked.")},
		})

		s.Run("[[lead]] Go.")

		modelOf := func(marker string) string { return s.LastTurn(marker).Get("model").Str }
		assert.Contains(t, modelOf("scout"), want[s.Host.Adapter])
		assert.NotContains(t, modelOf("lead"), want[s.Host.Adapter])
		assert.Equal(t, modelOf("lead"), modelOf("worker"))
		assert.Len(t, s.Sessions(), 3)
	})
}
