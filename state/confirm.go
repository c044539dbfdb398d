package state

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const parallelReads = 32

// request is what one caller has learned of a shared journal. Whatever was current at some moment
// since the request began is good for all of it.
type request struct {
	mu    sync.Mutex
	began uint64
	// free has the entries of the ids that no tree holds, and listed the roots of whole workspaces.
	free   map[string]*Entry
	listed map[string][]string
}

// Begin returns a context for the calls that answer one request. They see every write that was
// acknowledged before Begin, and ask a shared journal about each tree only once.
func (s *Store) Begin(ctx context.Context) context.Context {
	if s.replica == nil {
		return ctx
	}
	return s.replica.begin(ctx)
}

func (r *replica) begin(ctx context.Context) context.Context {
	if ctx.Value(r) != nil {
		return ctx
	}
	ctx = context.WithValue(ctx, r, &request{})
	r.renew(ctx)
	return ctx
}

func (r *replica) request(ctx context.Context) *request {
	return ctx.Value(r).(*request)
}

// renew makes a request forget what it has learned.
func (r *replica) renew(ctx context.Context) {
	q := r.request(ctx)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.began, q.free, q.listed = r.clock.Add(1), map[string]*Entry{}, map[string][]string{}
}

func (q *request) trusts(tree *heldTree) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return tree.confirmed.Load() > q.began
}

func (q *request) freeEntry(id string) *Entry {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.free[id]
}

// note remembers whether ids are free.
func (q *request) note(entries ...*Entry) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, entry := range entries {
		if delete(q.free, entry.ID); entry.Root == "" {
			q.free[entry.ID] = entry
		}
	}
}

// footprint is the part of the graph that something depends on.
type footprint struct {
	ids []string
	// listed says that it depends on all the trees of the workspace too.
	listed    bool
	workspace string
}

func distinct(ids []string) []string {
	slices.Sort(ids)
	return slices.Compact(ids)
}

// confirm reports whether a snapshot is current in all of a footprint. If not, memory now is.
func (r *replica) confirm(ctx context.Context, view *View, held heldTrees, seen footprint) (bool, error) {
	ids := seen.ids
	if seen.listed {
		roots, err := r.workspaceRoots(ctx, held, seen.workspace)
		if err != nil {
			return false, err
		}
		ids = slices.Concat(ids, roots)
	}
	q := r.request(ctx)
	var doubtful []string
	for _, id := range ids {
		if tree := held.holding(view, id); tree != nil && !q.trusts(tree) {
			doubtful = append(doubtful, tree.ID)
		} else if tree == nil && id != "" && q.freeEntry(id) == nil {
			doubtful = append(doubtful, id)
		}
	}
	switch doubtful = distinct(doubtful); len(doubtful) {
	case 0:
		return true, nil
	case 1:
		return r.refresh(ctx, held, doubtful[0])
	}
	var outdated atomic.Bool
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for _, id := range doubtful {
		group.Go(func() error {
			current, err := r.refresh(ctx, held, id)
			outdated.CompareAndSwap(false, !current)
			return err
		})
	}
	err := group.Wait()
	return !outdated.Load(), err
}

// workspaceRoots also lists the trees that only memory has, which have been deleted or merged.
func (r *replica) workspaceRoots(ctx context.Context, held heldTrees, workspace string) (roots []string, err error) {
	q := r.request(ctx)
	q.mu.Lock()
	defer q.mu.Unlock()
	stored, known := q.listed[workspace]
	if !known {
		if stored, err = r.journal.Roots(ctx, Filter{Workspace: &workspace}); err != nil {
			return nil, err
		}
		q.listed[workspace] = stored
	}
	for _, tree := range held.all() {
		if tree.workspace == workspace {
			roots = append(roots, tree.ID)
		}
	}
	return append(roots, stored...), nil
}

// refresh asks the journal about an id, and reports whether a snapshot was right about it.
func (r *replica) refresh(ctx context.Context, held heldTrees, id string) (current bool, err error) {
	entry, current, err := r.fetch(ctx, held, id)
	if err != nil || entry.Root == "" || entry.Root == id {
		return current, err
	}
	tree, _, err := r.fetch(ctx, held, entry.Root)
	if err != nil || slices.ContainsFunc(tree.Records, func(record Record) bool { return record.Names() && record.Session == id }) {
		return false, err
	}
	// The session has moved or gone since the first read, unless the journal has lost its tree.
	again, err := r.journal.Read(ctx, id, entry)
	if again == entry {
		return false, fmt.Errorf("the journal puts session %q in the tree of %q, which lacks it", id, entry.Root)
	}
	return false, err
}

func (r *replica) fetch(ctx context.Context, held heldTrees, id string) (entry *Entry, current bool, err error) {
	tree := held.get(id)
	var known *Entry
	if tree != nil {
		known = tree.Entry
	}
	asked := r.clock.Add(1)
	if entry, err = r.journal.Read(ctx, id, known); err != nil {
		return nil, false, err
	}
	r.request(ctx).note(entry)
	if entry == known {
		tree.confirm(asked)
		return entry, true, nil
	}
	if tree == nil && entry.Root != id {
		return entry, entry.Root == "", nil
	}
	return entry, false, r.install([]*Entry{entry}, held, asked)
}

// viewOfShared loads every tree into a memory of its own, and so pushes none out of a replica's.
func viewOfShared(ctx context.Context, journal Journal) (*View, error) {
	roots, err := journal.Roots(ctx, Filter{})
	r := newReplica(newDB(), journal)
	r.room = math.MaxInt
	for ctx = r.begin(ctx); err == nil; {
		now, current := r.snapshot(), false
		if current, err = r.confirm(ctx, now.view(), now.held, footprint{ids: roots}); current && err == nil {
			return now.view(), nil
		}
	}
	return nil, err
}
