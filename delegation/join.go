package delegation

import (
	"cmp"
	"slices"
	"time"

	"github.com/tmpolicy/tmpolicy/state"
)

// Join makes one node of a session that the host started and the spawn that asked for it. The
// spawn is one of its parent's, or, when the host named only the tree, one of anybody's there.
//
// If several fit, the session takes the oldest, so that counts stay right, and they all go into
// a pool. Until Confirm says otherwise, a session in a pool might be the child of any of them.
// With no running spawn that fits, it may take one that was given up on after lateSince.
func Join(tx *state.Tx, session *state.Session, anywhere bool, lateSince time.Time) (*state.Session, error) {
	among := tx.Children(tx.Session(session.Parent))
	if anywhere {
		among = tx.Descendants(tx.Root(session))
	}
	among = slices.DeleteFunc(among, func(s *state.Session) bool { return s.Unnamed() && isAtOrAbove(&tx.View, session, s) })
	options := unnamedAmong(among, session.Agent, state.Running)
	if len(options) == 0 {
		options = slices.DeleteFunc(unnamedAmong(among, session.Agent, state.Cancelled), func(s *state.Session) bool {
			return s.Ended.Before(lateSince)
		})
	}
	unofficial := unofficialChildFor(session, among)
	switch {
	case len(options) == 0 && !anywhere && unofficial != nil:
		return confirm(tx, session, unofficial) // the host has said all that the organisation relies on
	case len(options) == 0:
		session = session.Clone()
		session.Stray = anywhere
		tx.Put(session)
		return session, nil
	case len(options) == 1 && options[0].Pool() == "":
		return confirm(tx, session, options[0])
	}
	pool(tx, among, options)
	session, err := claim(tx, session, tx.Session(options[0].ID))
	if err == nil && session.Agent == "" && tx.Candidates(session) == nil {
		session = session.Clone()
		session.Agent = session.Spawn.Agent
		tx.Put(session)
	}
	return session, err
}

func unnamedAmong(sessions []*state.Session, agent string, status state.Status) (unnamed []*state.Session) {
	for _, session := range sessions {
		if session.Unnamed() && session.Spawn.Official() != nil && session.Status == status && session.Spawn.Fits(agent) {
			unnamed = append(unnamed, session)
		}
	}
	return unnamed
}

// pool puts the options in one pool, along with whatever shared a pool with any of them.
func pool(tx *state.Tx, among, options []*state.Session) {
	name := cmp.Or(options[0].Pool(), options[0].ID)
	members := map[string]bool{}
	for _, option := range options {
		members[cmp.Or(option.Pool(), option.ID)] = true
	}
	for _, session := range among {
		if session.Spawn != nil && members[cmp.Or(session.Pool(), session.Spawn.ID)] && session.Pool() != name {
			session = session.Clone()
			session.Spawn.Pool = name
			tx.Put(session)
		}
	}
}

// ConfirmCall records that the host says a session is the child of one of its parent's open calls.
func ConfirmCall(tx *state.Tx, session, parent *state.Session, callID string) (*state.Session, error) {
	call := state.Calls.Get(&tx.View, parent, callID).Official()
	if holder := childOf(&tx.View, call); holder != nil && call.Opened {
		return confirm(tx, session, holder)
	}
	return session, nil
}

// ConfirmBrief settles which spawn a session in doubt came from, if only one sent this brief.
func ConfirmBrief(tx *state.Tx, session *state.Session, digest string) (*state.Session, error) {
	return confirmOnly(tx, session, func(spawn *state.Spawn) bool { return spawn.Brief == digest })
}

// ConfirmParent settles which spawn a session in doubt came from, if only one is its parent's.
func ConfirmParent(tx *state.Tx, session *state.Session) (*state.Session, error) {
	return confirmOnly(tx, session, func(spawn *state.Spawn) bool { return spawn.Parent == session.Parent })
}

func confirmOnly(tx *state.Tx, session *state.Session, matches func(*state.Spawn) bool) (*state.Session, error) {
	if session.Pool() == "" || session.Unnamed() {
		return session, nil
	}
	senders := slices.DeleteFunc(tx.PoolMates(session), func(mate *state.Session) bool {
		return !matches(mate.Spawn) || !mate.Spawn.Fits(session.Agent)
	})
	if len(senders) != 1 {
		return session, nil
	}
	return confirm(tx, session, senders[0])
}

