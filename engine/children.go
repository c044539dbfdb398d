package engine

import (
	"context"

	"github.com/tmpolicy/tmpolicy/delegation"
	"github.com/tmpolicy/tmpolicy/state"
)

// Child is a running child of a session.
type Child struct {
	Session
	// Unanswered is the id of the call that asked for the child, while the host has neither answered it nor started one,
	// or of the call that reopened it, while the host has not answered that.
	Unanswered string
}

// RunningChildren serves adapters whose hosts end a child without naming it.
func (e *Engine) RunningChildren(ctx context.Context, id string) (children []Child, err error) {
	err = e.store.Update(ctx, func(tx *state.Tx) error {
		children = nil
		parent := liveSession(tx, id)
		if parent == nil {
			return nil
		}
		open := state.Calls.All(&tx.View, parent)
		for _, session := range tx.Children(parent) {
			if session.Status != state.Running {
				continue
			}
			if !session.Unofficial() {
				session = session.Official() // so that a project cannot have a real child ended by a name
			}
			child := Child{Session: describe(&tx.View, session)}
			if session.Unnamed() && open[session.Spawn.Call] != nil {
				child.Unanswered = session.Spawn.Call
			}
			for _, call := range open {
				if call.Kind == delegation.Resume && call.Child == session.ID && !call.Opened && call.Before != state.Running {
					child.Unanswered = call.ID
				}
			}
			children = append(children, child)
		}
		return nil
	})
	return children, err
}
