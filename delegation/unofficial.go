package delegation

import (
	"slices"
	"time"

	"github.com/tmpolicy/tmpolicy/state"
)

// This file has all that is done for delegations that only a project's rules detected. See state/unofficial.go.

// BeginUnofficial is Begin for such a call. It can open a child, and do nothing to any other session.
func BeginUnofficial(tx *state.Tx, caller *state.Session, request Request, now time.Time) (*state.Session, error) {
	open := state.Calls.Get(&tx.View, caller, request.Call)
	switch {
	case request.Kind != Spawn || open.Official() != nil:
		return nil, nil
	case open != nil && open.Digest == request.Digest:
		return childOf(&tx.View, open), nil
	}
	call, spawn := newCall(tx, caller, request, now), request.spawn()
	call.Unofficial, spawn.Unofficial = true, true
	// The child's id comes from the call's. With a name of its choosing, a project could take a later child's id.
	return openChild(tx, caller, call, spawn, call.ID)
}

// SettleUnofficial is Settle for a result that only a project's rules read. It can end only a child that is unofficial too.
func SettleUnofficial(tx *state.Tx, caller *state.Session, result Result, now time.Time) (*state.Session, error) {
	call := state.Calls.Get(&tx.View, caller, result.Call)
	if call == nil || call.Official() != nil {
		return Settle(tx, caller, Result{Call: result.Call}, now)
	}
	state.Calls.Delete(tx, caller, result.Call)
	child := childOf(&tx.View, call)
	if mayEnd(call, child) {
		End(tx, child, result.Status, now)
	}
	return child, nil
}

// mayEnd reports whether a call's end may be taken for its child's.
func mayEnd(call *state.Call, child *state.Session) bool {
	return child != nil && (call.Official() != nil || child.Official() == nil)
}

// unofficialChildFor returns the running child, known only to a project, that a session may be, or nil.
func unofficialChildFor(session *state.Session, among []*state.Session) *state.Session {
	for _, child := range among {
		if child.Official() == nil && child.Status == state.Running && child.Spawn.Fits(session.Agent) {
			return child
		}
	}
	return nil
}

// officialFirst orders calls so that a project's cannot take the result of another.
func officialFirst(calls []*state.Call) []*state.Call {
	isOfficial := func(call *state.Call) bool { return call.Official() != nil }
	unofficial := slices.DeleteFunc(slices.Clone(calls), isOfficial)
	return append(slices.DeleteFunc(calls, func(call *state.Call) bool { return !isOfficial(call) }), unofficial...)
}

// officialAgent keeps a project from choosing the role that the organisation's rules see.
func officialAgent(spawn *state.Spawn) string {
	if spawn.Official() == nil {
		return ""
	}
	return spawn.Agent
}
