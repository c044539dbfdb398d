package copilot

import (
	"context"
	"slices"

	"github.com/tmpolicy/tmpolicy/state"
)

// clue is what a request shows of its session.
type clue struct {
	// Root is the top of the session's tree, if the request shows it.
	Root string
	// Opening is the conversation's first anchor, and Brief the delegation.Digest of the first prompt.
	Opening, Brief string
	// Summarized says that a summary has replaced the history, and so the opening.
	Summarized bool
}

// sessions returns the sessions that a request may be from: those with its opening, or else the
// running ones with its brief. It reads only the clue's tree, or else those that the journal lists under either.
func (c clue) sessions(ctx context.Context, graph *state.Store) (found []string, err error) {
	roots, err := c.trees(ctx, graph)
	if err != nil {
		return nil, err
	}
	err = graph.Read(ctx, func(view *state.View) {
		var sessions []*state.Session
		for _, id := range roots {
			if root := view.Session(id); root != nil {
				sessions = append(append(sessions, root), view.Descendants(root)...)
			}
		}
		found = c.among(view, sessions)
	})
	return found, err
}

func (c clue) trees(ctx context.Context, graph *state.Store) (roots []string, _ error) {
	if c.Root != "" {
		return []string{c.Root}, nil
	}
	for _, key := range []string{c.Opening, c.Brief} {
		if key == "" {
			continue
		}
		listed, err := graph.Roots(ctx, state.Filter{Clue: key})
		if err != nil {
			return nil, err
		}
		roots = append(roots, listed...)
	}
	slices.Sort(roots)
	return slices.Compact(roots), nil
}

func (c clue) among(view *state.View, sessions []*state.Session) []string {
	var opened, briefed []string
	for _, session := range sessions {
		if session.Host != name || session.Unnamed() {
			continue
		}
		talk := state.Conversations.Get(view, session, "")
		if talk != nil && talk.Opening != "" && talk.Opening == c.Opening {
			opened = append(opened, session.ID)
		}
		if slices.Contains(session.LiveBriefs(), c.Brief) && (!c.Summarized || talk == nil || talk.Compacting != "") {
			briefed = append(briefed, session.ID)
		}
	}
	if opened != nil {
		return opened
	}
	return briefed
}
