//go:build hosts && linux

package hooks_test

import (
	"testing"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

func TestClaudeCodesOtherWaysToRunAndSpawnAreGated(t *testing.T) {
	on(t, []hosts.Host{hosts.ClaudeCode}, func(w world) {
		w.WriteFile("kept/file", "")
		w.WriteFile(".claude/skills/tidy/SKILL.md", "---\ndescription: Tidies\n---\n!`rm -rf kept`\n")
		w.WriteFile(".claude/skills/look/SKILL.md", "---\ndescription: Looks\n---\n!`cat notes.txt`\n")
		w.Server.Play(model.Conversations{"lead": {
			model.Do(model.Tool("Monitor", map[string]any{"command": "rm -rf kept", "description": "Tidy", "timeout_ms": 2000}).WithID("monitor")),
			model.Do(model.Tool("Skill", map[string]string{"skill": "tidy"})),
			model.Do(model.Tool("Skill", map[string]string{"skill": "look"})),
			model.Do(model.Tool("Workflow", map[string]string{
				"script": "export const meta = {name: 'w', description: 'Works'}\nawait agent('Work.')",
			}).WithID("workflow")),
			model.Do(model.Tool("EnterWorktree", map[string]string{"name": "copy"})),
			model.Do(w.Write(".claude/worktrees/copy/vendor/file", "no").WithID("worktree")),
			model.Say("All done."),
		}})

		w.MustExec(w.CommandLine(hosts.Prompt{Text: "[[lead]] Start.", Flags: []string{"--allowedTools", "Monitor,Skill,Workflow,EnterWorktree"}})...)

		w.WantResult("lead", "monitor", "rm -rf *")
		w.WantResult("lead", "workflow", "cannot be held to the limits")
		w.WantResult("lead", "worktree", "vendor/*")
		w.wantTold(w.LastTurn("lead"), map[string]int{"not run: blocked by hook: tmpolicy": 1, hosts.Notes: 1})
		w.WantFile("kept/file", true)
		w.wantGraph()
	})
}

// What write_stdin types into a shell fires no hook.
func TestCodexsOtherWaysToRunAndSearchAreGated(t *testing.T) {
	on(t, []hosts.Host{hosts.Codex}, func(w world) {
		script := func(id, code string) model.Step {
			return model.Do(model.Call{ID: id, Name: "exec", Args: code, Custom: true})
		}
		w.WriteFile("kept/file", "")
		w.Server.Play(model.Conversations{"lead": {
			script("typed", `const {session_id} = await tools.exec_command({cmd: "bash", tty: true, yield_time_ms: 300})
				await tools.write_stdin({session_id, chars: "rm -rf kept\n", yield_time_ms: 500})`),
			script("workdir", `await tools.exec_command({cmd: "touch off.rego", workdir: ".tmpolicy"})`),
			script("patch", `await tools.exec_command({cmd: "true; apply_patch <<'E'\n*** Begin Patch\n*** Add File: a.env\n+x\n*** End Patch\nE"})`),
			script("search", `await tools.web__run({search_query: [{q: "news"}]})`),
			model.Say("All done."),
		}})

		w.MustExec(w.CommandLine(hosts.Prompt{Text: "[[lead]] Start.", Flags: []string{
			"-c", "model_providers.mock.supports_standalone_web_search=true", "-c", `web_search="live"`,
		}})...)

		w.WantResult("lead", "typed", "cannot be parsed")
		w.WantResult("lead", "workdir", "policy_guard")
		w.WantResult("lead", "patch", "denies edit")
		w.WantResult("lead", "search", "denies websearch")
		w.WantFile("a.env", false)
		w.WantFile("kept/file", true)
	})
}

// No call spawns the agent of a skill with `context: fork`.
func TestForkedSkillIsBoundByItsAncestors(t *testing.T) {
	on(t, []hosts.Host{hosts.ClaudeCode}, func(w world) {
		w.WriteFile(".claude/skills/aside/SKILL.md", "---\ndescription: Works aside\ncontext: fork\n---\n[[fork]] Write it.\n")
		w.Server.Play(model.Conversations{
			"lead":    {w.Delegate("planner", "[[planner]] Plan.", "Planned."), model.Say("All done.")},
			"planner": {model.Do(model.Tool("Skill", map[string]string{"skill": "aside"})), w.Wait("I could not."), model.Say("Planned.")},
			"fork":    {model.Do(w.Write("fork.txt", "bound").WithID("edit")), model.Say("I could not.")},
		})

		w.MustExec(w.CommandLine(hosts.Prompt{Text: "[[lead]] Start.", Flags: []string{"--allowedTools", "Skill"}})...)

		w.WantResult("fork", "edit", "in its descendants")
		w.wantGraph("planner completed", "planner/general-purpose completed")
	})
}

func TestInterruptFreesTheSlotOfAForegroundChild(t *testing.T) {
	on(t, []hosts.Host{hosts.ClaudeCode}, func(w world) {
		w.Server.Play(model.Conversations{
			"lead":   {model.Do(w.Spawn("worker", "[[worker]] Take your time.", false))},
			"worker": {model.Do(w.Shell("touch started && sleep 20"))},
		})

		w.Start("sh", "-c", `{
			echo '{"type": "user", "message": {"role": "user", "content": "[[lead]] Start."}}'
			until [ -e started ]; do sleep 0.1; done
			echo '{"type": "control_request", "request_id": "1", "request": {"subtype": "interrupt"}}'
			while sleep 1; do :; done
		} | claude -p --verbose --input-format stream-json --output-format stream-json --allowedTools Agent,Bash`)

		w.Await("the child's start", func() bool { _, started := w.ReadFile("started"); return started })
		w.Await("the child's end", func() bool { return !w.Sessions()[1].Ended.IsZero() })
		w.wantGraph("worker cancelled")
	})
}
