package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkHook times whole processes, from spawn to exit, taking turns so that noise hits all alike.
// The targets for its medians are hook/empty at most 1.5, and hook/opa at most 0.2.
// The unknown hook reaches the daemon and no rule, so it shows the client's own share.
func BenchmarkHook(b *testing.B) {
	// Where there is a C compiler, `go install` links anything that uses net against libc. Releases do not.
	for _, build := range []struct{ name, cgo string }{{"go-install", "1"}, {"release", "0"}} {
		b.Run(build.name, func(b *testing.B) {
			b.Setenv("CGO_ENABLED", build.cgo)
			timeHook(b)
		})
	}
}

func timeHook(b *testing.B) {
	opa, err := exec.LookPath("opa")
	if err != nil {
		b.Skip("opa is not on PATH")
	}
	bin, workspace := buildPrograms(b, "./cmd/...", "./tests/bench/testdata/empty"), b.TempDir()
	env := append(os.Environ(), "TMPOLICY_HOME="+b.TempDir(), "TMPOLICY_POLICY=")
	run := func(program, stdin, want string, args ...string) time.Duration {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env, cmd.Stdin = workspace, env, strings.NewReader(stdin)
		start := time.Now()
		output, err := cmd.Output()
		took := time.Since(start)
		if err != nil || !strings.Contains(string(output), want) {
			b.Fatalf("%s printed %s (%v), want %s", program, output, err, want)
		}
		return took
	}
	tmpolicy, hook := filepath.Join(bin, "tmpolicy"), filepath.Join(bin, "tmpolicy-hook")
	run(tmpolicy, "", "", "init", "--preset", "team")
	defer run(tmpolicy, "", "", "stop")

	// Fresh arguments keep the verdict cache out of it.
	const payload = `{"session_id":"s","agent_type":"team","tool_use_id":"c%d","tool_name":"Bash","tool_input":{"command":"go test ./pkg%[1]d"}}`
	const input = `{"type":"tool.call","session":"s","agent":"team","call":"c%d","tool":"Bash","args":{"command":"go test ./pkg%[1]d"},"commands":["go test ./pkg%[1]d"]}`
	run(hook, fmt.Sprintf(payload, -1), "{}", "claude-code", "PreToolUse")

	contenders := []struct {
		name string
		run  func(i int) time.Duration
	}{
		{"empty", func(i int) time.Duration { return run(filepath.Join(bin, "empty"), fmt.Sprintf(payload, i), "") }},
		{"hook", func(i int) time.Duration {
			return run(hook, fmt.Sprintf(payload, i), "{}", "claude-code", "PreToolUse")
		}},
		{"unknown", func(i int) time.Duration { return run(hook, fmt.Sprintf(payload, i), "{}", "claude-code", "Unknown") }},
		{"opa", func(i int) time.Duration {
			return run(opa, fmt.Sprintf(input, i), `"value"`, "eval", "--stdin-input", "--data", ".tmpolicy", "data.tmpolicy.decision")
		}},
	}
	times := map[string][]time.Duration{}
	for i := 0; b.Loop(); i++ {
		// Whatever runs after opa finds the caches cold, so it runs seldom, and the others take that place in turn.
		turns := []int{i % 3, (i + 1) % 3, (i + 2) % 3}
		if i%20 == 0 {
			turns = append(turns, 3)
		}
		for _, turn := range turns {
			c := contenders[turn]
			times[c.name] = append(times[c.name], c.run(i))
		}
	}
	median := func(name string) float64 {
		slices.Sort(times[name])
		return float64(times[name][len(times[name])/2])
	}
	b.ReportMetric(median("hook"), "ns/op")
	b.ReportMetric(median("hook")/median("empty"), "hook/empty")
	b.ReportMetric(median("unknown")/median("empty"), "unknown/empty")
	b.ReportMetric(median("hook")/median("opa"), "hook/opa")
}
