package engine

import (
	"cmp"
	"time"

	"github.com/tmpolicy/tmpolicy/delegation"
	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// placement is where the graph puts an event: its session, with what is known of that, and its call.
type placement struct {
	session, agent, workspace, call string
	// started is the folder that the session began in, while workspace is where it stands now.
	started string
	// repeated says that the host has reported this call before.
	repeated bool
	scope    state.Scope
}

// observation puts into the graph what an event says by itself, whatever the policy makes of it.
type observation struct {
	engine *Engine
	tx     *state.Tx
	event  *Event
	now    time.Time
}

func (o observation) record() (placement, error) {
	ev := o.event
	if ev.Type == Stop || ev.Type == SessionIdle || ev.Type == SessionEnded || ev.Type == SessionDeleted {
		// Hosts report the end of things that they never started, and those make no node.
		if o.tx.Live(ev.Session) == nil {
			return placement{session: ev.Session, agent: ev.Agent, workspace: ev.Workspace, call: ev.Call, scope: state.Scope{
				Workspace: ev.Workspace, Policy: o.policyDir(), Facts: state.Facts,
			}}, nil
		}
	}
	session, err := o.place(o.introduce(o.tx.Session(ev.Session)))
	if err != nil {
		return placement{}, err
	}
	if session, err = o.advance(session); err != nil {
		return placement{}, err
	}
	o.keepAlive(o.tx.Root(session))
	found := placementOf(&o.tx.View, session, ev)
	if ev.Type == SessionDeleted {
		o.tx.Delete(o.tx.Session(session.ID))
	}
	return found, nil
}

func (o observation) setup(session *state.Session) *rules.Setup {
	return o.engine.setupOf(o.tx.Root(session).Tree.Policy)
}

func (o observation) policyDir() string {
	return cmp.Or(o.event.Policy, o.engine.options.Policy)
}

// introduce makes the session if it is new, and notes what the event reveals of it.
func (o observation) introduce(known *state.Session) *state.Session {
	ev := o.event
	if known == nil {
		known = o.newRoot(ev.Session)
	}
	session := *known
	if session.Status == state.Deleted { // the marker kept its parent and its policy
		session.Status, session.Ended = state.Running, time.Time{}
	}
	session.Agent = ev.agentOr(session.Agent)
	session.Host, session.Workspace = cmp.Or(session.Host, ev.Host), cmp.Or(session.Workspace, ev.Workspace)
	session.Announced = session.Announced || ev.Type == SessionCreated
	if session.Started.IsZero() {
		session.Started = o.now
		if ev.Type == SessionCreated && ev.Status != "" {
			session.Status = state.Status(ev.Status)
		}
	}
	if session == *known {
		return known
	}
	o.tx.Put(&session)
	return &session
}

// newRoot stores a session with no parent.
func (o observation) newRoot(id string) *state.Session {
	session := &state.Session{
		ID: id, Root: id, Status: state.Running, Host: o.event.Host, Workspace: o.event.Workspace,
		Created: o.now, Tree: &state.Tree{Policy: o.policyDir()},
	}
	o.tx.Put(session)
	return session
}

// place links the session to the parent that the event names, and to the spawn that made it.
func (o observation) place(session *state.Session) (*state.Session, error) {
	ev := o.event
	above := ev.Parent
	if above == "" && session.Parent == "" && ev.Root != ev.Session {
		above = ev.Root
	}
	if above == "" {
		return session, nil
	}
	parent := o.tx.Session(above)
	if parent == nil {
		parent = o.newRoot(above)
		if session.Tree != nil { // the policy was fixed when the child was first seen
			parent.Tree = session.Tree
		}
	}
	isNewChild, err := session.Parent == "", error(nil)
	if session.Parent != parent.ID || session.Stray && ev.Parent != "" {
		if session, err = delegation.Adopt(o.tx, session, parent); err != nil {
			return nil, err
		}
	}
	if ev.Type == SessionCreated && ev.Call != "" {
		if session, err = delegation.ConfirmCall(o.tx, session, parent, ev.Call); err != nil {
			return nil, err
		}
	}
	if isNewChild && session.Spawn == nil && session.Status == state.Running {
		return delegation.Join(o.tx, session, ev.Parent == "", o.now.Add(-o.setup(session).SpawnLateStart.Duration()))
	}
	if ev.Type == SessionCreated && ev.Parent != "" {
		return delegation.ConfirmParent(o.tx, session)
	}
	return session, nil
}

// advance moves the session along its lifecycle.
func (o observation) advance(session *state.Session) (*state.Session, error) {
	switch ev := o.event; ev.Type {
	case Request:
		return delegation.Reopen(o.tx, session), nil
	case Usage:
		if err := addUsage(o.tx, session, ev); err != nil {
			return nil, err
		}
	case Prompt:
		if session = delegation.Reopen(o.tx, session); !ev.Synthetic {
			state.Stops.Delete(o.tx, session, "")
		}
		if session.Parent == "" || session.Brief != "" {
			return session, nil
		}
		session = session.Clone()
		session.Brief = delegation.Digest(ev.Text)
		o.tx.Put(session)
		return delegation.ConfirmBrief(o.tx, session, session.Brief)
	case ToolCall:
		delegation.ReleaseStale(o.tx, session, o.now, o.setup(session).SpawnStart.Duration())
		return delegation.Reopen(o.tx, session), nil
	case SessionIdle:
		if state.Status(ev.Status) == state.Cancelled {
			delegation.Interrupt(o.tx, session, o.now)
		}
		delegation.Idle(o.tx, session, o.now)
	case SessionEnded:
		state.Stops.Delete(o.tx, session, "")
		delegation.End(o.tx, session, cmp.Or(state.Status(ev.Status), state.Completed), o.now)
	case SessionDeleted:
		delegation.End(o.tx, session, state.Cancelled, o.now)
	}
	return o.tx.Session(session.ID), nil
}

// keepAlive puts off a tree's expiry, by a little more than it must, so that few events write.
func (o observation) keepAlive(root *state.Session) {
	life := o.setup(root).IdleLife.Duration()
	slack := life / 100
	if left := root.Tree.Expires.Sub(o.now); life <= left && left <= life+2*slack {
		return
	}
	root = root.Clone()
	root.Tree.Expires = o.now.Add(life + slack)
	o.tx.Put(root)
}

func placementOf(view *state.View, session *state.Session, ev *Event) placement {
	root := view.Root(session)
	found := placement{
		session: session.ID, agent: ev.agentOr(session.Agent), workspace: cmp.Or(ev.Workspace, session.Workspace), call: ev.Call,
		started: session.Workspace, scope: state.Scope{Root: root.ID, Workspace: root.Workspace, Policy: root.Tree.Policy, Facts: state.Facts},
	}
	switch {
	case ev.Type == ToolCall:
		open := state.Calls.Get(view, session, ev.Call).Official()
		found.repeated = open != nil && open.Is(ev.callDigest())
	case ev.Type == ToolResult && ev.Call == "" && state.Calls.All(view, session) != nil:
		digest := ""
		if ev.Tool != "" {
			digest = ev.callDigest()
		}
		found.call = delegation.OldestCall(view, session, digest)
	}
	return found
}
