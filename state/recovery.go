package state

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/go-memdb"
)

// ErrDamaged is the cause when a journal no longer holds what was written to it.
var ErrDamaged = errors.New("the session journal is damaged")

// Replaceable is a Journal that can start again after ErrDamaged.
type Replaceable interface {
	// Damaged reports whether damage has been found since the last Replace.
	Damaged() bool
	// Replace sets the damaged journal aside, and starts one that holds the records.
	Replace(records []Record) error
}

// withRecovery runs do, and if that finds the journal damaged, again on a sound one.
func (s *Store) withRecovery(ctx context.Context, do func() error) error {
	err := do()
	if !errors.Is(err, ErrDamaged) {
		return err
	}
	if journal, ok := s.journal.(Replaceable); ok {
		if failure := s.replaceJournal(context.WithoutCancel(ctx), journal); failure != nil {
			return fmt.Errorf("%w: %w, and cannot be replaced: %w", ErrUnavailable, err, failure)
		}
		return do()
	}
	return err
}

// replaceJournal saves the trees that are in memory, and all others that can still be read whole.
func (s *Store) replaceJournal(ctx context.Context, journal Replaceable) error {
	s.recovering.Lock()
	defer s.recovering.Unlock()
	if !journal.Damaged() {
		return nil
	}
	roots, err := s.journal.Roots(ctx, Filter{})
	for _, root := range roots {
		if err == nil || errors.Is(err, ErrDamaged) {
			err = s.loadTree(ctx, root)
		}
	}
	if err != nil && !errors.Is(err, ErrDamaged) {
		return err
	}

	defer s.unlock(s.lock(s.stripesOf(&Tx{exclusive: true})))
	everything := &Tx{View: *s.View()}
	var changes memdb.Changes
	for _, table := range []string{sessionTable, rowTable} {
		for _, object := range collect[any](&everything.View, table, byID) {
			changes = append(changes, memdb.Change{Table: table, After: object})
		}
	}
	records, err := recordsOf(everything, changes)
	if err != nil {
		return err
	}
	return journal.Replace(records)
}
