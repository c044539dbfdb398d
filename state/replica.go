package state

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	iradix "github.com/hashicorp/go-immutable-radix"
	"github.com/hashicorp/go-memdb"
)

const (
	// replicaRoom is how many bytes of records a replica keeps in memory. Past it, idle trees go.
	replicaRoom = 64 << 20
	// recordOverhead stands for a record's keys and index entries.
	recordOverhead = 128
	// A tree that was used since the sweep before stays, so that no request loses what it is loading.
	sweepInterval = 5 * time.Second
)

// replica keeps memory in step with a journal that others write to as well.
type replica struct {
	db      *memdb.MemDB
	journal Journal
	// clock orders the starts of requests and of round trips.
	clock atomic.Uint64

	// mu keeps db and held in step. It also hides a commit to db until its watches have fired.
	mu   sync.RWMutex
	held heldTrees
	size int
	// dropped is when a tree last left memory.
	dropped uint64

	room      int
	swept     uint64
	nextSweep time.Time
}

func newReplica(db *memdb.MemDB, journal Journal) *replica {
	return &replica{db: db, journal: journal, held: heldTrees{iradix.New()}, room: replicaRoom}
}

// heldTree is a tree in memory.
type heldTree struct {
	*Entry
	workspace string
	size      int
	// confirmed is the start of the last round trip that found the entry current.
	confirmed atomic.Uint64
}

func (t *heldTree) confirm(asked uint64) {
	for old := t.confirmed.Load(); old < asked && !t.confirmed.CompareAndSwap(old, asked); {
		old = t.confirmed.Load()
	}
}

// heldTrees is the trees of one snapshot, by root.
type heldTrees struct{ byRoot *iradix.Tree }

func (h heldTrees) get(root string) *heldTree {
	found, _ := h.byRoot.Get([]byte(root))
	tree, _ := found.(*heldTree)
	return tree
}

func (h heldTrees) all() (trees []*heldTree) {
	h.byRoot.Root().Walk(func(_ []byte, tree any) bool {
		trees = append(trees, tree.(*heldTree))
		return false
	})
	return trees
}

// holding returns the tree that has an id or alias, or nil.
func (h heldTrees) holding(view *View, id string) *heldTree {
	if session := view.Session(id); session != nil {
		return h.get(session.Root)
	}
	return nil
}

type snapshot struct {
	db   *memdb.MemDB
	held heldTrees
}

func (s snapshot) view() *View {
	return &View{txn: s.db.Txn(false)}
}

func (r *replica) snapshot() snapshot {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return snapshot{r.db.Snapshot(), r.held}
}

// install shows entries that were current when asked for, unless memory has later ones.
// It knows them to be later than what is in earlier.
func (r *replica) install(entries []*Entry, earlier heldTrees, asked uint64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	txn := r.db.Txn(true)
	defer txn.Commit()
	for _, entry := range entries {
		switch old := r.held.get(entry.ID); {
		case old != nil && old.Version == entry.Version && old.Root == entry.Root:
			old.confirm(asked)
		case old != nil && old.Version > entry.Version && old != earlier.get(entry.ID):
		case entry.Root != entry.ID:
			r.drop(txn, old)
		default:
			if err := r.replace(txn, old, entry, asked); err != nil {
				return fmt.Errorf("reading the tree of %q from the journal: %w", entry.ID, err)
			}
		}
	}
	r.sweep(txn)
	return nil
}

// replace writes only what differs, so that the verdicts which read the rest stay cached.
func (r *replica) replace(txn *memdb.Txn, old *heldTree, entry *Entry, asked uint64) error {
	var before []Record
	if old != nil {
		before = old.Records
	}
	records := Diff(before, entry.Records)
	changes, err := changesOf(records)
	if err != nil {
		return err
	}
	tree := &heldTree{Entry: entry}
	// A later version may have come and gone while this one was on its way.
	if old != nil || r.dropped < asked {
		tree.confirmed.Store(asked)
	}
	for _, record := range records {
		if record.Names() && record.Value != nil {
			// The session has changed trees, and memory must not have it in two.
			if other := r.held.holding(&View{txn: txn}, record.Session); other != old {
				r.drop(txn, other)
			}
		}
	}
	apply(txn, changes)
	for _, record := range entry.Records {
		tree.size += len(record.Value) + recordOverhead
		tree.workspace = cmp.Or(tree.workspace, record.Workspace)
	}
	if r.size += tree.size; old != nil {
		r.size -= old.size
	}
	r.held.byRoot, _, _ = r.held.byRoot.Insert([]byte(entry.ID), tree)
	return nil
}

func (r *replica) drop(txn *memdb.Txn, tree *heldTree) {
	if tree == nil {
		return
	}
	changes, err := changesOf(Diff(tree.Records, nil))
	must(err) // their kinds were known when they were loaded
	apply(txn, changes)
	r.held.byRoot, _, _ = r.held.byRoot.Delete([]byte(tree.ID))
	r.size -= tree.size
	r.dropped = r.clock.Add(1)
}

// sweep drops the trees that have been idle for longest, until a tenth of the room is free.
func (r *replica) sweep(txn *memdb.Txn) {
	if r.size <= r.room || time.Now().Before(r.nextSweep) {
		return
	}
	idle := slices.DeleteFunc(r.held.all(), func(tree *heldTree) bool { return tree.confirmed.Load() >= r.swept })
	slices.SortFunc(idle, func(a, b *heldTree) int { return cmp.Compare(a.confirmed.Load(), b.confirmed.Load()) })
	for _, tree := range idle {
		if r.size > r.room-r.room/10 {
			r.drop(txn, tree)
		}
	}
	r.swept, r.nextSweep = r.clock.Add(1), time.Now().Add(sweepInterval)
}
