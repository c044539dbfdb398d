//go:build hosts && linux

package hooks_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

var everyHost = append(slices.Clone(hosts.All), hosts.CodexUnknownModel)

func TestOnePolicyGovernsEveryHost(t *testing.T) {
	on(t, hosts.Variants, func(w world) {
		const bigBrief = "[[planner]] Plan it.\n1. Parse it\n2. Check it\n3. Store it\n4. Show it\n5. Test it"
		w.WriteFile("kept/file", "")
		w.Server.Play(model.Conversations{
			"lead": {
				model.Do(w.Shell("cd . && echo $(rm -rf kept)").WithID("deny")),
				model.Do(w.Shell("touch pushed && git push").WithID("ask")),
				model.Do(w.Write("prod.env", "KEY=1").WithID("path")),
				model.Do(w.Write(".tmpolicy/off.rego", "package off").WithID("guard")),
				model.Do(w.Write("lead.txt", "free")),
				w.Delegate("planner", bigBrief, "The plan is made."),
				model.Do(w.Shell("true")),
				w.Compact(),
				model.Do(w.Shell("echo after")),
				model.Say("All done."),
			},
			"planner": {
				model.Do(w.Write("planner.txt", "free")),
				w.Delegate("worker", "[[worker]] Write it.", "I could not."),
				model.Say("The plan is made."),
			},
			"worker": {
				model.Do(w.Write("worker.txt", "bound").WithID("edit")),
				model.Do(w.Spawn("scout", "[[deep]] Write it for me.", false)),
				model.Say("I could not."),
			},
		})

		w.Run("[[lead]] Start.")

		w.WantResult("lead", "deny", "rm -rf *")
		w.WantResult("lead", "path", "*.env")
		w.wantFiles(map[string]bool{
			"kept/file": true, "pushed": false, "prod.env": false, ".tmpolicy/off.rego": false,
			"lead.txt": true, "planner.txt": true, "worker.txt": false,
		})
		lead := w.Server.Turns("lead")
		compacted := slices.IndexFunc(lead, func(r *model.Request) bool { return r.Compactions > 0 })
		w.wantTold(lead[0], map[string]int{leadNote: 1, childNote: 0, "Team Split": 0})
		w.wantTold(lead[compacted-1], map[string]int{leadNote: 1, childNote: 0, "Team Split": 1})
		w.wantTold(w.LastTurn("lead"), map[string]int{leadNote: 1, keepLine: 1})
		for _, child := range []string{"planner", "worker"} {
			w.wantTold(w.Server.Turns(child)[0], map[string]int{leadNote: 0, childNote: 1})
			w.wantTold(w.LastTurn(child), map[string]int{childNote: 1, "Team Split": 0})
		}
		if w.Host.Adapter == "opencode" || w.Host.Adapter == "claude-code" {
			w.wantTold(w.Server.Compactions("lead")[0], map[string]int{keepLine: 1})
		}
		w.wantGraph("planner completed", "planner/worker completed")
	})
}

func TestParallelSpawnsStopAtTheCap(t *testing.T) {
	on(t, everyHost, func(w world) {
		allDecided := make(chan struct{})
		release := sync.OnceFunc(func() { close(allDecided) })
		w.t.Cleanup(release)
		script := model.Conversations{"late": {model.Say("Late is done.")}}
		var spawns []model.Call
		var waits []model.Step
		for _, name := range []string{"a", "b", "c", "d"} {
			answer := "Part " + name + " is done."
			script[name] = []model.Step{hosts.Doing(func() { <-allDecided }), model.Say(answer)}
			spawns = append(spawns, w.Spawn("worker", fmt.Sprintf("[[%s]] Do a part.", name), true).WithID(name))
			waits = append(waits, func(r *model.Request) model.Reply {
				if result, _ := r.Result(name); strings.Contains(result.Text, "limit of 2") {
					return model.Reply{}
				}
				return w.Wait(answer)(r)
			})
		}
		script["lead"] = slices.Concat([]model.Step{model.Do(spawns...), hosts.Doing(release)}, waits,
			[]model.Step{w.Delegate("scout", "[[late]] Use a freed slot.", "Late is done."), model.Say("All done.")})
		w.Server.Play(script)

		w.Run("[[lead]] Start.")

		w.wantTold(w.LastTurn("lead"), map[string]int{"limit of 2": 2})
		w.wantGraph("worker completed", "worker completed", "scout completed")
	})
}

func TestSpawnThatTheHostRefusesFreesItsSlot(t *testing.T) {
	on(t, everyHost, func(w world) {
		w.Server.Play(model.Conversations{
			"lead": {
				model.Do(w.Spawn("nobody", "Do this.", true), w.Spawn("nobody", "Do that.", false)),
				model.Do(w.Spawn("worker", "[[worker]] Do both.", false)),
				w.unlessLimited(w.Wait("Both are done.")),
				model.Say("All done."),
			},
			"worker": {model.Say("Both are done.")},
		})

		w.Run("[[lead]] Start.")

		w.wantGraph("nobody unstarted", "nobody unstarted", "worker completed")
	})
}

// unlessLimited skips a wait for a child that a limit refused, so that the test fails at once.
func (w world) unlessLimited(wait model.Step) model.Step {
	return func(r *model.Request) model.Reply {
		if strings.Contains(r.Text(), "limit of 2") {
			w.t.Error("a slot was not freed")
			return model.Reply{}
		}
		return wait(r)
	}
}

func TestBriefHandedOnUnchangedGetsAdvice(t *testing.T) {
	on(t, everyHost, func(w world) {
		const brief = "[[same]] Find the bug."
		lead := []model.Step{w.Delegate("worker", brief, "The worker is done."), model.Say("All done.")}
		worker := []model.Step{w.Delegate("scout", brief, "The scout is done."), model.Say("The worker is done.")}
		var mu sync.Mutex
		var workerTurn *model.Request
		// Both children have one marker, so they are told apart by their instructions.
		w.Server.Handle(func(r *model.Request) model.Reply {
			mu.Lock()
			defer mu.Unlock()
			w.Server.ResetPrefix("same")
			steps := lead
			switch {
			case r.Kind != model.Turn:
				return model.Stock(r)
			case r.Marker == "lead":
			case strings.Contains(r.Text(), hosts.Instructions("scout")):
				return model.Reply{Text: "The scout is done."}
			default:
				steps, workerTurn = worker, r
			}
			if reply := steps[0](r); reply.Calls != nil {
				return reply
			}
			return steps[1](r)
		})

		w.Run("[[lead]] Start.")

		w.wantTold(workerTurn, map[string]int{"Repeated brief": 1})
		w.wantTold(w.LastTurn("lead"), map[string]int{"Repeated brief": 0})
		w.wantGraph("worker completed", "worker/scout completed")
	})
}
