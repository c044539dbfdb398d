//go:build hosts && linux

package hooks_test

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

// No start hook says which spawn it answers, and Claude Code and Codex do not name the parent either.
func TestGrandchildrenOfParallelParentsAreNotSwapped(t *testing.T) {
	on(t, hookHosts, func(w world) {
		var both sync.WaitGroup
		both.Add(2)
		meet := hosts.Doing(func() { both.Done(); both.Wait() })
		w.Server.Play(model.Conversations{
			"lead": {
				model.Do(w.Spawn("planner", "[[planner]] Plan.", true), w.Spawn("worker", "[[worker]] Work.", true)),
				w.Wait("Planned."), w.Wait("Worked."), model.Say("All done."),
			},
			"planner": {meet, w.Delegate("scout", "[[bound]] Write one.", "One is over."), model.Say("Planned.")},
			"worker":  {meet, w.Delegate("scout", "[[free]] Write two.", "Two is over."), model.Say("Worked.")},
			"bound":   {model.Do(w.Write("bound.txt", "no")), model.Say("One is over.")},
			"free":    {model.Do(w.Write("free.txt", "yes")), model.Say("Two is over.")},
		})

		prompt := hosts.Prompt{Text: "[[lead]] Start."}
		if w.Host.Name == hosts.Codex.Name { // which by default runs four agents at once
			prompt.Flags = []string{"-c", "features.multi_agent_v2.max_concurrent_threads_per_session=8"}
		}
		w.MustExec(w.CommandLine(prompt)...)

		w.wantFiles(map[string]bool{"bound.txt": false, "free.txt": true})
		w.wantGraph("planner completed", "planner/scout completed", "worker completed", "worker/scout completed")
	})
}

func TestChildThatFailsFreesItsSlot(t *testing.T) {
	for name, background := range map[string]bool{"foreground": false, "background": true} {
		t.Run(name, func(t *testing.T) {
			on(t, hookHosts, func(w world) {
				fail := func(*model.Request) model.Reply { return model.Reply{Status: 404, Text: "out of luck", Repeat: true} }
				rounds := 0
				w.Server.Play(model.Conversations{
					"lead": {
						model.Do(w.Spawn("scout", "[[one]] Fail.", background), w.Spawn("scout", "[[two]] Fail.", background)),
						func(r *model.Request) model.Reply {
							if rounds++; rounds < 40 && w.failuresHeard(r) < 2 {
								return w.Wait("nothing says this")(r)
							}
							return model.Reply{}
						},
						model.Do(w.Spawn("worker", "[[worker]] Do better.", false)),
						w.unlessLimited(w.Wait("It worked.")),
						model.Say("All done."),
					},
					"one": {fail}, "two": {fail},
					"worker": {model.Say("It worked.")},
				})

				w.Run("[[lead]] Start.")

				w.wantGraph("scout failed", "scout failed", "worker completed")
			})
		})
	}
}

var failure = regexp.MustCompile(`<status>failed|status: failed|out of luck`)

// failuresHeard counts the results and messages that tell of a failed child.
func (w world) failuresHeard(r *model.Request) (n int) {
	for _, message := range r.Messages {
		if failure.MatchString(message.Text) {
			n += max(1, strings.Count(message.Text, "<status>failed"))
		}
		for _, result := range message.Results {
			if failure.MatchString(result.Text) || result.Error {
				n++
			}
		}
	}
	return n
}

func TestFollowUpReopensTheSameChild(t *testing.T) {
	on(t, hookHosts, func(w world) {
		w.Server.Play(model.Conversations{
			"lead": {
				model.Do(w.Spawn("worker", "[[worker]] Do it.", true)),
				w.Wait("First answer."),
				w.callsThatStartNoTurn(),
				func(*model.Request) model.Reply {
					w.wantGraph("worker completed")
					child := w.Sessions()[1]
					return model.Reply{Calls: []model.Call{w.followUp(child.ID, child.Name, "Do more.")}}
				},
				w.Wait("Second answer."),
				model.Say("All done."),
			},
			"worker": {
				model.Say("First answer."),
				hosts.Doing(func() { w.wantGraph("worker running") }),
				model.Do(w.Write("prod.env", "KEY=1").WithID("path")),
				model.Say("Second answer."),
			},
		})

		w.Run("[[lead]] Start.")

		w.WantResult("worker", "path", "*.env")
		w.wantTold(w.LastTurn("worker"), map[string]int{childNote: 1})
		w.wantGraph("worker completed")
	})
}

