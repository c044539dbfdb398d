package reports_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/adapters"
	"github.com/tmpolicy/tmpolicy/adapters/hook"
)

func TestEachReplyInATranscriptCountsOnce(t *testing.T) {
	h, path := newHooked(t, "claude-code", "{}"), filepath.Join(t.TempDir(), "root.jsonl")
	file, err := os.Create(path)
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	write := func(text string) {
		_, err := file.WriteString(text)
		require.NoError(t, err)
	}
	row := func(id string, output int) string {
		return fmt.Sprintf(`{"type":"assistant","message":{"id":%q,"model":"m","usage":{"input_tokens":100,"output_tokens":%d}}}`+"\n", id, output)
	}
	want := func(input, output int) {
		t.Helper()
		var hooks sync.WaitGroup
		for range 4 {
			hooks.Go(func() { h.fire("PreToolUse", fields{"transcript_path": path, "tool_name": "Read"}) })
		}
		hooks.Wait()
		report := h.engine.Report()
		assert.Equal(t, []int{input, output}, []int{report.Total("input_tokens"), report.Total("output_tokens")})
	}

	write(row("a", 1) + `{"type":"user","toolUseResult":{"usage":{"input_tokens":5}}}` + "\nnot JSON, \"usage\"\n" + row("a", 5))
	want(100, 5)
	write(row("a", 8) + row("b", 2)[:40])
	want(100, 8)
	write(row("b", 2)[40:])
	want(200, 10)

	// What is written under the proxy has been counted there.
	payload := fmt.Appendf(nil, `{"session_id":"root","transcript_path":%q}`, path)
	_, err = adapters.Handle(t.Context(), h.host, hook.Call{Engine: h.engine, Name: "SessionStart", Payload: payload, Proxied: true})
	require.NoError(t, err)
	write(row("c", 1))
	want(200, 10)
	write(row("d", 1))
	want(300, 11)
}
