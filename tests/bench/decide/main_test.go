// Package decide_test measures decisions through the Go API, HTTP and the CLI, each beside its peer
// and its floor. Every benchmark paces itself, so run it with -benchtime 1x. SEED repeats a trace.
package decide_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/tests/programs"
)

var (
	scratch string
	seed    uint64
)

func TestMain(m *testing.M) {
	if address := os.Getenv("EMPTY_HANDLER"); address != "" {
		panic(http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			_, _ = io.WriteString(w, "{}")
		})))
	}
	seed, _ = strconv.ParseUint(os.Getenv("SEED"), 10, 64)
	seed = cmp.Or(seed, uint64(time.Now().Unix()))
	programs.Main(func(bin string) error {
		scratch = bin
		m.Run()
		return nil
	})
}

var build = sync.OnceValue(func() error {
	fmt.Println("SEED:", seed)
	return programs.Build(scratch, "./cmd/...")
})

func program(b *testing.B, name string) string {
	require.NoError(b, build())
	return filepath.Join(scratch, name)
}

func stockOPA(b *testing.B) string {
	path, err := exec.LookPath("opa")
	if err != nil {
		b.Skip("opa is not on PATH; `make bench` puts it there")
	}
	return path
}

// policyFolder writes a folder that stock OPA can load as well: the files given, and builtin/.
func policyFolder(b *testing.B, data string, modules ...string) string {
	dir := b.TempDir()
	require.NoError(b, exec.Command(program(b, "tmpolicy"), "init", dir).Run())
	own, _ := filepath.Glob(filepath.Join(dir, "*.rego"))
	for _, example := range own {
		require.NoError(b, os.Remove(example))
	}
	require.NoError(b, os.WriteFile(filepath.Join(dir, "data.yaml"), []byte(data), 0o600))
	for i, module := range modules {
		require.NoError(b, os.WriteFile(filepath.Join(dir, fmt.Sprintf("rule_%d.rego", i)), []byte(module), 0o600))
	}
	return dir
}

func newEngine(b *testing.B, options engine.Options) *engine.Engine {
	e, err := engine.New(options)
	require.NoError(b, err)
	b.Cleanup(func() { _ = e.Close() })
	if status := e.Reload(""); status.Error != "" {
		b.Fatal(status.Error)
	}
	return e
}

func decide(b *testing.B, e *engine.Engine, events ...engine.Event) {
	for _, event := range events {
		if decision, err := e.Decide(b.Context(), event); err != nil || decision.Errors != nil {
			b.Fatal(err, decision.Errors)
		}
	}
}

// race runs the rivals in turns, so that they meet the same noise, and returns each one's median in µs a call.
func race(rivals ...func()) []float64 {
	const rounds, turn = 9, 60 * time.Millisecond
	samples := make([][]float64, len(rivals))
	for range rounds {
		for i, rival := range rivals {
			calls, start := 0, time.Now()
			for ; time.Since(start) < turn; calls++ {
				rival()
			}
			samples[i] = append(samples[i], float64(time.Since(start).Nanoseconds())/1e3/float64(calls))
		}
	}
	medians := make([]float64, len(rivals))
	for i := range samples {
		medians[i] = median(samples[i])
	}
	return medians
}

func median(samples []float64) float64 {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

func report(b *testing.B, figures map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, value := range figures {
		b.ReportMetric(value, unit)
	}
}
