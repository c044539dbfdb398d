//go:build hosts

package opencode_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tmpolicy/tmpolicy/tests/bench/traffic"
	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

// A turn is the host's time from one request to the next, with one call to read between them.
// The floor is the same host with no plugin.
func BenchmarkPlugin(b *testing.B) {
	const rounds, turns = 3, 40
	for _, host := range []hosts.Host{hosts.OpenCode2, hosts.OpenCode1} {
		b.Run(host.Name, func(b *testing.B) {
			took := map[bool][]float64{}
			for round := range 2 * rounds {
				governed, server := round%2 == 0, model.Start(b)
				box := hosts.New(b, host, server.URL, hosts.Options{Agents: []string{"team"}})
				if governed {
					box.WriteFile(".tmpolicy/data.yaml", traffic.Policy())
					box.MustExec("tmpolicy", "install", "opencode")
				}
				var steps []model.Step
				var last time.Time
				for turn := range turns {
					file := fmt.Sprintf("file%d.txt", turn)
					box.WriteFile(file, hosts.Notes)
					steps = append(steps, func(*model.Request) model.Reply {
						if turn > 0 {
							took[governed] = append(took[governed], time.Since(last).Seconds()*1e3)
						}
						last = time.Now()
						return model.Reply{Calls: []model.Call{box.Read(file)}}
					})
				}
				server.Play(model.Conversations{"lead": append(steps, model.Say("Done."))})
				box.RunAs("team", "[[lead]] Start.")
				box.MustExec("tmpolicy", "stop")
				if server.Turns("lead")[0].Offers("skill") == governed {
					b.Fatal("the plugin was not what made the difference")
				}
			}
			median := func(ms []float64) float64 { return slices.Sorted(slices.Values(ms))[len(ms)/2] }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(took[true]), "ms/turn")
			b.ReportMetric(median(took[true])/median(took[false]), "x-no-plugin")
		})
	}
}
