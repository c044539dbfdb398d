// Package codex translates Codex's hooks, which follow Claude Code's protocol.
package codex

import (
	"cmp"
	"context"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/claudehooks"
	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
)

var hooks = func() claudehooks.Hooks {
	hooks := claudehooks.Shared()
	hooks["PreToolUse"] = claudehooks.Traced(origin, gate)
	hooks["SubagentStop"] = claudehooks.Traced(origin, hooks["SubagentStop"])
	hooks["PostToolUse"] = result
	hooks["PostCompact"] = afterCompaction
	return hooks.Counting(ownTranscript, replyIn)
}()

// gate never asks, since Codex would let the call run.
func gate(ctx context.Context, t *claudehooks.Turn) ([]byte, error) {
	if err := endSilentChildren(ctx, t); err != nil {
		return nil, err
	}
	return claudehooks.GateWithoutAsking(ctx, t)
}

// result can replace a result only by blocking it, which ends a script that made the call. The proxy redacts without that.
func result(ctx context.Context, t *claudehooks.Turn) ([]byte, error) {
	reply, err := claudehooks.Result(ctx, t)
	if reply.Result != "" && !t.Call.Proxied {
		reply.Block = "the call has run, and this is its output without the secrets:\n" + reply.Result
	}
	reply.Result = ""
	return t.Call.Say(reply, err)
}

// ownTranscript allows for a child's stop, which names its parent's first.
func ownTranscript(t *claudehooks.Turn) string {
	return string(cmp.Or(t.ChildTranscript, t.Transcript))
}

// replyIn passes over the rows that a forked child has copied from its parent.
func replyIn(t *claudehooks.Turn, row gjson.Result) *hook.Reply {
	record := row.Get("payload")
	if row.Get("type").Str != "token_usage_record" || record.Get("thread_id").Str != t.Session.Identity.Session {
		return nil
	}
	return &hook.Reply{Model: record.Get("model").Str, Tokens: wire.TokensOf(record.Get("usage"))}
}

// afterCompaction restates the lines: no hook reaches the summarizer, or shows its summary.
func afterCompaction(ctx context.Context, t *claudehooks.Turn) ([]byte, error) {
	if handles, err := t.Session.HandlesCompaction(ctx); !handles {
		return nil, err
	}
	return nil, t.Session.Restate(ctx)
}
