package decide_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/tests/bench/traffic"
)

func BenchmarkAPI(b *testing.B) {
	policy, g := policyFolder(b, traffic.Policy()), traffic.New(seed, 70)
	known := g.Session("reviewer")
	repeated := known.Request()
	for _, work := range []struct {
		name string
		next func() engine.Event
	}{
		{"repeated-request", func() engine.Event { return repeated }},
		{"new-session", func() engine.Event { return g.Session("").Request() }},
		{"unique-call", known.Call},
	} {
		b.Run(work.name, func(b *testing.B) {
			e := newEngine(b, engine.Options{Policy: policy, Home: b.TempDir()})
			sample := make([]engine.Event, 200)
			for i := range sample {
				sample[i] = work.next()
			}
			peer := rehearse(b, policy, sample)
			query, turn := preparedQuery(b, policy, peer.graph), 0
			µs := race(
				func() { decide(b, e, work.next()) },
				func() { turn++; query(peer.inputs[0][turn%len(sample)]) },
			)
			report(b, map[string]float64{"µs": µs[0], "µs-prepared": µs[1], "x-prepared": µs[1] / µs[0]})
		})
	}
}

func heap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// populate fills a graph with leads that have three subagents each.
func populate(b *testing.B, e *engine.Engine, g *traffic.Generator, sessions int) {
	var lead string
	for i := range sessions {
		created := g.Session("").Event(engine.SessionCreated)
		if i%4 == 0 {
			lead = created.Session
		} else {
			created.Parent = lead
		}
		decide(b, e, created)
	}
}

// The same 100 sessions are at work in both graphs.
func BenchmarkGraphSize(b *testing.B) {
	policy := policyFolder(b, traffic.Policy())
	for _, size := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			g := traffic.New(seed, 70)
			small, large := newEngine(b, engine.Options{Policy: policy}), newEngine(b, engine.Options{Policy: policy})
			active := make([]traffic.Session, 100)
			for i := range active {
				active[i] = g.Session("")
			}
			before := heap()
			populate(b, large, g, size-len(active))
			perSession := (heap() - before) / float64(size)

			requests := func(e *engine.Engine) func() { return func() { decide(b, e, active[g.IntN(len(active))].Request()) } }
			calls := func(e *engine.Engine) func() { return func() { decide(b, e, active[g.IntN(len(active))].Call()) } }
			// Call by call, since a collection of this heap outlasts a turn of race, and would fall on one graph alone.
			slowdown := func(work func(*engine.Engine) func()) float64 {
				took := map[*engine.Engine][]float64{}
				for i := range 20_000 {
					e := []*engine.Engine{small, large}[i%2]
					call, start := work(e), time.Now()
					call()
					took[e] = append(took[e], float64(time.Since(start)))
				}
				return median(took[large]) / median(took[small])
			}
			report(b, map[string]float64{"x-cached": slowdown(requests), "x-evaluated": slowdown(calls), "B/session": perSession})
		})
	}
}

// Each shape is measured at a tenth of its size and at full size, so linear growth is 10.
func BenchmarkGrowth(b *testing.B) {
	// newTools makes each request one that has not been seen, so that it is really evaluated.
	newTools := func(session traffic.Session) engine.Event {
		request := session.Request()
		request.Tools = append([]string{session.ID("tool")}, request.Tools...)
		return request
	}
	withRules := func(b *testing.B, size int, eventType string) func() {
		modules := make([]string, size)
		for i := range modules {
			modules[i] = fmt.Sprintf(`package tmpolicy.rules.rule_%[1]d
advice contains {"id": "a", "text": "b"} if { input.type == %[2]q; input.args.command == "command %[1]d" }`, i, eventType)
		}
		e, session := newEngine(b, engine.Options{Policy: policyFolder(b, traffic.Policy(), modules...)}), traffic.New(seed, 70).Session("")
		return func() { decide(b, e, session.Call()) }
	}
	family := func(b *testing.B, size int, nested bool) (*engine.Engine, traffic.Session) {
		e, g := newEngine(b, engine.Options{Policy: policyFolder(b, traffic.Policy())}), traffic.New(seed, 70)
		session := g.Session("team")
		for range size {
			child := g.Session("")
			created := child.Event(engine.SessionCreated)
			created.Parent = session.Event("").Session
			if decide(b, e, created); nested {
				session = child
			}
		}
		return e, session
	}

	for _, shape := range []struct {
		name  string
		size  int
		setUp func(b *testing.B, size int) func()
	}{
		{"tools", 500, func(b *testing.B, size int) func() {
			e, session := newEngine(b, engine.Options{Policy: policyFolder(b, traffic.Policy())}), traffic.New(seed, size).Session("reviewer")
			return func() { decide(b, e, newTools(session)) }
		}},
		{"roles", 200, func(b *testing.B, size int) func() {
			data := "config:\n  roles:\n"
			for i := range size {
				data += fmt.Sprintf("    role%d: {permission: {edit: deny, \"browser_%d*\": deny}}\n", i, i)
			}
			e, g := newEngine(b, engine.Options{Policy: policyFolder(b, data)}), traffic.New(seed, 70)
			request := func() { decide(b, e, g.Session(fmt.Sprint("role", g.IntN(size))).Request()) }
			for range 20 * size { // until each role's plan is worked out, on each host
				request()
			}
			return request
		}},
		{"rules-for-the-event", 200, func(b *testing.B, size int) func() { return withRules(b, size, "tool.call") }},
		{"rules-for-other-events", 200, func(b *testing.B, size int) func() { return withRules(b, size, "tool.result") }},
		{"children", 1000, func(b *testing.B, size int) func() {
			e, lead := family(b, size, false)
			return func() {
				compaction := newTools(lead)
				compaction.Type = engine.Compaction
				decide(b, e, compaction)
			}
		}},
		{"depth", 50, func(b *testing.B, size int) func() {
			e, deepest := family(b, size, true)
			return func() { decide(b, e, deepest.Call()) }
		}},
		{"brief-bytes", 1 << 20, func(b *testing.B, size int) func() {
			e, g := newEngine(b, engine.Options{Policy: policyFolder(b, traffic.Policy())}), traffic.New(seed, 70)
			brief := strings.ReplaceAll(g.Prose(size), "retry", "重试")
			return func() {
				call, _ := g.Session("team").Spawn(g.ID("task") + brief)
				decide(b, e, call)
			}
		}},
	} {
		b.Run(fmt.Sprintf("%d-%s", shape.size, shape.name), func(b *testing.B) {
			µs := race(shape.setUp(b, shape.size/10), shape.setUp(b, shape.size))
			report(b, map[string]float64{"µs": µs[1], "x-a-tenth": µs[1] / µs[0]})
		})
	}
}
