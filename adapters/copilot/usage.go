package copilot

import (
	"context"
	"path/filepath"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
)

// countReplies reads the one file that Copilot keeps for a lead and all its children. It is written about a request late.
func countReplies(ctx context.Context, t *turn) error {
	known, err := t.call.Engine.Session(ctx, t.session.Identity.Session)
	if known == nil || !filepath.IsLocal(known.Root) {
		return err
	}
	return t.call.Session(known.Root).CountReplies(ctx, filepath.Join(t.StateDir, known.Root, "events.jsonl"), replyIn)
}

// lateRows is how long Copilot gets to write its last rows, which it does after the last hook.
const lateRows = 2 * time.Second

func end(ctx context.Context, t *turn) ([]byte, error) {
	if t.StateDir != "" {
		time.AfterFunc(lateRows, func() { _ = countReplies(context.Background(), t) }) // if the daemon is closing, a resume counts them
	}
	return report(engine.SessionEnded)(ctx, t)
}

func replyIn(row gjson.Result) *hook.Reply {
	if row.Get("type").Str != "session.usage_record" {
		return nil
	}
	usage := row.Get("data.usage")
	read, written := usage.Get("cacheReadTokens").Int(), usage.Get("cacheWriteTokens").Int()
	return &hook.Reply{Session: row.Get("agentId").Str, Model: usage.Get("model").Str, Tokens: engine.Tokens{
		Input: max(0, usage.Get("inputTokens").Int()-read-written), Output: usage.Get("outputTokens").Int(), CacheRead: read, CacheWrite: written,
	}}
}
