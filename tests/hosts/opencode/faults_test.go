//go:build hosts

package opencode_test

import (
	"os"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

var leadAndWorker = hosts.Options{Agents: []string{"lead", "worker"}}

const familyPolicy = `config:
  roles:
    "*": {}
    lead: {permission: {webfetch: deny}, descendants: {shell: {"touch *": deny}}}
  notes:
    - {id: main, audience: main, text: FOR-THE-LEAD}
    - {id: subagent, audience: subagent, text: FOR-A-SUBAGENT}
`

func TestKilledDaemonComesBackKnowingTheGraph(t *testing.T) {
	onBoth(t, familyPolicy, leadAndWorker, func(t *testing.T, w world) {
		w.Server.Play(model.Conversations{
			"lead": {model.Do(w.Spawn("worker", "[[worker]] Do:\n1. this\n2. that\n3. more\n4. the rest", false)), model.Say("Done.")},
			"worker": {
				w.Signal(syscall.SIGKILL),
				model.Do(w.Shell("touch child.txt").WithID("touch")),
				w.Compact(), // after which the notes are worked out anew
				model.Say("Worked."),
			},
		})
		w.RunAs("lead", "[[lead]] Start.")

		if pids := w.Listeners(""); len(pids) != 2 {
			t.Errorf("daemons %v ran, want two", pids)
		}
		w.WantResult("worker", "touch", "in its descendants")
		for _, turn := range w.Turns("worker", 3) {
			w.WantCount("the worker's request", turn.Text(), "FOR-A-SUBAGENT", 1)
			w.WantCount("the worker's request", turn.Text(), "FOR-THE-LEAD", 0)
		}
		w.WantCount("the lead's request after the kill", w.Turns("lead", 2)[1].Text(), split, 1)
		if got, want := w.graph(), []string{"lead", "worker<lead completed"}; !slices.Equal(got, want) {
			t.Errorf("the graph is %q, want %q", got, want)
		}
	})
}

func TestHungDaemonRefusesCallsAndKeepsTheLastEdits(t *testing.T) {
	onBoth(t, familyPolicy, leadAndWorker, func(t *testing.T, w world) {
		w.Server.Play(model.Conversations{"lead": {
			w.Signal(syscall.SIGSTOP),
			model.Do(w.Shell("touch hung.txt").WithID("hung")),
			w.Signal(syscall.SIGCONT),
			model.Do(w.Shell("touch well.txt")),
			model.Say("Done."),
		}})
		w.RunAs("lead", "[[lead]] Start.")

		w.WantResult("lead", "hung", "Run `tmpolicy doctor`")
		w.WantFile("hung.txt", false)
		w.WantFile("well.txt", true)
		for _, turn := range w.Turns("lead", 3) {
			w.WantCount("the lead's system text", turn.System, "FOR-THE-LEAD", 1)
			if turn.Offers("webfetch") {
				t.Error("a removed tool came back")
			}
		}
	})
}

func TestPolicyEditOnlyAppends(t *testing.T) {
	onBoth(t, familyPolicy, leadAndWorker, func(t *testing.T, w world) {
		edit := func(*model.Request) model.Reply {
			w.WriteFile(".tmpolicy/data.yaml", "config: {roles: {lead: {permission: {edit: deny}}}, notes: [{id: late, text: A-LATE-NOTE}]}")
			time.Sleep(2 * rules.ReloadInterval)
			return model.Reply{}
		}
		w.Server.Play(model.Conversations{"lead": {
			edit, model.Do(w.Read("notes.txt")), model.Do(w.Write("late.txt", "no").WithID("write")), model.Say("Paused."),
			model.Do(w.Read("notes.txt")), model.Say("Done."),
		}})
		w.RunAs("lead", "[[lead]] Start.")
		w.MustExec("tmpolicy", "stop")
		w.MustExec(w.CommandLine(hosts.Prompt{Text: "Go on.", Agent: "lead", Resume: true})...)

		w.WantResult("lead", "write", "role lead denies edit")
		for i, turn := range w.Turns("lead", 5) {
			w.WantCount("the lead's system text", turn.System, "FOR-THE-LEAD", 1)
			w.WantCount("the lead's request", turn.Text(), "A-LATE-NOTE", min(i, 1))
			if !turn.Offers("write") || turn.Offers("webfetch") {
				t.Errorf("the tools changed, to %v", turn.Tools)
			}
		}
	})
}

func TestSessionsFromBeforeThePluginAreTakenIn(t *testing.T) {
	onBoth(t, familyPolicy, leadAndWorker, func(t *testing.T, w world) {
		w.Server.Play(model.Conversations{
			"old":    {model.Do(w.Spawn("worker", "[[worker]] Work.", false)), model.Say("Done.")},
			"worker": {model.Say("Worked.")},
			"new":    {model.Do(w.Shell("sleep 1")), model.Say("Done.")},
		})
		w.MustExec("tmpolicy", "uninstall", "opencode")
		w.RunAs("lead", "[[old]] Start.")
		if _, err := os.Stat(w.Path(hosts.StateDir)); err == nil {
			t.Fatal("the plugin ran after it was uninstalled")
		}
		w.MustExec("tmpolicy", "install", "opencode")
		w.Run("[[new]] Start.")

		if got, want := slices.Sorted(slices.Values(w.graph())), []string{"build", "lead", "worker<lead completed"}; !slices.Equal(got, want) {
			t.Errorf("the graph is %q, want %q", got, want)
		}
	})
}

// A plugin that is shared through git also reaches people who have not installed tmpolicy.
func TestMissingProgramRefusesCallsAndFailsNoTurn(t *testing.T) {
	onBoth(t, familyPolicy, leadAndWorker, func(_ *testing.T, w world) {
		const path = ".opencode/plugins/tmpolicy.js"
		plugin, _ := w.ReadFile(path)
		w.WriteFile(path, regexp.MustCompile(`\["[^"]*tmpolicy[^"]*"`).ReplaceAllString(plugin, `["not-installed"`))
		w.Server.Play(model.Conversations{"lead": {model.Do(w.Shell("touch made.txt").WithID("touch")), model.Say("Done.")}})
		w.RunAs("lead", "[[lead]] Start.")

		w.WantResult("lead", "touch", "this call could not be checked")
		w.WantFile("made.txt", false)
	})
}

func TestSideQuestionHasTheSessionsPrefix(t *testing.T) {
	onV2(t, familyPolicy, leadAndWorker, func(t *testing.T, w world) {
		w.WriteFile(".opencode/plugins/aside.js", `export default { id: "aside", async setup(ctx) {
			await ctx.session.hook("experimental.idle", ({ sessionID }) => ctx.session.generate({ sessionID, prompt: "AN-ASIDE" }).then(() => {}))
		} }`)
		w.Server.Play(model.Conversations{"lead": {model.Say("Done."), model.Say("An answer.")}})
		w.RunAs("lead", "[[lead]] Start.")

		turns := w.Turns("lead", 2)
		w.WantCount("the side question", turns[1].Text(), "AN-ASIDE", 1)
		w.WantCount("its system text", turns[1].System, "FOR-THE-LEAD", 1)
		if turns[1].Offers("webfetch") {
			t.Error("a removed tool came back")
		}
	})
}

// Only the event stream tells of a background child's end.
func TestSlotIsFreedAfterAnotherPluginBreaksTheEventStream(t *testing.T) {
	onV2(t, familyPolicy, leadAndWorker, func(t *testing.T, w world) {
		w.WriteFile(".opencode/plugins/odd.js", `export default { id: "odd", async setup(ctx) {
			await ctx.tool.transform((tools) => tools.add({
				name: "odd", description: "Reports progress", input: { type: "object", properties: {} }, options: { codemode: false },
				execute: (_, call) => call.progress({ size: undefined }).then(() => ({ content: "Reported." })),
			}))
		} }`)
		w.Server.Play(model.Conversations{
			"lead": {
				model.Do(model.Tool("odd", struct{}{}).WithID("odd")),
				model.Do(w.Spawn("worker", "[[worker]] Work.", true)), w.Wait("Worked."), model.Say("Done."),
			},
			"worker": {model.Say("Worked.")},
		})
		w.RunAs("lead", "[[lead]] Start.")

		w.WantResult("lead", "odd", "Reported.")
		if got, want := w.graph(), []string{"lead", "worker<lead completed"}; !slices.Equal(got, want) {
			t.Errorf("the graph is %q, want %q", got, want)
		}
	})
}
