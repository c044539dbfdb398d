package engine

import (
	"context"
	"slices"

	"github.com/tmpolicy/tmpolicy/state"
)

// Clue is what a request shows of its session, from a host that names none.
type Clue struct {
	Host string
	// Root is the top of the session's tree, if the request shows it.
	Root string
	// Opening is Seam.Opening, and Brief the delegation.Digest of the first prompt.
	Opening, Brief string
	// Summarized says that a summary has replaced the history, and so the opening.
	Summarized bool
}

// Recognize returns the sessions that a request may be from: those with its opening, or else the
// running ones with its brief. It reads only the clue's tree, or else those that the journal lists under either.
func (e *Engine) Recognize(ctx context.Context, clue Clue) (found []string, err error) {
	roots, err := e.treesOf(ctx, clue)
	if err != nil {
		return nil, err
	}
	err = e.store.Update(ctx, func(tx *state.Tx) error {
		var sessions []*state.Session
		for _, id := range roots {
			if root := tx.Session(id); root != nil {
				sessions = append(append(sessions, root), tx.Descendants(root)...)
			}
		}
		found = clue.among(&tx.View, sessions)
		return nil
	})
	return found, err
}

func (e *Engine) treesOf(ctx context.Context, clue Clue) (roots []string, _ error) {
	if clue.Root != "" {
		return []string{clue.Root}, nil
	}
	for _, key := range []string{clue.Opening, clue.Brief} {
		if key == "" {
			continue
		}
		listed, err := e.store.Roots(ctx, state.Filter{Clue: key})
		if err != nil {
			return nil, err
		}
		roots = append(roots, listed...)
	}
	slices.Sort(roots)
	return slices.Compact(roots), nil
}

func (clue Clue) among(view *state.View, sessions []*state.Session) []string {
	var opened, briefed []string
	for _, session := range sessions {
		if session.Host != clue.Host || session.Unnamed() {
			continue
		}
		talk := state.Conversations.Get(view, session, "")
		if talk != nil && talk.Opening != "" && talk.Opening == clue.Opening {
			opened = append(opened, session.ID)
		}
		if slices.Contains(session.LiveBriefs(), clue.Brief) && (!clue.Summarized || talk == nil || talk.Compacting != "") {
			briefed = append(briefed, session.ID)
		}
	}
	if opened != nil {
		return opened
	}
	return briefed
}
