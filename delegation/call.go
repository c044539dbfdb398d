package delegation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tmpolicy/tmpolicy/state"
)

// The kinds of delegation.
const (
	Spawn  = "spawn"
	Poll   = "poll"
	Resume = "resume"
)

// Request is a tool call that a rule found to be a delegation.
type Request struct {
	Kind string
	// Call is the call's id, or "" on a host that gives none. Digest covers its tool and arguments.
	Call, Digest string
	// Original is the digest from before a rewrite, or "".
	Original string
	// Target is the child's id, if the call names one.
	Target string
	// Child describes the child, should the call make one.
	Child state.Spawn
}

// Begin records a call, and opens or reopens its child. It returns the child, or nil.
func Begin(tx *state.Tx, caller *state.Session, request Request, now time.Time) (*state.Session, error) {
	if open := state.Calls.Get(&tx.View, caller, request.Call).Official(); open != nil && open.Digest == request.Digest {
		return childOf(&tx.View, open), nil
	}
	call := newCall(tx, caller, request, now)
	var child *state.Session
	if request.Kind != Spawn {
		child = find(&tx.View, caller, request.Target)
	}
	// Hosts start a new child when a resume names an agent type and an id that they do not know.
	if request.Kind == Spawn || request.Kind == Resume && child == nil && request.Child.Agent != "" {
		spawn := request.spawn()
		return openChild(tx, caller, call, spawn, cmp.Or(spawn.Name, call.ID))
	}
	if child != nil {
		call.Child, call.Before = child.ID, child.Status
		if request.Kind == Resume {
			child = Reopen(tx, child)
		}
	}
	state.Calls.Put(tx, caller, call.ID, call)
	return child, nil
}

func newCall(tx *state.Tx, caller *state.Session, request Request, now time.Time) *state.Call {
	return &state.Call{
		ID: cmp.Or(request.Call, freeCallID(tx, caller, request.Digest)), Kind: request.Kind, At: now,
		Digest: request.Digest, Original: request.Original, Background: request.Child.Background, Target: request.Target,
	}
}

func (r Request) spawn() *state.Spawn {
	if r.Kind == Spawn {
		r.Child.Name = cmp.Or(r.Target, r.Child.Name)
	}
	return &r.Child
}

// openChild stores a call, and the child that it asks for under an id made from key.
func openChild(tx *state.Tx, caller *state.Session, call *state.Call, spawn *state.Spawn, key string) (*state.Session, error) {
	spawn.ID, spawn.Parent, spawn.Call, spawn.At = childID(tx, caller.ID, key, call.ID), caller.ID, call.ID, call.At
	call.Opened, call.Child = true, spawn.ID
	state.Calls.Put(tx, caller, call.ID, call)
	return openUnnamed(tx, spawn)
}

func openUnnamed(tx *state.Tx, spawn *state.Spawn) (*state.Session, error) {
	parent := tx.Session(spawn.Parent)
	return tx.Link(&state.Session{
		ID: spawn.ID, Agent: officialAgent(spawn), Status: state.Running, Spawn: spawn,
		Host: parent.Host, Workspace: parent.Workspace, Created: spawn.At,
	}, parent)
}

func freeCallID(tx *state.Tx, caller *state.Session, digest string) string {
	for n := 1; ; n++ {
		if id := fmt.Sprintf("%.8s-%d", digest, n); state.Calls.Get(&tx.View, caller, id) == nil {
			return id
		}
	}
}

// OldestCall returns the id of the first open call with a digest, or "". It pairs a result
// with its call on a host that gives no ids. Any call fits an empty digest.
func OldestCall(view *state.View, caller *state.Session, digest string) string {
	for _, call := range officialFirst(openCalls(view, caller)) {
		if digest == "" || call.Is(digest) {
			return call.ID
		}
	}
	return ""
}

func openCalls(view *state.View, caller *state.Session) []*state.Call {
	return slices.SortedFunc(maps.Values(state.Calls.All(view, caller)), func(a, b *state.Call) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.ID, b.ID))
	})
}

func childOf(view *state.View, call *state.Call) *state.Session {
	if call == nil || call.Child == "" {
		return nil
	}
	child := view.Session(call.Child)
	if child != nil && call.Opened && (child.Spawn == nil || child.Spawn.ID != call.Child) {
		return nil // the child was deleted, and another session has its id
	}
	return child
}

// Result is what a rule read in a tool's result. Any of it may be unknown.
type Result struct {
	Call string
	// ID is the host's id for the child.
	ID     string
	Status state.Status
	// Others holds the statuses of further children, by id.
	Others map[string]string
}

// Settle uses up a call and applies its result. It returns the child concerned, or nil.
func Settle(tx *state.Tx, caller *state.Session, result Result, now time.Time) (*state.Session, error) {
	call := state.Calls.Get(&tx.View, caller, result.Call).Official()
	state.Calls.Delete(tx, caller, result.Call)
	child, err := childAnswering(tx, caller, call, result, now)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(result.Others)) {
		End(tx, find(&tx.View, caller, id), state.Status(result.Others[id]), now)
	}
	if child == nil {
		return nil, nil
	}
	status := result.Status
	if call != nil && call.Kind == Resume && !call.Opened && call.Background && status == state.Failed {
		status = call.Before // the message was not delivered, which says nothing of the child
	}
	End(tx, tx.Session(child.ID), status, now)
	return tx.Session(child.ID), nil
}

func childAnswering(tx *state.Tx, caller *state.Session, call *state.Call, result Result, now time.Time) (*state.Session, error) {
	child := childOf(&tx.View, call)
	switch {
	case call == nil:
		return find(&tx.View, caller, result.ID), nil
	case child != nil && call.Opened && result.ID != "":
		return name(tx, caller, child, result.ID, now)
	case child != nil && call.Opened && child.Pool() != "" && result.Status != state.Running:
		return claimLikeliest(tx, child, result.Status)
	case child == nil && call.Kind == Poll && call.Target != "" && result.Status != "":
		// The host knows the id that was polled. If one child lacks a name, it is that one.
		if unnamed := unnamedAmong(tx.Children(caller), "", state.Running); len(unnamed) == 1 && tx.Session(call.Target) == nil {
			return name(tx, caller, unnamed[0], call.Target, now)
		}
	}
	return child, nil
}
