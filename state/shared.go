package state

import (
	"context"
	"errors"
	"slices"
)

// updateShared is Update on a shared journal. It runs change on memory as it is. Then one round trip
// either confirms what that read, or commits what it wrote provided that the same still stands.
func (s *Store) updateShared(ctx context.Context, change func(*Tx) error) error {
	r := s.replica
	var locked []int
	defer func() { s.unlock(locked) }()
	for conflicted := false; ; {
		if err := ctx.Err(); err != nil {
			return err
		}
		now := r.snapshot()
		tx := &Tx{View: View{txn: now.db.Txn(true)}}
		tx.txn.TrackChanges()
		changeErr := change(tx)
		var records []Record
		if changeErr == nil {
			records, changeErr = recordsOf(tx, tx.txn.Changes())
		}
		a := &attempt{replica: r, before: now.view(), held: now.held, tx: tx, records: records}
		if len(records) == 0 {
			if current, err := a.confirmAll(ctx, a.seen()); err != nil {
				return err
			} else if current {
				return changeErr
			}
			continue
		}

		// The journal would refuse all but one of a tree's writers, so those of one replica take turns.
		locked = s.relock(locked, s.stripesFor(a.contested()))
		switch done, err := a.commit(ctx, conflicted); {
		case errors.Is(err, ErrConflict):
			conflicted = true
			r.renew(ctx)
		case done || err != nil:
			return err
		}
	}
}

func (s *Store) readShared(ctx context.Context, look func(*View)) error {
	for {
		now := s.replica.snapshot()
		view := now.view()
		look(view)
		seen := footprint{ids: distinct(slices.Concat(view.trees, view.missing))}
		if current, err := s.replica.confirm(ctx, now.view(), now.held, seen); current || err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
}

// attempt is one run of a change.
type attempt struct {
	*replica
	before  *View
	held    heldTrees
	tx      *Tx
	records []Record
}

// seen lists the ids that the change looked up or wrote.
func (a *attempt) seen() []string {
	ids := slices.Concat(a.tx.trees, a.tx.missing)
	for _, record := range a.records {
		ids = append(ids, record.Session)
	}
	return distinct(ids)
}

// workspaceLock names an id that no event can have, since theirs are UTF-8. Commits that rest on other trees of
// a workspace all rewrite its entry, so that no two of them can each overlook the other.
func (a *attempt) workspaceLock() string {
	if !a.tx.exclusive {
		return ""
	}
	return "\xff" + a.tx.guarded[0].workspace
}

// contested lists the roots and free ids that the commit will write.
func (a *attempt) contested() (ids []string) {
	for _, id := range a.seen() {
		if tree := a.held.holding(a.before, id); tree != nil {
			ids = append(ids, tree.ID)
		}
	}
	for _, record := range a.records {
		if record.Names() && a.before.Session(record.Session) == nil {
			ids = append(ids, record.Session)
		}
	}
	if lock := a.workspaceLock(); lock != "" {
		ids = append(ids, lock)
	}
	return distinct(ids)
}

// confirmAll confirms some ids, and all that the verdicts behind the change read.
func (a *attempt) confirmAll(ctx context.Context, ids []string) (bool, error) {
	all := footprint{ids: ids}
	for _, guarded := range a.tx.guarded {
		all.ids = append(all.ids, guarded.ids...)
		all.listed, all.workspace = all.listed || guarded.listed, guarded.workspace
	}
	return a.confirm(ctx, a.before, a.held, all)
}

// commit reports false if memory turns out to have moved on. Without confirmFirst, it leaves
// it to the journal to find out whether the trees that it writes are current.
func (a *attempt) commit(ctx context.Context, confirmFirst bool) (done bool, err error) {
	q := a.request(ctx)
	if lock := a.workspaceLock(); lock != "" && q.freeEntry(lock) == nil {
		entry, err := a.journal.Read(ctx, lock, nil)
		if err != nil {
			return false, err
		}
		a.renew(ctx) // what was read before the lock may predate the last commit that took it
		q.note(entry)
	}
	contested, latest := a.contested(), a.snapshot().held
	if slices.ContainsFunc(contested, func(id string) bool { return latest.get(id) != a.held.get(id) }) {
		return false, nil
	}
	ids := a.seen()
	if !confirmFirst {
		ids = slices.DeleteFunc(ids, func(id string) bool { return a.before.Session(id) != nil })
	}
	if current, err := a.confirmAll(ctx, ids); !current || err != nil {
		return false, err
	}

	basis := make([]*Entry, len(contested))
	for i, id := range contested {
		if tree := a.held.get(id); tree != nil {
			basis[i] = tree.Entry
		} else if basis[i] = q.freeEntry(id); basis[i] == nil {
			return false, nil // another goroutine has renewed the request
		}
	}
	asked := a.clock.Add(1)
	entries, err := a.journal.Append(ctx, a.records, basis)
	if err != nil {
		return false, err
	}
	if entries == nil {
		a.renew(ctx)
	}
	q.note(entries...)
	return true, a.install(entries, a.held, asked)
}
