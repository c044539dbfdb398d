package state

import (
	"context"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/base/terms"
)

// Scope is whose view of the graph a Reader gives: the session's own tree, and the
// other trees of the same workspace under the same policy.
type Scope struct {
	Root, Workspace, Policy string
	Facts                   Table[Fact]
}

// Read is one document that an evaluation read.
type Read struct {
	// Path starts below data.graph. Value is nil when nothing was there.
	Path  []string
	Value ast.Value

	watches []<-chan struct{}
}

// ReadSet is all that one evaluation read of the graph. It does not change.
type ReadSet struct {
	Reads []Read

	scope Scope
	// wide says that the evaluation looked outside its own tree.
	wide bool
	// footprint is set when the journal is shared, since then no watch fires until the replica asks.
	footprint *footprint
}

// Reader gives one snapshot to the rules as data.graph, by key, and records what they read.
type Reader struct {
	store *Store
	view  *View
	// held is the versions of what view shows, when the journal is shared.
	held heldTrees
	// loads is the store's count from before view was taken.
	loads uint64
	set   ReadSet
	seen  map[[3]string]ast.Value
	// listed says that a rule went through a whole collection.
	listed bool
}

// Reader returns a reader of the graph as it is now. It is for one goroutine.
func (s *Store) Reader(scope Scope) *Reader {
	r := &Reader{store: s, loads: s.loads.Load(), set: ReadSet{scope: scope}, seen: map[[3]string]ast.Value{}}
	if s.replica == nil {
		r.view = s.View()
	} else {
		now := s.replica.snapshot()
		r.view, r.held = now.view(), now.held
	}
	r.view.watching = true
	return r
}

// Read returns the document at the start of a path, or nil, and the rest of the path.
func (r *Reader) Read(path []string) (document ast.Value, rest []string) {
	length := min(len(path), 2)
	if len(path) > 2 && collections[path[0]].keyed {
		length = 3
	}
	path, rest = path[:length], path[length:]
	var key [3]string
	copy(key[:], path)
	// A shorter path is not remembered, so that it cannot be taken for one that ends in "".
	remembered := length > 0 && path[length-1] != ""
	if document, ok := r.seen[key]; ok && remembered {
		return document, rest
	}

	r.view.watches = nil
	document = r.set.scope.document(r.view, path)
	if remembered {
		r.seen[key] = document
	}
	r.set.Reads = append(r.set.Reads, Read{slices.Clone(path), document, r.view.watches})
	r.listed = r.listed || length < 2
	return document, rest
}

// Finish returns the read set. It returns nil if the rules asked for a tree of which the journal
// had more than memory; that tree is loaded now, and the evaluation must be done again.
func (r *Reader) Finish(ctx context.Context) (*ReadSet, error) {
	check := r.checkLoaded
	if r.store.replica != nil {
		check = r.checkCurrent
	}
	if complete, err := check(ctx); !complete || err != nil {
		return nil, err
	}
	set := r.set // a copy, which does not hold on to the snapshot
	set.wide = r.listed || slices.ContainsFunc(r.view.trees, func(root string) bool { return root != set.scope.Root })
	return &set, nil
}

func (r *Reader) checkLoaded(ctx context.Context) (complete bool, err error) {
	s, view := r.store, &View{txn: r.view.txn}
	err = s.withRecovery(ctx, func() error {
		absent, err := s.locate(ctx, view, r.view.missing)
		if err == nil && r.listed {
			var others []string
			others, err = s.notLoaded(ctx, view, Filter{Workspace: &r.set.scope.Workspace})
			absent = append(absent, others...)
		}
		if err != nil {
			return err
		}
		err = s.load(ctx, absent)
		// Without a load, what the view lacks is newer than it, and no reason to start again.
		complete = len(absent) == 0 || s.loads.Load() == r.loads
		return err
	})
	return complete, err
}

func (r *Reader) checkCurrent(ctx context.Context) (bool, error) {
	seen := &footprint{workspace: r.set.scope.Workspace, listed: r.listed}
	for _, read := range r.set.Reads {
		if len(read.Path) > 1 {
			seen.ids = append(seen.ids, read.Path[1])
		}
	}
	seen.ids = distinct(seen.ids)
	r.set.footprint = seen
	return r.store.replica.confirm(r.store.Begin(ctx), &View{txn: r.view.txn}, r.held, *seen)
}

// Holds reports whether a view would give the evaluation all the same documents.
// Usually no watch has fired, and it reads nothing.
func (s *ReadSet) Holds(view *View) bool {
	for _, read := range s.Reads {
		if !slices.ContainsFunc(read.watches, fired) {
			continue
		}
		now := s.scope.document(view, read.Path)
		if (now == nil) != (read.Value == nil) || now != nil && !terms.Identical(&ast.Term{Value: now}, &ast.Term{Value: read.Value}) {
			return false
		}
	}
	return true
}

// Guard is Holds for a transaction, which then commits only if the reads still hold at that moment.
func (s *ReadSet) Guard(tx *Tx) bool {
	tx.trees = append(tx.trees, s.scope.Root)
	tx.exclusive = tx.exclusive || s.wide
	if s.footprint == nil {
		return s.Holds(&tx.View)
	}
	tx.guarded = append(tx.guarded, s.footprint)
	return s.Holds(&View{txn: tx.txn}) // a listing passes over other workspaces' trees, which are no part of the commit
}

func fired(watch <-chan struct{}) bool {
	select {
	case <-watch:
		return true
	default:
		return false
	}
}
