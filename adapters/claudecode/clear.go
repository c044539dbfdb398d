package claudecode

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/tmpolicy/tmpolicy/adapters/claudehooks"
	"github.com/tmpolicy/tmpolicy/engine"
)

// With /clear or /resume the host ends one session and starts another, and background children run on under the
// second. Neither hook names the other's session, so the two are matched by their folders and by their time.

// handoverTime is the longest that the start may come after the end.
const handoverTime = 15 * time.Second

type handover struct {
	from string
	at   time.Time
}

type folders struct{ workspace, transcripts string }

var handovers, _ = lru.New[folders, handover](64) // the size is positive

func foldersOf(t *claudehooks.Turn) folders {
	return folders{t.Cwd, filepath.Dir(filepath.Dir(string(t.Transcript)))}
}

// sessionEnd puts the end off until the next start, if there are children to hand over. It would cancel them.
func sessionEnd(ctx context.Context, t *claudehooks.Turn) ([]byte, error) {
	if t.Reason == "clear" || t.Reason == "resume" {
		if err := t.Session.Send(ctx, engine.Event{Type: engine.SessionIdle}); err != nil {
			return nil, err
		}
		if children, err := t.Session.RunningChildren(ctx); children != nil || err != nil {
			handovers.Add(foldersOf(t), handover{t.SessionID, time.Now()})
			return nil, err
		}
	}
	return nil, t.Session.Send(ctx, engine.Event{Type: engine.SessionEnded})
}

// takingOver follows a session's start by moving to it the running children of the session that it replaces.
func takingOver(start claudehooks.Action) claudehooks.Action {
	return func(ctx context.Context, t *claudehooks.Turn) ([]byte, error) {
		old, isWaiting := handovers.Peek(foldersOf(t))
		if !isWaiting || !slices.Contains([]string{"clear", "resume"}, string(t.Source)) || !handovers.Remove(foldersOf(t)) || time.Since(old.at) > handoverTime {
			return start(ctx, t)
		}
		if old.from == t.SessionID {
			t.Source = "clear" // a resume would take the children for those of a process that has gone
			return start(ctx, t)
		}
		reply, err := start(ctx, t)
		if err != nil {
			return nil, err
		}
		before := t.Call.Session(old.from)
		children, err := before.RunningChildren(ctx)
		for _, child := range children {
			err = cmp.Or(err, adopt(ctx, t, child.ID))
		}
		if err != nil {
			return nil, err
		}
		return reply, before.Send(ctx, engine.Event{Type: engine.SessionEnded})
	}
}

// rejoining moves a child whose hook names another session than the graph has for it. That makes
// up for a handover that was missed, as when its two hooks reached different daemons.
func rejoining(handle claudehooks.Action) claudehooks.Action {
	return func(ctx context.Context, t *claudehooks.Turn) ([]byte, error) {
		if t.AgentID == "" {
			return handle(ctx, t)
		}
		known, err := t.Call.Engine.Session(ctx, t.AgentID)
		if known != nil && known.Depth == 1 && known.Root != t.SessionID {
			err = adopt(ctx, t, known.ID)
		}
		if err != nil {
			return nil, err
		}
		return handle(ctx, t)
	}
}

func adopt(ctx context.Context, t *claudehooks.Turn, id string) error {
	child := t.Call.Session(id)
	child.Identity.Parent = t.SessionID
	return child.Send(ctx, engine.Event{Type: engine.SessionCreated})
}
