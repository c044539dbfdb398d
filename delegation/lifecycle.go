package delegation

import (
	"slices"
	"time"

	"github.com/tmpolicy/tmpolicy/state"
)

// Reopen marks a session as running, since hosts resume ended ones.
func Reopen(tx *state.Tx, session *state.Session) *state.Session {
	if session.Status == state.Running {
		return session
	}
	session = session.Clone()
	session.Status, session.Ended = state.Running, time.Time{}
	tx.Put(session)
	return session
}

// End closes a running session, and cancels the children that it was waiting for. Background
// children outlive only a subagent that completed: a root's end is the host's exit.
// It does nothing for a nil session, or a status that is no ending.
func End(tx *state.Tx, session *state.Session, status state.Status, now time.Time) {
	if session == nil || session.Status != state.Running || status == "" || status == state.Running {
		return
	}
	session = session.Clone()
	session.Status, session.Ended = status, now
	tx.Put(session)
	Idle(tx, session, now)
	if session.Parent == "" || status != state.Completed {
		for _, descendant := range tx.Descendants(session) {
			End(tx, tx.Session(descendant.ID), state.Cancelled, now)
		}
	}
}

// Idle drops the calls of a session that has none in flight. It cancels the children that those
// were waiting for, and those that never started.
func Idle(tx *state.Tx, session *state.Session, now time.Time) {
	for _, call := range openCalls(&tx.View, session) {
		state.Calls.Delete(tx, session, call.ID)
		if child := childOf(&tx.View, call); call.Kind != Poll && !call.Background && mayEnd(call, child) && !mayBeAnothers(tx, child) {
			End(tx, child, state.Cancelled, now)
		}
	}
	for _, child := range tx.Children(session) {
		if overdue(child) {
			End(tx, child, state.Cancelled, now)
		}
	}
}

// Interrupt cancels the children of a session's open calls. A call for a background child is answered at
// once, so one that is still open was waiting for its child, whatever its arguments said.
func Interrupt(tx *state.Tx, session *state.Session, now time.Time) {
	for _, call := range openCalls(&tx.View, session) {
		child, started := childOf(&tx.View, call), call.Opened || call.Kind == Resume && call.Before != state.Running
		if started && mayEnd(call, child) && !mayBeAnothers(tx, child) {
			End(tx, child, state.Cancelled, now)
		}
	}
}

// Withdraw undoes a call that the host will not make. On a host that gives no ids, the child says which call that is.
func Withdraw(tx *state.Tx, caller *state.Session, callID, childID string, now time.Time) {
	for _, call := range slices.Backward(openCalls(&tx.View, caller)) {
		child := childOf(&tx.View, call)
		if child == nil || child.ID != childID || callID != "" && call.ID != callID {
			continue
		}
		state.Calls.Delete(tx, caller, call.ID)
		if call.Opened && child.Started.IsZero() {
			End(tx, child, state.Cancelled, now)
		} else if !call.Opened && call.Kind == Resume {
			End(tx, child, call.Before, now)
		}
		return
	}
}

// mayBeAnothers reports whether a child might turn out to belong to some other parent.
func mayBeAnothers(tx *state.Tx, child *state.Session) bool {
	for _, candidate := range tx.Candidates(child) {
		if candidate.Parent != child.Parent {
			return true
		}
	}
	return false
}

// ReleaseStale frees the slots of spawns that got neither a start nor a result within startTime. A host that
// refuses a spawn may say nothing at all.
func ReleaseStale(tx *state.Tx, caller *state.Session, now time.Time, startTime time.Duration) {
	for _, call := range openCalls(&tx.View, caller) {
		if child := childOf(&tx.View, call); call.Opened && now.Sub(call.At) > startTime && child != nil && overdue(child) {
			End(tx, child, state.Cancelled, now)
		}
	}
}

// overdue holds only under a host, which announces every child. Other clients may never name one.
func overdue(child *state.Session) bool {
	return child.Unnamed() && child.Started.IsZero() && child.Host != ""
}
