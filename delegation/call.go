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
	// Target is the child's id, if the call names one.
	Target string
	// Child describes the child, should the call make one.
	Child state.Spawn
}

// Begin records a call, and opens or reopens its child. It returns the child, or nil.
func Begin(tx *state.Tx, caller *state.Session, request Request, now time.Time) (*state.Session, error) {
	open := state.Calls.Get(&tx.View, caller, request.Call)
	unofficial := request.Child.Unofficial
	switch {
	case unofficial && (request.Kind != Spawn || open != nil && !open.Unofficial):
		return nil, nil
	case open != nil && open.Digest == request.Digest && open.Unofficial == unofficial:
		return childOf(&tx.View, open), nil
	}
	call := &state.Call{
		ID: cmp.Or(request.Call, freeCallID(tx, caller, request.Digest)), Kind: request.Kind, At: now,
		Digest: request.Digest, Background: request.Child.Background, Target: request.Target, Unofficial: unofficial,
	}
	var child *state.Session
	if request.Kind != Spawn {
		child = find(&tx.View, caller, request.Target)
	}
	switch {
	// Hosts start a new child when a resume names an agent type and an id that they do not know.
	case request.Kind == Spawn, request.Kind == Resume && child == nil && request.Child.Agent != "":
		spawn := request.Child
		if request.Kind == Spawn {
			spawn.Name = cmp.Or(request.Target, spawn.Name)
		}
		key := cmp.Or(spawn.Name, call.ID)
		if unofficial {
			key = call.ID // with a name of its choosing, a project could take a later child's id
		}
		spawn.ID, spawn.Parent = childID(tx, caller.ID, key, call.ID), caller.ID
		spawn.Call, spawn.At = call.ID, now
		var err error
		if child, err = openUnnamed(tx, &spawn); err != nil {
			return nil, err
		}
		call.Opened, call.Child = true, spawn.ID
	case child != nil:
		call.Child, call.Before = child.ID, child.Status
		if request.Kind == Resume {
			child = Reopen(tx, child)
		}
	}
	state.Calls.Put(tx, caller, call.ID, call)
	return child, nil
}

func openUnnamed(tx *state.Tx, spawn *state.Spawn) (*state.Session, error) {
	parent := tx.Session(spawn.Parent)
	return tx.Link(&state.Session{
		ID: spawn.ID, Agent: officialAgent(spawn), Status: state.Running, Spawn: spawn,
		Host: parent.Host, Workspace: parent.Workspace, Created: spawn.At,
	}, parent)
}

// officialAgent keeps a project from choosing the role that the organisation's rules see.
func officialAgent(spawn *state.Spawn) string {
	if spawn.Unofficial {
		return ""
	}
	return spawn.Agent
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
func OldestCall(view *state.View, caller *state.Session, digest string) (id string) {
	for _, call := range openCalls(view, caller) {
		if digest != "" && call.Digest != digest {
			continue
		}
		if !call.Unofficial {
			return call.ID
		}
		id = cmp.Or(id, call.ID)
	}
	return id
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
	// Unofficial is as in state.Spawn. Such a result can end only a child that is unofficial too.
	Unofficial bool
}

// Settle uses up a call and applies its result. It returns the child concerned, or nil.
func Settle(tx *state.Tx, caller *state.Session, result Result, now time.Time) (*state.Session, error) {
	call := state.Calls.Get(&tx.View, caller, result.Call)
	state.Calls.Delete(tx, caller, result.Call)
	switch unofficialCall := call != nil && call.Unofficial; {
	case unofficialCall && result.Unofficial:
		child := childOf(&tx.View, call)
		if child != nil && child.Unofficial() {
			End(tx, child, result.Status, now)
		}
		return child, nil
	case unofficialCall:
		call = nil
	case result.Unofficial:
		result = Result{}
	}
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