// callsThatStartNoTurn is a step that addresses Codex's one child, and leaves it idle.
func (w world) callsThatStartNoTurn() model.Step {
	made := 0
	return func(*model.Request) model.Reply {
		child := w.Sessions()[1]
		calls := map[string][]model.Call{
			hosts.Codex.Name: {hosts.Namespaced("collaboration", "send_message", map[string]string{"target": child.Name, "message": "Note this."})},
			hosts.CodexUnknownModel.Name: {
				hosts.Namespaced("multi_agent_v1", "close_agent", map[string]string{"target": child.ID}),
				w.followUp(child.ID, child.Name, "This fails, with no hook."),
				hosts.Namespaced("multi_agent_v1", "resume_agent", map[string]string{"id": child.ID}),
			},
		}[w.Host.Name]
		if made++; made > len(calls) {
			return model.Reply{}
		}
		return model.Reply{Calls: calls[made-1 : made], Repeat: true}
	}
}

func (w world) followUp(id, name, message string) model.Call {
	switch w.Host.Name {
	case hosts.ClaudeCode.Name:
		return model.Tool("SendMessage", map[string]string{"to": id, "message": message, "summary": message})
	case hosts.Copilot.Name:
		return model.Tool("write_agent", map[string]string{"agent_id": id, "message": message})
	case hosts.Codex.Name:
		return hosts.Namespaced("collaboration", "followup_task", map[string]string{"target": name, "message": message})
	}
	return hosts.Namespaced("multi_agent_v1", "send_input", map[string]string{"target": id, "message": message})
}

func TestResumeKeepsOneTreeAndOneNote(t *testing.T) {
	on(t, hookHosts, func(w world) {
		w.Server.Play(model.Conversations{
			"lead": {
				w.Delegate("worker", "[[worker]] Do it.", "It is done."), model.Say("First answer."),
				w.Delegate("scout", "[[scout]] Look.", "It is seen."), model.Say("Second answer."),
			},
			"worker": {model.Say("It is done.")}, "scout": {model.Say("It is seen.")},
		})

		w.Run("[[lead]] Start.")
		w.MustExec("tmpolicy", "stop")
		w.Resume("Go on.")

		w.wantTold(w.LastTurn("lead"), map[string]int{leadNote: 1})
		w.wantGraph("worker completed", "scout completed")
	})
}

func TestManualCompactionRestoresNotesAndLines(t *testing.T) {
	on(t, []hosts.Host{hosts.ClaudeCode, hosts.Copilot}, func(w world) {
		w.Server.Play(model.Conversations{"lead": {model.Do(w.Shell("ls")), model.Say("Listed.")}})

		w.Run("[[lead]] Start.")
		w.Resume("/compact")
		w.Resume("Go on.")

		w.wantTold(w.LastTurn("lead"), map[string]int{leadNote: 1, "## After compaction": 1})
		if w.Host.Adapter == "claude-code" {
			w.wantTold(w.Server.Compactions("lead")[0], map[string]int{keepLine: 1})
		}
		w.wantGraph()
	})
}

func TestCompactionInAChildRestoresItsOwnNotes(t *testing.T) {
	on(t, hookHosts, func(w world) {
		w.Server.Play(model.Conversations{
			"lead":   {w.Delegate("worker", "[[worker]] Do a lot.", "It is done."), model.Say("All done.")},
			"worker": {model.Do(w.Shell("ls")), model.Do(w.Shell("pwd")), w.Compact(), model.Do(w.Shell("echo after")), model.Say("It is done.")},
		})

		w.Run("[[lead]] Start.")

		w.wantTold(w.LastTurn("worker"), map[string]int{childNote: 1, keepLine: 1, leadNote: 0})
		w.wantTold(w.LastTurn("lead"), map[string]int{leadNote: 1, keepLine: 0})
		w.wantGraph("worker completed")
	})
}

