package claudecode

import (
	"context"

	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
)

// beforeCompaction answers in plain text, which the host adds to the summarizer's instructions.
func beforeCompaction(ctx context.Context, t *Turn) ([]byte, error) {
	if handles, err := t.Session.HandlesCompaction(ctx); !handles {
		return nil, err
	}
	event := t.Session.Event(engine.Event{Type: engine.Compaction})
	decision, err := t.Call.Engine.Decide(ctx, event)
	if err != nil {
		return nil, err
	}
	// After an automatic compaction the model goes straight on, and the last hook that can reach
	// it comes before the summary is shown to us. So it gets all the lines, lost or not.
	if t.Trigger == "auto" {
		if err := t.Session.Restate(ctx); err != nil {
			return nil, err
		}
	}
	if len(decision.Keep) == 0 {
		return nil, nil
	}
	known, err := t.Call.Engine.Session(ctx, event.Session)
	if known == nil {
		return nil, err
	}
	t.Call.Engine.Count(engine.Applied{Session: known.ID, Agent: known.Agent, Host: event.Host, Keep: decision.Keep})
	return []byte(hook.KeepText(decision.Keep)), nil
}

func afterCompaction(ctx context.Context, t *Turn) ([]byte, error) {
	if handles, err := t.Session.HandlesCompaction(ctx); !handles || t.Trigger == "auto" {
		return nil, err
	}
	return nil, t.Session.Send(ctx, engine.Event{Type: engine.Compacted, Text: string(t.Summary)})
}
