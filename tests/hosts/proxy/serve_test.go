//go:build hosts && linux

package proxy_test

import (
	"fmt"
	"testing"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

// serving is a host that is pointed at `serve --proxy`, and started without `run`.
func serving(t *testing.T, host hosts.Host) world {
	address, server := hosts.FreeAddress(t), model.Start(t)
	w := newWorld(t, hosts.NewScene(hosts.New(t, host, "http://"+address, agents), server))
	w.Start("tmpolicy", "serve", "--proxy", address, "--upstream", server.URL)
	w.Await("the daemon", func() bool { _, listens := w.Daemon().Do("GET", "/healthz", nil); return listens == nil })
	return w
}

func TestServedProxyDeliversNothingTwiceBesideInstalledHooks(t *testing.T) {
	t.Parallel()
	for _, host := range hosts.All {
		t.Run(host.Name, func(t *testing.T) {
			t.Parallel()
			w := serving(t, host)
			w.MustExec("tmpolicy", "install", host.Adapter)
			w.Server.Play(model.Conversations{
				"lead":   {model.Do(w.Spawn("worker", longBrief, false)), w.Wait("The work is done."), w.Compact(), model.Say("All done.")},
				"worker": {model.Say("The work is done.")},
			})

			w.Run("[[lead]] Start.")

			for marker, own := range map[string]struct{ note, lost string }{"lead": {leadNote, w.leadsLoss()}, "worker": {workerNote, host.Tools.Spawn}} {
				for i, turn := range w.Turns(marker, 1) {
					w.WantCount(fmt.Sprintf("turn %d of %s", i+1, marker), turn.Text(), own.note, 1)
					if turn.Offers(own.lost) {
						t.Errorf("turn %d of %s offers %s", i+1, marker, own.lost)
					}
				}
			}
			w.wantCompacted("lead")
			if graph := w.graph(); graph != "main worker<main" {
				t.Errorf("the graph is %q", graph)
			}
		})
	}
}

// Copilot asks for a WebSocket here, and has to fall back.
func TestServedProxyGovernsAHostWithoutHooks(t *testing.T) {
	t.Parallel()
	for _, host := range []hosts.Host{hosts.OpenCode2, hosts.OpenCode1, hosts.ClaudeCode, hosts.CopilotResponses, hosts.Codex} {
		t.Run(host.Name, func(t *testing.T) {
			t.Parallel()
			w := serving(t, host)
			w.Env = append(w.Env, "COPILOT_PROVIDER_TRANSPORT=websockets")
			w.Server.Play(model.Conversations{"lead": {model.Do(w.Shell("ls")), w.Compact(), model.Say("All done.")}})

			w.Run("[[lead]] Start.")

			w.wantGoverned("lead", w.leadsLoss(), leadNote, workerNote)
			w.wantCompacted("lead")
		})
	}
}
