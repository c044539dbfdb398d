// Package sqlite keeps the journal in an embedded SQLite file.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"sync/atomic"

	codes "modernc.org/sqlite/lib"

	"github.com/tmpolicy/tmpolicy/state"
)

// Journal is a state.Journal. One process at a time can have it open.
type Journal struct {
	path string
	log  *slog.Logger

	swap sync.RWMutex // guards file, which Replace changes
	file *file
	// damage is what was found wrong with the file, and failure why the last write failed.
	damage, failure atomic.Pointer[string]

	queue   sync.Mutex
	waiting *batch
	writer  sync.Mutex
}

// batch is the records of everyone who arrived while the commit before was being written.
type batch struct {
	records []state.Record
	written bool
	err     error
}

// Open opens the journal at a path, making it if need be. One that is too damaged to open is set aside.
func Open(path string, log *slog.Logger) (*Journal, error) {
	j := &Journal{path: path, log: log}
	err := j.connect()
	if errors.Is(err, fs.ErrNotExist) || errors.Is(j.explain(err), state.ErrDamaged) {
		err = j.Replace(nil)
	}
	if codeOf(err) == codes.SQLITE_CANTOPEN && len(path) > maxPath {
		err = fmt.Errorf("%w; SQLite takes a path of up to %d bytes", err, maxPath)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the journal %s: %w", path, err)
	}
	return j, nil
}

// Close closes the file.
func (j *Journal) Close() error {
	j.swap.Lock()
	defer j.swap.Unlock()
	return j.file.close()
}

// use runs something on the open file.
func (j *Journal) use(do func(*file) error) error {
	j.swap.RLock()
	defer j.swap.RUnlock()
	if j.file == nil { // Replace failed half-way
		return state.ErrDamaged
	}
	return j.explain(do(j.file))
}

// Append shares one commit among concurrent callers. It sees a write through even if the caller has gone.
func (j *Journal) Append(_ context.Context, records []state.Record, _ []*state.Entry) ([]*state.Entry, error) {
	j.queue.Lock()
	if j.waiting == nil {
		j.waiting = &batch{}
	}
	mine := j.waiting
	mine.records = append(mine.records, records...)
	j.queue.Unlock()

	j.writer.Lock()
	defer j.writer.Unlock()
	if !mine.written {
		j.queue.Lock()
		j.waiting = nil
		j.queue.Unlock()
		mine.written, mine.err = true, j.write(mine.records)
	}
	return nil, mine.err
}

// write logs only the first of a run of failures.
func (j *Journal) write(records []state.Record) error {
	err := j.use(func(f *file) error { return f.write(records) })
	switch {
	case errors.Is(err, state.ErrUnavailable) && j.failure.Swap(new(err.Error())) == nil:
		j.log.Error("cannot write the journal", "error", err)
	case err == nil && j.failure.Swap(nil) != nil:
		j.log.Info("the journal can be written again")
	}
	return err
}

// Locate implements state.Journal.
func (j *Journal) Locate(_ context.Context, id string) (root string, err error) {
	err = j.use(func(f *file) error {
		records, err := scanRecords(f.locate.Query(id))
		if len(records) > 0 {
			root = records[0].Root
		}
		return err
	})
	return root, err
}

// Read implements state.Journal.
func (j *Journal) Read(_ context.Context, root string, _ *state.Entry) (*state.Entry, error) {
	entry := &state.Entry{ID: root}
	return entry, j.use(func(f *file) (err error) {
		entry.Records, err = scanRecords(f.fetch.Query(root))
		for i := range entry.Records {
			entry.Records[i].Root = root // a row keeps the root that it had when it was written
		}
		return err
	})
}

// Shared implements state.Journal.
func (*Journal) Shared() bool {
	return false
}

// Roots implements state.Journal. With an error, it returns those that it got to.
func (j *Journal) Roots(_ context.Context, filter state.Filter) (roots []string, err error) {
	err = j.use(func(f *file) error {
		rows, err := f.list(filter)
		if err == nil {
			roots, err = scanAll(rows, func(root *string) error { return rows.Scan(root) })
		}
		return err
	})
	return roots, err
}
