package hook

import (
	"cmp"
	"context"

	"github.com/tmpolicy/tmpolicy/delegation"
	"github.com/tmpolicy/tmpolicy/state"
)

// Child is a running child of a session.
type Child struct {
	*state.Session
	// Unanswered is the id of the call that asked for the child, while the host has neither answered it nor started one,
	// or of the call that reopened it, while the host has not answered that.
	Unanswered string
}

// RunningChildren serves hosts that end a child without naming it.
func (s *Session) RunningChildren(ctx context.Context) (children []Child, err error) {
	err = s.call.Engine.Graph().Read(ctx, func(view *state.View) {
		children = nil
		parent := view.Live(s.Identity.Session)
		if parent == nil {
			return
		}
		open := state.Calls.All(view, parent)
		for _, session := range view.Children(parent) {
			if session.Status == state.Running {
				// A project's rules must not be able to name a real child, and so have it ended.
				session = cmp.Or(session.Official(), session)
				children = append(children, Child{session, unanswered(session, open)})
			}
		}
	})
	return children, err
}

func unanswered(child *state.Session, open map[string]*state.Call) string {
	for _, call := range open {
		if call.Kind == delegation.Resume && call.Child == child.ID && !call.Opened && call.Before != state.Running {
			return call.ID
		}
	}
	if child.Unnamed() && open[child.Spawn.Call] != nil {
		return child.Spawn.Call
	}
	return ""
}
