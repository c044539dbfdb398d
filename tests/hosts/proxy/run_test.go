//go:build hosts && linux

package proxy_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/state"
	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

// proxied holds the hosts that `run` puts behind the proxy.
var proxied = hosts.Variants[2:]

func TestRolesLoseToolsAndGainNotesAndLines(t *testing.T) {
	on(t, hosts.Variants, func(t *testing.T, w world) {
		w.Server.Play(model.Conversations{
			"lead": {
				model.Do(w.Spawn("worker", longBrief, false)), w.Wait("The work is done."),
				model.Do(w.Shell("echo advised")), w.Compact(), model.Do(w.Shell("echo restored")), model.Say("All done."),
			},
			"worker": {w.Compact(), model.Do(w.Shell("echo restored")), model.Say("The work is done.")},
		})

		w.WantCount("the output", w.Run("[[lead]] Start.").Stdout, "All done.", 1)

		w.wantGoverned("lead", w.leadsLoss(), leadNote, workerNote)
		w.wantGoverned("worker", w.Host.Tools.Spawn, workerNote, leadNote)
		if lead, worker := w.LastTurn("lead"), w.LastTurn("worker"); !lead.Offers(w.Host.Tools.Spawn) || !worker.Offers(w.Host.Tools.Write) {
			t.Errorf("a role lost the other's tool: the lead has %q, and the worker %q", lead.Tools, worker.Tools)
		}
		w.wantCompacted("lead")
		w.wantCompacted("worker")
		w.WantCount("the summarizer's request", w.Server.Compactions("lead")[0].Text(), splitTitle, w.adviceSummarized())
		if graph := w.graph(); graph != "main worker<main" {
			t.Errorf("the graph is %q", graph)
		}
	})
}

// adviceSummarized is 0 for OpenCode v1, whose summarizer is given only what the host has stored.
func (w world) adviceSummarized() int {
	if w.Host.Name == hosts.OpenCode1.Name {
		return 0
	}
	return 1
}

func TestRemovedToolIsRefusedAndHooksAreNotWiredTwice(t *testing.T) {
	for _, installed := range []bool{false, true} {
		t.Run(fmt.Sprint("installed=", installed), func(t *testing.T) {
			on(t, hosts.All, func(t *testing.T, w world) {
				if installed {
					w.MustExec("tmpolicy", "install", w.Host.Adapter)
				}
				before := w.MustExec("git", "status", "--porcelain").Stdout
				w.Server.Play(model.Conversations{"lead": {model.Do(w.Write("out.txt", "text")), model.Do(w.Spawn("worker", longBrief, false)), w.Wait("Done.")}, "worker": {}})

				w.Run("[[lead]] Start.")

				if after := w.MustExec("git", "status", "--porcelain").Stdout; after != before {
					t.Errorf("the workspace went from %q to %q", before, after)
				}
				w.wantGoverned("lead", w.leadsLoss(), leadNote, workerNote)
				w.WantCount("the last turn", w.LastTurn("lead").Text(), splitTitle, 1)
				// OpenCode v1 refuses a removed tool before any hook hears of it.
				if denied := w.Report().Total(counters.CallsDenied); denied != 1 && w.Host.Name != hosts.OpenCode1.Name {
					t.Errorf("one call was denied %d times", denied)
				}
			})
		})
	}
}

func TestResumeKeepsThePrefixUnderANewPolicyAndDaemon(t *testing.T) {
	on(t, hosts.Variants, func(_ *testing.T, w world) {
		w.Server.Play(model.Conversations{
			"lead":   {model.Do(w.Spawn("worker", longBrief, false)), w.Wait("The work is done."), model.Say("First answer.")},
			"worker": {model.Say("The work is done.")},
		})
		w.Run("[[lead]] Start.")
		w.MustExec("tmpolicy", "stop")
		w.WriteFile(".tmpolicy/data.yaml", `config: {roles: {"*": {permission: {task: deny}}}, notes: [{id: late, text: LATE-NOTE}]}`)

		w.Resume("Go on.")

		w.wantGoverned("lead", w.leadsLoss(), leadNote, workerNote)
		last := w.LastTurn("lead")
		w.WantCount("the last turn", last.Text(), "LATE-NOTE", 1)
		w.WantCount("the last turn", last.Text(), splitTitle, 1)
	})
}

