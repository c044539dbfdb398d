// Package codex translates Codex's hooks, which follow Claude Code's protocol.
package codex

import (
	"context"

	"github.com/tmpolicy/tmpolicy/adapters/claudehooks"
)

var hooks = func() claudehooks.Hooks {
	hooks := claudehooks.Shared()
	hooks["PreToolUse"] = claudehooks.Traced(origin, gate)
	hooks["SubagentStop"] = claudehooks.Traced(origin, hooks["SubagentStop"])
	hooks["PostCompact"] = afterCompaction
	return hooks
}()

// gate never asks, since Codex would let the call run.
func gate(ctx context.Context, t *claudehooks.Turn) ([]byte, error) {
	if err := endSilentChildren(ctx, t); err != nil {
		return nil, err
	}
	return claudehooks.GateWithoutAsking(ctx, t)
}

// afterCompaction restates the lines: no hook reaches the summarizer, or shows its summary.
func afterCompaction(ctx context.Context, t *claudehooks.Turn) ([]byte, error) {
	if handles, err := t.Session.HandlesCompaction(ctx); !handles {
		return nil, err
	}
	return nil, t.Session.Restate(ctx)
}
