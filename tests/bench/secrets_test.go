package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/adapters"
	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
)

// BenchmarkResults redacts new results of Go source, each with one token. The speed should not fall with the size.
func BenchmarkResults(b *testing.B) {
	source, err := os.ReadFile("../../adapters/wire/scan.go")
	require.NoError(b, err)
	policy := b.TempDir()
	require.NoError(b, os.WriteFile(filepath.Join(policy, "data.yaml"), []byte("config: {rules: {secrets: {enabled: true}}}"), 0o600))
	e, err := engine.New(engine.Options{Policy: policy})
	require.NoError(b, err)
	require.Empty(b, e.Reload("").Error)
	for _, kilobytes := range []int{10, 1000, 10_000} {
		text := strings.Repeat(string(source), 1+kilobytes*1000/len(source))[:kilobytes*1000] + " ghp_" + strings.Repeat("a1", 18)
		b.Run(fmt.Sprint(kilobytes, "KB"), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				decision, err := e.Decide(b.Context(), engine.Event{Type: engine.ToolResult, Session: "s", Text: text})
				if err != nil || len(decision.Redact) != 1 {
					b.Fatal(decision.Redact, err)
				}
			}
		})
	}
}

// BenchmarkTranscript times a hook that finds one new reply, after so many earlier ones.
func BenchmarkTranscript(b *testing.B) {
	const row = `{"type":"assistant","message":{"id":"r%d","model":"m","content":"%2000s","usage":{"input_tokens":1}}}` + "\n"
	for _, earlier := range []int{100, 20_000} {
		b.Run(fmt.Sprint(earlier, "replies"), func(b *testing.B) {
			e, err := engine.New(engine.Options{})
			require.NoError(b, err)
			file, err := os.Create(filepath.Join(b.TempDir(), "s.jsonl"))
			require.NoError(b, err)
			defer func() { require.NoError(b, file.Close()) }()
			replies, payload := 0, fmt.Appendf(nil, `{"session_id":"s","tool_name":"Read","transcript_path":%q}`, file.Name())
			step := func() {
				replies++
				_, _ = fmt.Fprintf(file, row, replies, "") // the count below notices a failure
				_, err := adapters.Handle(b.Context(), "claude-code", hook.Call{Engine: e, Name: "PreToolUse", Payload: payload})
				require.NoError(b, err)
			}
			for range earlier {
				step()
			}
			for b.Loop() {
				step()
			}
			require.Equal(b, replies, e.Report().Total("input_tokens"))
		})
	}
}