// The child stands for one that was running when its host was killed.
func TestResumeEndsTheChildrenOfAnEarlierProcess(t *testing.T) {
	on(t, hosts.All, func(t *testing.T, w world) {
		statusOfChild := func() state.Status { return w.Sessions()[1].Status }
		var atResume state.Status
		w.Server.Play(model.Conversations{"lead": {model.Say("First answer."), func(*model.Request) model.Reply {
			atResume = statusOfChild() // before the host exits, which would end it too
			return model.Reply{Text: "Second answer."}
		}}})
		w.Run("[[lead]] Start.")
		_, err := w.Daemon().Do("POST", "/v1/events", fmt.Appendf(nil, `{"type":"request","session":"orphan","parent":%q}`, w.Sessions()[0].ID))
		require.NoError(t, err)
		require.Equal(t, state.Running, statusOfChild())

		w.Resume("Go on.")

		require.Equal(t, state.Cancelled, atResume)
	})
}

func TestRunOutlivesItsDaemon(t *testing.T) {
	on(t, proxied, func(t *testing.T, w world) {
		// The daemon goes while the host is in a tool, which lasts until the next one has the port.
		// The two signal through the temporary folder, where even a lead that may not edit can write.
		replace := func(name string, end func(pid int)) model.Step {
			name = filepath.Join(w.Home, "../tmp", name)
			return func(*model.Request) model.Reply {
				go func() {
					w.Await("the tool", func() bool { _, started := w.ReadFile(name); return started })
					before := w.proxies()
					end(before[len(before)-1])
					w.Await("a new proxy", func() bool { return len(w.proxies()) > len(before) })
					w.WriteFile(name+".done", "")
				}()
				return model.Reply{Calls: []model.Call{w.Shell(fmt.Sprintf("touch %[1]s; until [ -e %[1]s.done ]; do sleep 0.05; done", name))}}
			}
		}
		w.Server.Play(model.Conversations{
			"lead": {model.Do(w.Spawn("worker", longBrief, false)), w.Wait("The work is done."), replace("stop", func(int) { w.MustExec("tmpolicy", "stop") }), model.Say("All done.")},
			"worker": {
				w.Compact(), replace("kill", func(pid int) { _ = syscall.Kill(pid, syscall.SIGKILL) }),
				model.Say("The work is done."),
			},
		})

		w.Run("[[lead]] Start.")

		if daemons := w.proxies(); len(daemons) != 3 {
			t.Errorf("the proxy was in daemons %v, want three", daemons)
		}
		w.wantGoverned("lead", w.leadsLoss(), leadNote, workerNote)
		w.wantGoverned("worker", w.Host.Tools.Spawn, workerNote, leadNote)
		w.wantCompacted("worker")
	})
}

func TestManualCompactionOfAResumedSession(t *testing.T) {
	on(t, []hosts.Host{hosts.ClaudeCode, hosts.Copilot, hosts.CopilotResponses, hosts.CopilotMessages}, func(t *testing.T, w world) {
		w.Server.Play(model.Conversations{"lead": {model.Do(w.Shell("ls")), model.Say("Listed.")}})

		w.Run("[[lead]] Start.")
		// On a busy machine, Copilot may never exit once it has compacted.
		compacting := w.Start(w.CommandLine(hosts.Prompt{Text: "/compact", Resume: true})...)
		w.Await("the summarizer", func() bool { return len(w.Server.Compactions("lead")) > 0 })
		defer time.AfterFunc(10*time.Second, func() { compacting.Kill() }).Stop()
		compacting.Wait()
		w.Resume("Go on.")

		w.wantGoverned("lead", w.leadsLoss(), leadNote, workerNote)
		w.wantCompacted("lead")
		if graph := w.graph(); graph != "main" {
			t.Errorf("the graph is %q, want the lead alone", graph)
		}
	})
}

