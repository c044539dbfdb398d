// Package state holds the session graph in go-memdb, and the journal that makes it durable.
//
// The journal is the truth, and memory a view of it: a tree is loaded when it is first asked for,
// and a change shows in memory only once the journal has it.
package state

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-memdb"
)

// Store is the session graph. It is safe for concurrent use.
type Store struct {
	db      *memdb.MemDB
	journal Journal
	// replica is set when the journal is shared.
	replica *replica
	// index counts commits, and loads the trees read from the journal.
	index, loads atomic.Uint64
	// Writers of one tree take turns; writers of different trees wait for the journal together.
	stripes    [256]stripe
	seed       maphash.Seed
	recovering sync.Mutex
}

type stripe struct {
	sync.Mutex
	committed uint64 // the index of the last commit under this lock
}

// New returns a store on a journal. With a nil journal it lives in memory alone.
func New(journal Journal) *Store {
	s := &Store{db: newDB(), journal: journal, seed: maphash.MakeSeed()}
	if journal != nil && journal.Shared() {
		s.replica = newReplica(s.db, journal)
	}
	return s
}

// Close closes the journal.
func (s *Store) Close() error {
	if s.journal == nil {
		return nil
	}
	return s.journal.Close()
}

// Trouble says what is wrong with the journal, if it can tell: a write that failed, or a damaged file that was set aside.
func (s *Store) Trouble() []string {
	if journal, ok := s.journal.(interface{ Trouble() []string }); ok {
		return journal.Trouble()
	}
	return nil
}

// View returns a snapshot of the trees that are loaded.
func (s *Store) View() *View {
	return &View{txn: s.db.Txn(false)}
}

// Read runs look on a snapshot. It runs it again if that asked for a tree which memory lacked, or had out of date.
func (s *Store) Read(ctx context.Context, look func(*View)) error {
	if s.replica != nil {
		return s.readShared(s.Begin(ctx), look)
	}
	return s.withRecovery(ctx, func() error {
		for {
			view := s.View()
			look(view)
			absent, err := s.locate(ctx, &View{txn: view.txn}, view.missing)
			if err != nil || len(absent) == 0 {
				return err
			}
			if err := s.load(ctx, absent); err != nil {
				return err
			}
		}
	})
}

// Update runs change and commits its writes atomically, unless it fails. It takes no lock
// if change writes nothing. It runs change again whenever what that read was out of date.
func (s *Store) Update(ctx context.Context, change func(*Tx) error) error {
	if s.replica != nil {
		return s.updateShared(s.Begin(ctx), change)
	}
	return s.withRecovery(ctx, func() error { return s.update(ctx, change) })
}

func (s *Store) update(ctx context.Context, change func(*Tx) error) error {
	var held []int
	defer func() { s.unlock(held) }()
	for {
		index := s.index.Load()
		snapshot := s.db.Snapshot()
		tx := &Tx{View: View{txn: snapshot.Txn(true)}}
		tx.txn.TrackChanges()
		changeErr := change(tx)

		absent, err := s.locate(ctx, &View{txn: snapshot.Txn(false)}, tx.missing)
		if err != nil {
			return err
		}
		if len(absent) > 0 {
			s.unlock(held)
			held = nil
			if err := s.load(ctx, absent); err != nil {
				return err
			}
			continue
		}
		changes := tx.txn.Changes()
		if changeErr != nil || len(changes) == 0 {
			return changeErr
		}

		held = s.relock(held, s.stripesOf(tx))
		if !slices.ContainsFunc(held, func(i int) bool { return s.stripes[i].committed > index }) {
			return s.commit(ctx, tx, changes, held)
		}
	}
}

func (s *Store) commit(ctx context.Context, tx *Tx, changes memdb.Changes, held []int) error {
	if s.journal != nil {
		records, err := recordsOf(tx, changes)
		if err == nil {
			_, err = s.journal.Append(ctx, records, nil)
		}
		if err != nil {
			return fmt.Errorf("writing the journal: %w", err)
		}
	}
	s.publish(changes, held)
	return nil
}

