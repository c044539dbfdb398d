//go:build hosts

package opencode_test

import (
	"slices"
	"testing"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

// The project's own policy would refuse every call, so whatever runs was decided by the service.
func TestRemoteServiceGovernsAndItsLossRefusesCalls(t *testing.T) {
	onBoth(t, `config: {roles: {"*": {permission: {"*": deny}}}}`, leadAndWorker, func(t *testing.T, w world) {
		address := hosts.FreeAddress(t)
		w.WriteFile("~/policy/data.yaml", familyPolicy)
		w.Env = append(w.Env, "TMPOLICY_TOKEN=a-token-for-this-test-alone")
		service := w.Start("env", "TMPOLICY_HOME="+w.Path("~/service"), "tmpolicy", "serve", "--listen", address, "--policy", w.Path("~/policy"))
		w.Env = append(w.Env, "TMPOLICY_URL=http://"+address)
		w.Await("the service", func() bool { return w.Exec("tmpolicy", "sessions").ExitCode == 0 })

		var graph []string
		w.Server.Play(model.Conversations{
			"lead": {
				model.Do(w.Spawn("worker", "[[worker]] Do:\n1. this\n2. that\n3. more\n4. the rest", false)),
				model.Do(w.Shell("touch lead.txt")),
				hosts.Doing(func() { graph = w.graph(); service.Kill() }),
				model.Do(w.Shell("touch unchecked.txt").WithID("unchecked")),
				model.Say("Done."),
			},
			"worker": {model.Do(w.Shell("touch worker.txt").WithID("touch")), model.Say("Worked.")},
		})
		w.RunAs("lead", "[[lead]] Start.")

		w.WantResult("worker", "touch", "in its descendants")
		w.WantResult("lead", "unchecked", "could not be checked")
		w.WantFile("lead.txt", true)
		w.WantFile("unchecked.txt", false)
		w.WantCount("the worker's system text", w.LastTurn("worker").System, "FOR-A-SUBAGENT", 1)
		for i, turn := range w.Turns("lead", 4) {
			w.WantCount("the lead's system text", turn.System, "FOR-THE-LEAD", 1)
			w.WantCount("the lead's request", turn.Text(), split, min(i, 1))
			if turn.Offers("webfetch") || !turn.Offers("read") {
				t.Errorf("the lead is offered %v", turn.Tools)
			}
		}
		if want := []string{"lead", "worker<lead completed"}; !slices.Equal(graph, want) {
			t.Errorf("the service's graph is %q, want %q", graph, want)
		}
	})
}
