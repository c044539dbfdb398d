package bench_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/audit/inspect"
	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
	"github.com/tmpolicy/tmpolicy/internal/service/daemon"
	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/tests/bench/traffic"
)

func succeed(b *testing.B, err error) {
	if b.Helper(); err != nil {
		b.Fatal(err)
	}
}

func trafficPolicy(b *testing.B) string {
	dir := b.TempDir()
	succeed(b, os.WriteFile(filepath.Join(dir, "data.yaml"), []byte(traffic.Policy()), 0o600))
	return dir
}

// BenchmarkLogReading runs report and diff on 100,000 decisions and on a million. For linear time
// and flat memory, time/10x and heap/10x are both near 1.
func BenchmarkLogReading(b *testing.B) {
	const decisions = 100_000
	small := logOfTraffic(b, decisions)
	large := tenTimes(b, small)
	stricter := strings.Replace(traffic.Policy(), "    reviewer:\n      permission:\n", "    reviewer:\n      permission:\n        \"*\": deny\n", 1)
	for _, command := range []struct {
		name string
		run  func(*decisionlog.Reader) (decisions int, err error)
	}{
		{"report", func(log *decisionlog.Reader) (int, error) {
			report, err := inspect.Count(log)
			return report.Totals[counters.Decisions], err
		}},
		{"diff", func(log *decisionlog.Reader) (int, error) {
			candidate, err := rules.Compile(policyfile.Source{Files: map[string]string{"data.yaml": stricter}})
			succeed(b, err)
			diff, err := inspect.Compare(b.Context(), log, candidate, inspect.Scope{Layer: effects.ProjectLayer})
			return diff.Decisions * min(1, diff.Changed), err
		}},
	} {
		b.Run(command.name, func(b *testing.B) {
			// It returns seconds, and the most MiB of live heap.
			measure := func(dir decisionlog.Dir, want int) (took, peak float64) {
				runtime.GC()
				heap, start := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, time.Now()
				sampled := start
				got, err := command.run(&decisionlog.Reader{Dir: dir, Progress: func(float64) {
					if time.Since(sampled) > 10*time.Millisecond {
						metrics.Read(heap)
						sampled, peak = time.Now(), max(peak, float64(heap[0].Value.Uint64())/(1<<20))
					}
				}})
				if err != nil || got != want {
					b.Fatalf("got %d decisions (%v), want %d", got, err, want)
				}
				return time.Since(start).Seconds(), peak
			}
			for b.Loop() {
				smallTime, smallHeap := measure(small, decisions)
				largeTime, largeHeap := measure(large, 10*decisions)
				b.ReportMetric(smallTime, "s/100k")
				b.ReportMetric(largeHeap, "MiB/1M")
				b.ReportMetric(largeTime/smallTime/10, "time/10x")
				b.ReportMetric(largeHeap/smallHeap, "heap/10x")
			}
		})
	}
}

func logOfTraffic(b *testing.B, decisions int) decisionlog.Dir {
	dir, generator := decisionlog.Dir(b.TempDir()), traffic.New(1, 70)
	log := decisionlog.Open(dir, decisionlog.Limits{Bytes: 1 << 40, Age: time.Hour}, slog.Default())
	defer log.Close()
	e, err := engine.New(engine.Options{Policy: trafficPolicy(b), OnDecision: log.Decided})
	succeed(b, err)
	for decisions > 0 {
		events := generator.Tree()
		for _, event := range events[:min(decisions, len(events))] {
			_, err := e.Decide(b.Context(), event)
			succeed(b, err)
		}
		decisions -= len(events)
	}
	return dir
}

// tenTimes copies a log under other sessions and digests, so that no copy repeats another.
func tenTimes(b *testing.B, dir decisionlog.Dir) decisionlog.Dir {
	large := b.TempDir()
	succeed(b, os.CopyFS(filepath.Join(large, "policies"), os.DirFS(filepath.Join(string(dir), "policies"))))
	segments, err := filepath.Glob(filepath.Join(string(dir), "*.jsonl"))
	succeed(b, err)
	for i, segment := range segments {
		text, err := os.ReadFile(segment)
		succeed(b, err)
		for n := range 10 {
			renamed := bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("ses_"), fmt.Appendf(nil, "se%d_", n)), []byte(`"ref":"`), fmt.Appendf(nil, `"ref":"%d`, n))
			succeed(b, os.WriteFile(filepath.Join(large, fmt.Sprintf("%d.jsonl", 1+n*len(segments)+i)), renamed, 0o600))
		}
	}
	return decisionlog.Dir(large)
}

