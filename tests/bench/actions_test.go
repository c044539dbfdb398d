package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/policies"
)

// BenchmarkCalls times new tool calls through the Go API. A shape's time should grow no faster than its size.
func BenchmarkCalls(b *testing.B) {
	safe, err := policies.Preset("safe")
	require.NoError(b, err)
	shell := func(line string) func(int) (string, string) {
		return func(i int) (string, string) { return "Bash", strings.ReplaceAll(line, "N", fmt.Sprint(i)) }
	}
	run := func(name, config string, call func(int) (tool, command string)) {
		b.Run(name, func(b *testing.B) {
			policy, project := b.TempDir(), b.TempDir()
			require.NoError(b, os.WriteFile(filepath.Join(policy, "data.yaml"), []byte(config), 0o600))
			e, err := engine.New(engine.Options{Policy: policy})
			require.NoError(b, err)
			require.Empty(b, e.Reload("").Error)
			for i := 0; b.Loop(); i++ {
				tool, command := call(i)
				args, _ := json.Marshal(map[string]string{"command": command})
				decision, err := e.Decide(b.Context(), engine.Event{
					Type: engine.ToolCall, Session: "s", Workspace: project, Call: fmt.Sprint(i), Tool: tool, Args: args,
				})
				if err != nil || decision.Gate != nil {
					b.Fatal(decision.Gate, err)
				}
			}
		})
	}
	run("safe/test", string(safe), shell("go test ./pkgN/..."))
	run("safe/line", string(safe), shell("cd pkgN && grep -n TODO a.go b.go | head -5 > /tmp/N.txt && git status"))
	for _, lines := range []int{2200, 22000} {
		run(fmt.Sprint("heredoc/", lines), string(safe), shell("cat > dN.json <<'EOF'\n"+strings.Repeat("{\"a\":1},\n", lines)+"EOF"))
	}
	for _, size := range [][2]int{{50, 300}, {500, 30}, {500, 300}, {5000, 300}} {
		var patch, config strings.Builder
		for i := range size[0] {
			fmt.Fprintf(&patch, "*** Update File: srcN/pkg%d/file%d.go\n@@\n-a\n+b\n", i%20, i)
		}
		for i := range size[1] {
			fmt.Fprintf(&config, `"secret%d/**": deny, `, i)
		}
		run(fmt.Sprintf("patch/%dfiles/%dpatterns", size[0], size[1]), `config: {roles: {"*": {permission: {edit: {`+config.String()+`}}}}}`,
			func(i int) (string, string) {
				return "apply_patch", "*** Begin Patch\n" + strings.ReplaceAll(patch.String(), "N", fmt.Sprint(i)) + "*** End Patch"
			})
	}
}
