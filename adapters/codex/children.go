package codex

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/claudehooks"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/state"
)

// endSilentChildren frees the slots of children whose end fires no hook, before a call that may need one.
func endSilentChildren(ctx context.Context, t *claudehooks.Turn) error {
	children, err := t.Session.RunningChildren(ctx)
	for _, child := range children {
		switch {
		case err != nil:
		// A call that fails fires no hook. A spawn or a follow-up runs alone, so one that is unanswered at the next call failed.
		case child.Unanswered != "" && child.Unanswered != t.ToolUseID:
			err = t.Session.Send(ctx, engine.Event{Type: engine.ToolResult, Call: child.Unanswered, Error: true})
		case endsInError(transcriptOf(t, child.ID, child.Created)):
			err = t.Call.End(ctx, child.ID, state.Failed)
		}
	}
	return err
}

// origin reads the first entry of a child's transcript.
func origin(t *claudehooks.Turn, child *engine.Session) claudehooks.Origin {
	return claudehooks.Origin{Parent: claudehooks.ReadHead(transcriptOf(t, child.ID, child.Created)).Get("payload.source.subagent.thread_spawn.parent_thread_id").Str}
}

// transcriptOf finds a child's transcript from the one that a hook names: sessions/YYYY/MM/DD/rollout-TIME-ID.jsonl.
func transcriptOf(t *claudehooks.Turn, id string, created time.Time) string {
	other := string(t.Transcript)
	if !filepath.IsAbs(other) {
		return ""
	}
	for _, days := range []int{0, -1, 1} { // the date is in the host's time zone
		dir := filepath.Join(other, "../../../..", created.AddDate(0, 0, days).Format("2006/01/02"))
		files, _ := os.ReadDir(dir) // no folder, no transcript
		for _, file := range files {
			if file.Type().IsRegular() && strings.HasSuffix(file.Name(), "-"+id+".jsonl") {
				return filepath.Join(dir, file.Name())
			}
		}
	}
	return ""
}

const tailBytes = 16 << 10

// endsInError reports whether a transcript's last entry is the end of a turn that failed.
func endsInError(transcript string) bool {
	file, err := os.Open(transcript)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	_, _ = file.Seek(-tailBytes, io.SeekEnd) // a shorter file is read from its start
	tail, _ := io.ReadAll(file)
	tail = bytes.TrimSpace(tail)
	last := gjson.GetBytes(tail[bytes.LastIndexByte(tail, '\n')+1:], "payload")
	return last.Get("type").Str == "task_complete" && last.Get("error").IsObject()
}
