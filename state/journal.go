package state

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/go-memdb"
)

// Journal keeps records durably, grouped by tree. It is safe for concurrent use.
type Journal interface {
	// Append stores all of the records or none. Once it returns, they survive the process.
	Append(ctx context.Context, records []Record) error
	// Locate returns the root of the tree that holds an id or alias, or "".
	Locate(ctx context.Context, id string) (root string, err error)
	// Read returns the records of a tree.
	Read(ctx context.Context, root string) ([]Record, error)
	// Roots lists the trees that pass a filter.
	Roots(ctx context.Context, filter Filter) ([]string, error)
	Close() error
}

// Filter picks trees. The zero Filter picks all.
type Filter struct {
	Workspace     *string
	ExpiresBefore time.Time
}

// The kinds of Record, besides the names of the tables.
const (
	SessionRecord = "session"
	AliasRecord   = "alias"
)

// Record is one stored value. A later one with the same Session, Kind and Key replaces it.
type Record struct {
	Session, Kind, Key string
	// Value is JSON, or nil to delete the record.
	Value []byte
	Root  string
	// Workspace and Expires are set on a root's SessionRecord, for Filter.
	Workspace string
	Expires   time.Time
}

// recordsOf lists the deletions first, since an alias may pass from one session to another.
func recordsOf(tx *Tx, changes memdb.Changes) ([]Record, error) {
	var deletions, puts []Record
	for _, change := range changes {
		if old, ok := change.Before.(*Session); ok && old.Alias() != "" && (change.Deleted() || change.After.(*Session).Alias() != old.Alias()) {
			deletions = append(deletions, Record{Session: old.Alias(), Kind: AliasRecord, Root: old.Root})
		}
		object := change.After
		if change.Deleted() {
			object = change.Before
		}
		record, value := describe(tx, object)
		if change.Deleted() {
			deletions = append(deletions, record)
			continue
		}
		var err error
		if record.Value, err = json.Marshal(value, jsontext.AllowInvalidUTF8(true)); err != nil {
			return nil, err
		}
		puts = append(puts, record)
		if session, ok := object.(*Session); ok && session.Alias() != "" {
			puts = append(puts, Record{Session: session.Alias(), Kind: AliasRecord, Root: session.Root, Value: []byte("{}")})
		}
	}
	return append(deletions, puts...), nil
}

func describe(tx *Tx, object any) (record Record, value any) {
	if r, ok := object.(*row); ok {
		record = Record{Session: r.session, Kind: r.kind, Key: r.key}
		if owner, ok := tx.first(sessionTable, byID, r.session).(*Session); ok {
			record.Root = owner.Root
		}
		return record, r.value
	}
	session := object.(*Session)
	record = Record{Session: session.ID, Kind: SessionRecord, Root: session.Root}
	if session.Tree != nil {
		record.Workspace, record.Expires = session.Workspace, session.Tree.Expires
	}
	return record, session
}

func changeOf(record Record) (memdb.Change, error) {
	if record.Kind == SessionRecord {
		session := &Session{}
		return memdb.Change{Table: sessionTable, After: session}, json.Unmarshal(record.Value, session)
	}
	decode, known := rowDecoders[record.Kind]
	if !known {
		return memdb.Change{}, fmt.Errorf("unknown kind %q", record.Kind)
	}
	value, err := decode(record.Value)
	return memdb.Change{Table: rowTable, After: &row{record.Session, record.Kind, record.Key, value}}, err
}

// locate returns the roots of the stored trees that hold any of the ids, and that a view lacks.
// The journal also has ids that the caller has just deleted, and no load would bring those back.
func (s *Store) locate(ctx context.Context, loaded *View, ids []string) (roots []string, err error) {
	if s.journal == nil {
		return nil, nil
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		root, err := s.journal.Locate(ctx, id)
		if err != nil {
			return nil, fmt.Errorf("reading the journal: %w", err)
		}
		if root != "" && loaded.first(sessionTable, byID, root) == nil {
			roots = append(roots, root)
		}
	}
	return roots, ctx.Err()
}

// loadAll loads the trees that pass a filter, and reports whether any was not in memory.
func (s *Store) loadAll(ctx context.Context, filter Filter) (bool, error) {
	if s.journal == nil {
		return false, nil
	}
	roots, err := s.journal.Roots(ctx, filter)
	if err != nil {
		return false, fmt.Errorf("reading the journal: %w", err)
	}
	view := s.View()
	roots = slices.DeleteFunc(roots, func(root string) bool { return view.first(sessionTable, byID, root) != nil })
	return len(roots) > 0, s.load(ctx, roots)
}

func (s *Store) load(ctx context.Context, roots []string) error {
	for _, root := range roots {
		if err := s.loadTree(ctx, root); err != nil {
			return fmt.Errorf("reading the tree of %q from the journal: %w", root, err)
		}
	}
	return nil
}

func (s *Store) loadTree(ctx context.Context, root string) error {
	held := s.lock([]int{s.stripeOf(root)})
	defer s.unlock(held)
	if s.View().first(sessionTable, byID, root) != nil {
		return nil
	}
	records, err := s.journal.Read(ctx, root)
	if err != nil {
		return err
	}
	changes := make(memdb.Changes, len(records))
	for i, record := range records {
		if changes[i], err = changeOf(record); err != nil {
			return fmt.Errorf("%s of %q: %w", record.Kind, record.Session, err)
		}
	}
	s.publish(changes, held)
	return nil
}