func (s *Store) publish(changes memdb.Changes, held []int) {
	txn := s.db.Txn(true)
	apply(txn, changes)
	txn.Commit()
	index := s.index.Add(1)
	for _, i := range held {
		s.stripes[i].committed = index
	}
}

func apply(txn *memdb.Txn, changes memdb.Changes) {
	for _, change := range changes {
		if change.Deleted() {
			must(txn.Delete(change.Table, change.Before))
		} else {
			must(txn.Insert(change.Table, change.After))
		}
	}
}

// stripesOf covers the trees that a transaction saw, and the ids that it found free.
func (s *Store) stripesOf(tx *Tx) (stripes []int) {
	if tx.exclusive {
		for i := range s.stripes {
			stripes = append(stripes, i)
		}
		return stripes
	}
	return s.stripesFor(slices.Concat(tx.trees, tx.missing))
}

func (s *Store) stripesFor(names []string) (stripes []int) {
	for _, name := range names {
		stripes = append(stripes, s.stripeOf(name))
	}
	slices.Sort(stripes)
	return slices.Compact(stripes)
}

func (s *Store) stripeOf(name string) int {
	return int(maphash.String(s.seed, name) % uint64(len(s.stripes)))
}

func (s *Store) lock(sorted []int) []int {
	for _, i := range sorted {
		s.stripes[i].Lock()
	}
	return sorted
}

// relock returns the stripes that are held once all the needed ones are.
func (s *Store) relock(held, needed []int) []int {
	if !slices.ContainsFunc(needed, func(i int) bool { return !slices.Contains(held, i) }) {
		return held
	}
	s.unlock(held)
	return s.lock(needed)
}

func (s *Store) unlock(held []int) {
	for _, i := range held {
		s.stripes[i].Unlock()
	}
}

// Sessions returns every stored session, tree by tree, each parent before its children,
// and the view that they are from.
func (s *Store) Sessions(ctx context.Context) ([]*Session, *View, error) {
	view, err := s.viewOfAll(ctx)
	if err != nil {
		return nil, nil, err
	}
	var sessions []*Session
	var add func(*Session)
	add = func(session *Session) {
		if session.Status != Deleted {
			sessions = append(sessions, session)
		}
		for _, child := range view.Children(session) {
			add(child)
		}
	}
	for _, root := range oldestFirst(view.roots()) {
		add(root)
	}
	return sessions, view, nil
}

func (v *View) roots() []*Session {
	return slices.DeleteFunc(collect[*Session](v, sessionTable, byID), func(s *Session) bool { return s.Parent != "" })
}

func (s *Store) viewOfAll(ctx context.Context) (*View, error) {
	if s.replica != nil {
		return viewOfShared(ctx, s.journal)
	}
	err := s.withRecovery(ctx, func() error {
		roots, err := s.notLoaded(ctx, s.View(), Filter{})
		if err != nil {
			return err
		}
		return s.load(ctx, roots)
	})
	return s.View(), err
}

// Expire deletes the trees whose time ran out before now, and returns how many.
func (s *Store) Expire(ctx context.Context, now time.Time) (expired int, err error) {
	isDue := func(root *Session) bool { return root != nil && root.Tree != nil && root.Tree.Expires.Before(now) }
	listed, err := s.Roots(ctx, Filter{ExpiresBefore: now})
	if err != nil {
		return 0, err
	}
	for _, id := range listed {
		for due, gone := true, false; due && !gone; {
			err := s.Update(ctx, func(tx *Tx) error {
				root := tx.Session(id)
				due = isDue(root)
				gone = due && tx.prune(root)
				return nil
			})
			if err != nil {
				return expired, err
			}
			if gone {
				expired++
			}
		}
	}
	return expired, nil
}

// A shared journal limits the ids that one commit may free.
const maxPruned = 200

// prune deletes a tree from the bottom up, and reports whether it got as far as the root.
func (tx *Tx) prune(root *Session) bool {
	sessions := append([]*Session{root}, tx.levelsBelow(root)...)
	for _, session := range sessions[max(0, len(sessions)-maxPruned):] {
		tx.deleteRows(session)
		tx.delete(sessionTable, session)
	}
	return len(sessions) <= maxPruned
}
