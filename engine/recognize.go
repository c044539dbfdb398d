package engine

import (
	"context"

	"github.com/tmpolicy/tmpolicy/state"
)

// Clue is what a request shows of its session, from a host that names none.
type Clue struct {
	Host string
	// Opening is Seam.Opening, and Brief the delegation.Digest of the first prompt.
	Opening, Brief string
	// Summarized says that a summary has replaced the history, and so the opening.
	Summarized bool
}

// Recognize returns the sessions that a request may be from: those with its opening, or else the
// running ones with its brief. It looks through the whole graph, so callers keep the answer.
func (e *Engine) Recognize(ctx context.Context, clue Clue) ([]string, error) {
	sessions, view, err := e.store.Sessions(ctx)
	if err != nil {
		return nil, err
	}
	var opened, briefed []string
	for _, session := range sessions {
		if session.Host != clue.Host || session.Unnamed() {
			continue
		}
		talk := state.Conversations.Get(view, session, "")
		if talk != nil && talk.Opening != "" && talk.Opening == clue.Opening {
			opened = append(opened, session.ID)
		}
		hasBrief := clue.Brief != "" && (session.Brief == clue.Brief || session.Spawn != nil && !session.Spawn.Unofficial && session.Spawn.Brief == clue.Brief)
		if hasBrief && session.Status == state.Running && (!clue.Summarized || talk == nil || talk.Compacting != "") {
			briefed = append(briefed, session.ID)
		}
	}
	if opened != nil {
		return opened, nil
	}
	return briefed, nil
}