// A cloned project may bring hooks that its user has too, and Copilot runs Claude Code's as well as its own.
func TestSecondSetOfHooksCountsNothingTwice(t *testing.T) {
	on(t, hosts.All, func(w world) {
		w.MustExec("sh", "-c", "cd / && tmpolicy install --user "+w.Host.Adapter)
		if w.Host.Adapter == "copilot" {
			w.MustExec("tmpolicy", "install", "claude-code")
		}
		w.Server.Play(model.Conversations{
			"lead": {
				w.Delegate("worker", "[[worker]] Do it.\n1. Parse it\n2. Check it\n3. Store it\n4. Show it", "It is done."),
				model.Do(w.Write("prod.env", "KEY=1")), model.Say("All done."),
			},
			"worker": {model.Say("It is done.")},
		})

		w.Run("[[lead]] Start.")

		w.wantTold(w.LastTurn("lead"), map[string]int{leadNote: 1, "Team Split": 1})
		w.wantTold(w.LastTurn("worker"), map[string]int{childNote: 1})
		w.wantFiles(map[string]bool{"prod.env": false})
		w.wantGraph("worker completed")
	})
}

// Copilot's variable reaches whatever its shell starts, Claude Code included.
func TestClaudeCodeStartedByCopilotIsGoverned(t *testing.T) {
	on(t, []hosts.Host{hosts.ClaudeCode}, func(w world) {
		w.Env = append(w.Env, "COPILOT_CLI=1")
		w.Server.Play(model.Conversations{"lead": {model.Do(w.Write("prod.env", "KEY=1").WithID("path")), model.Say("All done.")}})

		w.Run("[[lead]] Start.")

		w.WantResult("lead", "path", "*.env")
	})
}

// And the other way about, Claude Code's variables must not make Copilot look like it.
func TestCopilotStartedByClaudeCodeCountsOnce(t *testing.T) {
	on(t, []hosts.Host{hosts.Copilot}, func(w world) {
		w.Env = append(w.Env, "CLAUDECODE=1", "CLAUDE_CODE_ENTRYPOINT=cli")
		w.MustExec("tmpolicy", "install", "claude-code")
		w.Server.Play(model.Conversations{
			"lead":   {w.Delegate("worker", "[[worker]] Do it.", "It is done."), model.Say("All done.")},
			"worker": {model.Do(w.Shell("ls")), model.Say("It is done.")},
		})

		w.Run("[[lead]] Start.")

		w.wantGraph("worker completed")
	})
}

func TestCallIsRefusedWhenItCannotBeChecked(t *testing.T) {
	on(t, hookHosts[:3], func(w world) {
		w.Server.Play(model.Conversations{"lead": {
			w.Signal(syscall.SIGKILL),
			model.Do(w.Shell("touch restarted")),
			w.Signal(syscall.SIGSTOP),
			model.Do(w.Shell("touch hung").WithID("hung")),
			w.Signal(syscall.SIGCONT),
			hosts.Doing(func() {
				if err := os.WriteFile(w.recorder(), []byte("#!/bin/sh\nexec no-such-program\n"), 0o700); err != nil {
					w.t.Error(err)
				}
			}),
			model.Do(w.Shell("touch missing")),
			model.Say("All done."),
		}})

		w.Run("[[lead]] Start.")

		w.WantResult("lead", "hung", "did not answer in time")
		w.wantFiles(map[string]bool{"restarted": true, "hung": false, "missing": false})
	})
}

