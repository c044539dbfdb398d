package claudecode

import (
	"context"

	"github.com/tmpolicy/tmpolicy/adapters/claudehooks"
	"github.com/tmpolicy/tmpolicy/engine"
)

// beforeCompaction answers in plain text, which the host adds to the summarizer's instructions.
func beforeCompaction(ctx context.Context, t *claudehooks.Turn) ([]byte, error) {
	if handles, err := t.Session.HandlesCompaction(ctx); !handles {
		return nil, err
	}
	reply, err := t.Session.Compact(ctx)
	// After an automatic compaction the model goes straight on, and the last hook that can reach
	// it comes before the summary is shown to us. So it gets all the lines, lost or not.
	if t.Trigger == "auto" && err == nil {
		err = t.Session.Restate(ctx)
	}
	return t.Call.Say(reply, err)
}

func afterCompaction(ctx context.Context, t *claudehooks.Turn) ([]byte, error) {
	if handles, err := t.Session.HandlesCompaction(ctx); !handles || t.Trigger == "auto" {
		return nil, err
	}
	return nil, t.Session.Send(ctx, engine.Event{Type: engine.Compacted, Text: string(t.Summary)})
}