// BenchmarkLogWriting gives the same events, in turns, to a daemon that logs and to one that does not.
// The target for on/off, the median ratio of their throughputs, is at least 0.85.
// cpu-off/on is what that comes to when the daemon has all its cores to itself, and keeps them busy.
func BenchmarkLogWriting(b *testing.B) {
	const clients = 4
	program, generator := filepath.Join(buildPrograms(b, "./cmd/tmpolicy"), "tmpolicy"), traffic.New(2, 70)
	var requests []engine.Event
	for range 50 {
		requests = append(requests, generator.Session("").Request())
	}
	for _, load := range []struct {
		name   string
		events func() []engine.Event
	}{
		{"repeated", func() []engine.Event { return slices.Repeat(requests, 10) }},
		{"traffic", func() []engine.Event { return slices.Concat(generator.Tree(), generator.Tree()) }},
	} {
		b.Run(load.name, func(b *testing.B) {
			on, stopOn := startLogging(b, program, "256")
			off, stopOff := startLogging(b, program, "0")
			sockets := [2]string{on, off}
			var ratios []float64
			for turn := 0; b.Loop(); turn++ {
				var scripts [clients][][]byte
				for i := range scripts {
					for _, event := range load.events() {
						body, err := json.Marshal(event)
						succeed(b, err)
						scripts[i] = append(scripts[i], postOf("/v1/events", body))
					}
				}
				var took [2]time.Duration
				for _, side := range []int{turn % 2, 1 - turn%2} {
					start := time.Now()
					var group sync.WaitGroup
					for _, script := range scripts {
						group.Go(func() { converse(b, sockets[side], script...) })
					}
					group.Wait()
					converse(b, sockets[side], postOf(daemon.FlushPath, nil)) // so that the writer's work is all counted
					took[side] = time.Since(start)
				}
				ratios = append(ratios, float64(took[1])/float64(took[0]))
			}
			slices.Sort(ratios)
			b.ReportMetric(ratios[len(ratios)/2], "on/off")
			b.ReportMetric(float64(stopOff())/float64(stopOn()), "cpu-off/on")
		})
	}
}

func startLogging(b *testing.B, program, size string) (socket string, stop func() (cpu time.Duration)) {
	dir := home.Home(b.TempDir())
	serve := exec.Command(program, "serve", "--policy", trafficPolicy(b), "--log-size", size)
	serve.Env = append(os.Environ(), "TMPOLICY_HOME="+string(dir))
	output, err := serve.StderrPipe()
	succeed(b, err)
	succeed(b, serve.Start())
	stop = sync.OnceValue(func() time.Duration {
		_ = serve.Process.Kill()
		_ = serve.Wait()
		return serve.ProcessState.UserTime() + serve.ProcessState.SystemTime()
	})
	b.Cleanup(func() { stop() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), "listening") {
			break
		}
	}
	socket, err = dir.Socket()
	succeed(b, err)
	return socket, stop
}

func postOf(path string, body []byte) []byte {
	return fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: daemon\r\nContent-Length: %d\r\n\r\n%s", path, len(body), body)
}

// converse writes ready-made requests, so that the client's cost hides little of the daemon's.
func converse(b *testing.B, socket string, requests ...[]byte) {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		b.Error(err)
		return
	}
	defer conn.Close()
	answers := bufio.NewReader(conn)
	for _, request := range requests {
		_, _ = conn.Write(request) // reading fails too
		answer, err := http.ReadResponse(answers, nil)
		if err != nil || answer.StatusCode != http.StatusOK {
			b.Errorf("got %v, %v", answer, err)
			return
		}
		_, _ = io.Copy(io.Discard, answer.Body)
		_ = answer.Body.Close()
	}
}