// Doctor looks for a project's hooks where each host does.
func TestHostInASubfolderIsGovernedJustIfDoctorSaysSo(t *testing.T) {
	on(t, hosts.All, func(w world) {
		w.WriteFile("sub/file", "")
		w.Prefix = []string{"sh", "-c", `cd sub && exec "$@"`, "sh"}
		w.Server.Play(model.Conversations{"lead": {model.Do(w.Write("sub/prod.env", "KEY=1")), model.Say("All done.")}})

		report := w.Exec(append(w.Prefix, "tmpolicy", "doctor")...).Stdout
		w.Run("[[lead]] Start.")

		w.wantFiles(map[string]bool{"sub/prod.env": strings.Contains(report, "not governed here")})
	})
}

func TestDoctorSeesTheSettingThatTurnsHooksOff(t *testing.T) {
	on(t, hookHosts[:3], func(w world) {
		off := map[string]struct{ file, text string }{
			"claude-code": {".claude/settings.local.json", `{"disableAllHooks": true}`},
			"copilot":     {".github/copilot/settings.json", `{"disableAllHooks": true}`},
			"codex":       {".codex/config.toml", "features.hooks = false"},
		}[w.Host.Adapter]
		w.WriteFile(off.file, off.text)

		w.Run("Start.")

		w.WantCount("doctor's report", w.Exec("tmpolicy", "doctor").Stdout, off.file+" turns all hooks off", 1)
		if w.hookLog() != "" {
			w.t.Error("hooks ran")
		}
	})
}

func TestUntrustedHooksAreSkipped(t *testing.T) {
	on(t, []hosts.Host{hosts.Copilot, hosts.Codex}, func(w world) {
		w.WriteFile("~/.copilot/config.json", "{}")
		w.Server.Play(model.Conversations{
			"lead":    {model.Do(w.Write("prod.env", "KEY=1")), model.Say("All done.")},
			"trusted": {model.Say("All done.")},
		})

		line := w.CommandLine(hosts.Prompt{Text: "[[lead]] Start."})
		w.MustExec(slices.DeleteFunc(line, func(word string) bool { return word == "--dangerously-bypass-hook-trust" })...)

		w.WantFile("prod.env", true)
		if w.Host.Adapter == "copilot" {
			w.MustExec(w.CommandLine(hosts.Prompt{Text: "[[trusted]] Start.", Flags: []string{"--trust-folder"}})...)
			w.WantCount("the hooks' log", w.hookLog(), "copilot userPromptSubmitted", 1)
		}
	})
}

// Hosts cut a hook's text, or move it to a file, past a limit of their own.
func TestTextThatFillsAHookArrivesWhole(t *testing.T) {
	on(t, hookHosts[:3], func(w world) {
		note := strings.Repeat("Mind it. ", 1055) + "Amen."
		w.WriteFile(".tmpolicy/data.yaml", `config: {roles: {"*": {}}, notes: [{id: long, text: "`+note+`"}]}`)
		w.Server.Play(model.Conversations{"lead": {model.Say("All done.")}})

		w.Run("[[lead]] Start.")

		w.wantTold(w.LastTurn("lead"), map[string]int{note: 1})
	})
}

func TestNamedLeadTakesItsRole(t *testing.T) {
	on(t, []hosts.Host{hosts.ClaudeCode, hosts.Copilot}, func(w world) {
		w.Server.Play(model.Conversations{
			"lead":   {model.Do(w.Shell("ls")), w.Delegate("worker", "[[worker]] Write it.", "I could not."), model.Say("All done.")},
			"worker": {model.Do(w.Write("worker.txt", "bound")), model.Say("I could not.")},
		})

		w.RunAs("planner", "[[lead]] Start.")

		w.wantFiles(map[string]bool{"worker.txt": false})
		// A resume may choose another agent, or none. The graph must follow whatever the host does.
		for _, agent := range []string{"", "scout"} {
			w.Server.ResetPrefix("lead")
			w.MustExec(w.CommandLine(hosts.Prompt{Text: "Go on.", Resume: true, Agent: agent})...)
			want := cmp.Or(agent, "main")
			if agent == "" && strings.Contains(w.LastTurn("lead").System, hosts.Instructions("planner")) {
				want = "planner"
			}
			if got := w.Sessions()[0].Agent; got != want {
				w.t.Errorf("resumed as %q, the lead is %s, want %s", agent, got, want)
			}
		}
	})
}