// name gives the host's id to the child that holds a spawn.
func name(tx *state.Tx, caller, holder *state.Session, id string, now time.Time) (*state.Session, error) {
	session := tx.Session(id)
	switch {
	case session == nil:
		session = &state.Session{
			ID: id, Root: id, Status: state.Running, Host: holder.Host, Workspace: holder.Workspace, Created: now, Started: now,
		}
		tx.Put(session)
	// A child writes part of its own result, and must not take over a session that is not its to have.
	case session.Unnamed(), isAtOrAbove(&tx.View, session, caller), session.Root != caller.Root && (session.Parent != "" || session.Announced):
		return holder, nil
	}
	return confirm(tx, session, holder)
}

// claimLikeliest picks the child of a spawn in a pool, given a result that names none: one that
// has stopped already, or for a failure one that never started, or else the present guess.
func claimLikeliest(tx *state.Tx, holder *state.Session, status state.Status) (*state.Session, error) {
	mates := tx.PoolMates(holder)
	stopped := func(s *state.Session) bool { return s.Status != state.Running && !s.Unnamed() }
	if i := slices.IndexFunc(mates, stopped); i >= 0 && !stopped(holder) && status == state.Completed {
		return confirm(tx, mates[i], holder)
	}
	spawnID := holder.Spawn.ID
	if waiting := unnamedAmong(mates, holder.Agent, state.Running); len(waiting) > 0 && !holder.Unnamed() && status == state.Failed {
		if _, err := claim(tx, holder, waiting[0]); err != nil {
			return nil, err
		}
	}
	holder = tx.Session(spawnID)
	return confirm(tx, holder, holder)
}

// confirm is claim, for certain. A pool that is left with one member is no longer in doubt either.
func confirm(tx *state.Tx, session, holder *state.Session) (*state.Session, error) {
	session, err := claim(tx, session, holder)
	if err != nil {
		return nil, err
	}
	var mates []*state.Session
	if session.Pool() != "" {
		mates = tx.PoolMates(session)
	}
	if len(mates) != 2 {
		mates = []*state.Session{session}
	}
	for _, certain := range mates {
		certain = certain.Clone()
		certain.Agent, certain.Spawn.Pool = cmp.Or(certain.Agent, officialAgent(certain.Spawn)), ""
		if !certain.Unnamed() {
			for _, fact := range certain.Spawn.Facts {
				fact.Table.Put(tx, certain, fact.Key, &state.Fact{Value: fact.Value})
			}
			certain.Spawn.Facts = nil
		}
		tx.Put(certain)
	}
	return tx.Session(session.ID), nil
}

// claim gives a session the spawn that holder has, and that spawn's parent.
// A spawn that the session had by a wrong guess goes the other way.
func claim(tx *state.Tx, session, holder *state.Session) (*state.Session, error) {
	if session.ID == holder.ID {
		return holder, nil
	}
	released := session.Spawn
	session, err := attach(tx, session, holder.Spawn)
	if err != nil {
		return nil, err
	}
	if holder = tx.Session(holder.ID); !holder.Unnamed() {
		_, err = attach(tx, holder, released)
	} else if err = tx.Absorb(session, holder); err == nil && released != nil {
		_, err = openUnnamed(tx, released)
	}
	return tx.Session(session.ID), err
}

func attach(tx *state.Tx, session *state.Session, spawn *state.Spawn) (*state.Session, error) {
	session = session.Clone()
	session.Spawn, session.Stray = spawn, false
	parent := session.Parent
	if spawn.Official() != nil {
		parent, session.Created = spawn.Parent, spawn.At
	}
	return tx.Link(session, tx.Session(parent))
}

// Adopt puts a session under the parent that the host names. If the session held the spawn of
// some other parent, that was a wrong guess, and it takes one of this parent's instead.
func Adopt(tx *state.Tx, session, parent *state.Session) (*state.Session, error) {
	if session.Pool() != "" && !session.Unnamed() {
		for _, mate := range tx.PoolMates(session) {
			if mate.Parent == parent.ID && mate.Spawn.Fits(session.Agent) {
				return claim(tx, session, mate)
			}
		}
	}
	session = session.Clone()
	session.Stray = false
	return tx.Link(session, parent)
}
