package state

import (
	"bytes"
	"context"
	"errors"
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
	//
	// A shared journal needs a basis: the entries of the trees that the records change, of the ids
	// that they take, and of any others that must stand as they were read. It gives each a new
	// version, or fails with ErrConflict if another writer has. It returns the new entries, if it knows them.
	Append(ctx context.Context, records []Record, basis []*Entry) ([]*Entry, error)
	// Locate returns the root of the tree that holds an id or alias, or "".
	Locate(ctx context.Context, id string) (root string, err error)
	// Read returns what is under an id. A shared journal returns known, which may be nil, if that still stands.
	Read(ctx context.Context, id string, known *Entry) (*Entry, error)
	// Roots lists the trees that pass a filter.
	Roots(ctx context.Context, filter Filter) ([]string, error)
	// Shared reports whether other processes write to the journal too.
	Shared() bool
	Close() error
}

var (
	// ErrConflict says that a basis was out of date, and that nothing was stored.
	ErrConflict = errors.New("another replica wrote first")
	// ErrUnavailable is the cause when the disk is full or failing, or a shared journal refuses or does not answer in time.
	ErrUnavailable = errors.New("the session journal is unavailable")
)

// Entry is what a journal had under an id at one moment. It does not change.
type Entry struct {
	ID string
	// Records are the tree's, if the id is a root's.
	Records []Record

	// The rest is set by a shared journal. Root is that of the tree which holds the id, or "".
	Root string
	// Version grows with each write, and Memo is the journal's own.
	Version uint64
	Memo    any
}

// Filter picks trees. The zero Filter picks all.
type Filter struct {
	Workspace     *string
	ExpiresBefore time.Time
	// Clue goes with no other field. It picks the trees in which it is one of a session's
	// LiveBriefs, or the Opening of a proxied Conversation.
	Clue string
}

// The kinds of Record, besides the names of the tables.
const (
	SessionRecord = "session"
	aliasRecord   = "alias"
	// A ClueRecord has Filter.Clue as its key.
	ClueRecord = "clue"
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

// RecordKey is what a record replaces another by.
type RecordKey struct{ Session, Kind, Key string }

// Identity returns the record's key.
func (r Record) Identity() RecordKey {
	return RecordKey{r.Session, r.Kind, r.Key}
}

// Names reports whether the record gives its tree an id, which is then its Session.
func (r Record) Names() bool {
	return r.Kind == SessionRecord || r.Kind == aliasRecord
}

// Diff returns the records that turn one set into another, the deletions first.
func Diff(before, after []Record) []Record {
	gone := make(map[RecordKey][]byte, len(before))
	for _, record := range before {
		gone[record.Identity()] = record.Value
	}
	var deletions, puts []Record
	for _, record := range after {
		if !bytes.Equal(gone[record.Identity()], record.Value) {
			puts = append(puts, record)
		}
		delete(gone, record.Identity())
	}
	for key := range gone {
		deletions = append(deletions, Record{Session: key.Session, Kind: key.Kind, Key: key.Key})
	}
	return append(deletions, puts...)
}

// recordsOf lists the deletions first, since an alias may pass from one session to another.
func recordsOf(tx *Tx, changes memdb.Changes) ([]Record, error) {
	var deletions, puts []Record
	for _, change := range changes {
		kept := lookupsOf(change.After)
		for _, old := range lookupsOf(change.Before) {
			if !slices.ContainsFunc(kept, func(r Record) bool { return r.Identity() == old.Identity() }) {
				deletions = append(deletions, old)
			}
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
		for _, lookup := range kept {
			lookup.Root, lookup.Value = record.Root, []byte("{}")
			puts = append(puts, lookup)
		}
	}
	return append(deletions, puts...), nil
}

// lookupsOf returns the records by which a journal finds a tree. They say nothing that the object does not.
func lookupsOf(object any) (records []Record) {
	switch object := object.(type) {
	case *Session:
		if alias := object.Alias(); alias != "" {
			records = append(records, Record{Session: alias, Kind: aliasRecord})
		}
		for _, brief := range object.LiveBriefs() {
			records = append(records, Record{Session: object.ID, Kind: ClueRecord, Key: brief})
		}
	case *row:
		if talk, ok := object.value.(*Conversation); ok && talk.Proxied && talk.Opening != "" {
			records = append(records, Record{Session: object.session, Kind: ClueRecord, Key: talk.Opening})
		}
	}
	return records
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

// changeOf is what a record, other than a lookup, does to memory.
func changeOf(record Record) (change memdb.Change, err error) {
	decode, isRow := rowDecoders[record.Kind]
	switch {
	case record.Kind == SessionRecord && record.Value == nil:
		change = memdb.Change{Table: sessionTable, Before: &Session{ID: record.Session}}
	case record.Kind == SessionRecord:
		change = memdb.Change{Table: sessionTable, After: &Session{}}
		err = json.Unmarshal(record.Value, change.After)
	case !isRow:
		err = errors.New("this build does not know that kind of record")
	case record.Value == nil:
		change = memdb.Change{Table: rowTable, Before: &row{record.Session, record.Kind, record.Key, nil}}
	default:
		decoded := &row{record.Session, record.Kind, record.Key, nil}
		decoded.value, err = decode(record.Value)
		change = memdb.Change{Table: rowTable, After: decoded}
	}
	if err != nil {
		return change, fmt.Errorf("%s of %q: %w", record.Kind, record.Session, err)
	}
	return change, nil
}

func changesOf(records []Record) (memdb.Changes, error) {
	changes := make(memdb.Changes, 0, len(records))
	for _, record := range records {
		if record.Kind == aliasRecord || record.Kind == ClueRecord {
			continue
		}
		change, err := changeOf(record)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	return changes, nil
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

// Roots lists the stored trees that pass a filter. A store with no journal lists all its trees.
func (s *Store) Roots(ctx context.Context, filter Filter) (roots []string, err error) {
	if s.journal == nil {
		for _, root := range s.View().roots() {
			roots = append(roots, root.ID)
		}
		return roots, nil
	}
	if err := s.withRecovery(ctx, func() (err error) {
		roots, err = s.journal.Roots(ctx, filter)
		return err
	}); err != nil {
		return nil, fmt.Errorf("reading the journal: %w", err)
	}
	return roots, nil
}

// notLoaded returns the roots of the stored trees that pass a filter, and that a view lacks.
func (s *Store) notLoaded(ctx context.Context, view *View, filter Filter) ([]string, error) {
	if s.journal == nil {
		return nil, nil
	}
	roots, err := s.Roots(ctx, filter)
	return slices.DeleteFunc(roots, func(root string) bool { return view.first(sessionTable, byID, root) != nil }), err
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
	entry, err := s.journal.Read(ctx, root, nil)
	if err != nil {
		return err
	}
	changes, err := changesOf(entry.Records)
	if err != nil {
		return err
	}
	s.publish(changes, held)
	s.loads.Add(1)
	return nil
}