func TestLeadThatIsACustomAgentIsStillALead(t *testing.T) {
	on(t, []hosts.Host{hosts.ClaudeCode, hosts.Copilot}, func(_ *testing.T, w world) {
		w.Server.Play(model.Conversations{"lead": {model.Do(w.Shell("ls"))}})
		w.RunAs("team", "[[lead]] Start.")
		w.wantGoverned("lead", w.leadsLoss(), leadNote, workerNote)
	})
}

func TestCopilotChildrenWithOneBriefKeepTheirOwnRoles(t *testing.T) {
	on(t, []hosts.Host{hosts.Copilot}, func(t *testing.T, w world) {
		w.Server.Handle(func(r *model.Request) model.Reply {
			if r.Marker == "lead" && len(r.Results()) == 0 {
				return model.Reply{Calls: []model.Call{w.Spawn("worker", "Look around.", false), w.Spawn("scout", "Look around.", false)}}
			}
			return model.Reply{Text: "Done."}
		})

		w.Run("[[lead]] Start.")

		children := w.Turns("", 1)
		for _, child := range children {
			isWorker := strings.Contains(child.System, hosts.Instructions("worker"))
			if child.Offers("task") == isWorker || strings.Contains(child.System, workerNote) != isWorker {
				t.Errorf("a child (worker: %v) has the other's edits", isWorker)
			}
		}
		if len(children) != 2 {
			t.Errorf("the children took %d turns, want 2", len(children))
		}
	})
}

func TestClaudeKeepsTheUsersSettingsAndUpstream(t *testing.T) {
	on(t, []hosts.Host{hosts.ClaudeCode}, func(_ *testing.T, w world) {
		w.Env = append(w.Env, "ANTHROPIC_BASE_URL="+w.Server.URL+"/overridden/")
		w.WriteFile("~/.claude/settings.json", fmt.Sprintf(`{"env": {"ANTHROPIC_BASE_URL": "%s/gateway"}}`, w.Server.URL))
		w.Server.Play(model.Conversations{"lead": {model.Do(w.Shell("echo $WORD").WithID("echo"))}})
		own := `{"env": {"WORD": "kept"}, "hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "echo ran >> ~/log"}]}]}}`

		w.MustExec(w.CommandLine(hosts.Prompt{Text: "[[lead]] Start.", Flags: []string{"--settings", own}})...)

		w.wantGoverned("lead", "Write", leadNote, workerNote)
		log, _ := w.ReadFile("~/log")
		w.WantCount("the user's hook's log", log, "ran", 1)
		w.WantCount("the result", w.LastTurn("lead").LastResult().Text, "kept", 1)
		w.WantCount("the path", w.LastTurn("lead").Path, "/gateway/v1/messages", 1)
	})
}

func TestCodexKeepsTheUsersOverrides(t *testing.T) {
	for name, overrides := range map[string][]string{
		"custom":   {"model_providers.mock.base_url=%s/gateway"},
		"built-in": {"openai_base_url=%s/gateway", "model_provider=openai"},
	} {
		t.Run(name, func(t *testing.T) {
			on(t, []hosts.Host{hosts.Codex}, func(t *testing.T, w world) {
				w.Env = append(w.Env, "CODEX_API_KEY=dummy")
				w.Server.Play(model.Conversations{"lead": {model.Do(w.Write("out.txt", "text"))}})
				var flags []string
				for _, override := range overrides {
					flags = append(flags, "-c", strings.Replace(override, "%s", w.Server.URL, 1))
				}

				w.MustExec(w.CommandLine(hosts.Prompt{Text: "[[lead]] Start.", Flags: flags})...)

				w.wantGoverned("lead", w.leadsLoss(), leadNote, workerNote)
				last := w.LastTurn("lead")
				w.WantCount("the result", last.LastResult().Text, "tmpolicy: ", 1)
				if last.Path != "/gateway/responses" || last.Header.Get("X-Tmpolicy-Secret") != "" {
					t.Errorf("the request went to %s, with %v", last.Path, last.Header)
				}
			})
		})
	}
}
