package claudehooks

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/state"
)

// Origin is where a child came from. No hook says, but the host's own files do. Either part may be unknown.
type Origin struct {
	Parent, Call string
}

// Traced runs a child's hook after asking find about it, if more than one spawn might have made it.
func Traced(find func(*Turn, *engine.Session) Origin, handle Action) Action {
	return func(ctx context.Context, t *Turn) ([]byte, error) {
		if t.AgentID == "" {
			return handle(ctx, t)
		}
		known, err := t.Call.Engine.Session(ctx, t.AgentID)
		if err != nil {
			return nil, err
		}
		if known != nil && known.Candidates != nil {
			// A file may only choose among the candidates, since an agent could have written it.
			origin := find(t, known)
			if slices.ContainsFunc(known.Candidates, func(c state.Candidate) bool { return c.Parent == origin.Parent }) {
				t.Session.Identity.Parent = origin.Parent
				if err := t.Session.Send(ctx, engine.Event{Type: engine.SessionCreated, Call: origin.Call}); err != nil {
					return nil, err
				}
			}
		}
		return handle(ctx, t)
	}
}

const headBytes = 64 << 10

// ReadHead returns the first JSON value in one of the host's files, as far as it can be read.
func ReadHead(path string) gjson.Result {
	if info, err := os.Stat(path); err != nil || !filepath.IsAbs(path) || !info.Mode().IsRegular() {
		return gjson.Result{}
	}
	file, err := os.Open(path)
	if err != nil {
		return gjson.Result{}
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(file, headBytes))
	return gjson.ParseBytes(head)
}
