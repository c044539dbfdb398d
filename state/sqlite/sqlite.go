// Package sqlite keeps the journal in an embedded SQLite file.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	_ "modernc.org/sqlite" // the driver

	"github.com/tmpolicy/tmpolicy/state"
)

// format is the version of the tables and of the JSON in them.
const format = 1

// A commit reaches the write-ahead log before it returns, so it survives the process. It is not
// synced each time: a power cut can lose the last few, but cannot damage the file.
const options = "_pragma=locking_mode(EXCLUSIVE)&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)"

const schema = `
CREATE TABLE records (
	session   TEXT NOT NULL,
	kind      TEXT NOT NULL,
	key       TEXT NOT NULL,
	root      TEXT NOT NULL,
	workspace TEXT NOT NULL,
	expires   INTEGER NOT NULL,
	value     BLOB NOT NULL,
	PRIMARY KEY (session, kind, key)
);
CREATE INDEX subagents ON records (root) WHERE kind = 'session' AND root != session;
CREATE INDEX roots ON records (expires, workspace, session) WHERE expires > 0;`

// Journal is a state.Journal. One process at a time can have it open.
type Journal struct {
	db                       *sql.DB
	put, drop, locate, fetch *sql.Stmt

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

// Open opens the journal at a path, making it if need be.
func Open(path string) (*Journal, error) {
	j := &Journal{}
	if err := j.open(path); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the journal %s: %w", path, err), j.Close())
	}
	return j, nil
}

func (j *Journal) open(path string) error {
	// SQLite would make it readable by all.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	name := url.URL{Scheme: "file", Opaque: url.PathEscape(filepath.ToSlash(path)), RawQuery: options}
	if j.db, err = sql.Open("sqlite", name.String()); err != nil {
		return err
	}
	j.db.SetMaxOpenConns(1)
	if err := j.migrate(); err != nil {
		return err
	}
	for statement, query := range map[**sql.Stmt]string{
		&j.put:    `INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)`,
		&j.drop:   `DELETE FROM records WHERE session = ? AND kind = ? AND key = ?`,
		&j.locate: `SELECT root FROM records WHERE session = ? AND kind IN ('session', 'alias')`,
		&j.fetch: `SELECT session, kind, key, value FROM records WHERE kind != 'alias' AND session IN (
			SELECT session FROM records WHERE kind = 'session' AND root != session AND root = ?1
			UNION ALL SELECT session FROM records WHERE kind = 'session' AND session = ?1 AND root = ?1)`,
	} {
		if *statement, err = j.db.Prepare(query); err != nil {
			return err
		}
	}
	return nil
}

func (j *Journal) migrate() error {
	var version int
	if err := j.db.QueryRow(`PRAGMA user_version`).Scan(&version); err != nil {
		return err
	}
	switch version {
	case 0:
		_, err := j.db.Exec(fmt.Sprintf(`BEGIN; %s PRAGMA user_version = %d; COMMIT`, schema, format))
		return err
	case format:
		return nil
	}
	return fmt.Errorf("it has format %d, and this build reads up to %d; upgrade tmpolicy", version, format)
}

// Close closes the file.
func (j *Journal) Close() error {
	if j.db == nil {
		return nil
	}
	return j.db.Close()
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

func (j *Journal) write(records []state.Record) error {
	tx, err := j.db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	put, drop := tx.Stmt(j.put), tx.Stmt(j.drop)
	for _, r := range records {
		if r.Value == nil {
			_, err = drop.Exec(r.Session, r.Kind, r.Key)
		} else {
			_, err = put.Exec(r.Session, r.Kind, r.Key, r.Root, r.Workspace, max(r.Expires.UnixMilli(), 0), r.Value)
		}
		if err != nil {
			return err
		}
	}
	return tx.Commit()
}

// Locate implements state.Journal.
func (j *Journal) Locate(_ context.Context, id string) (root string, err error) {
	if err = j.locate.QueryRow(id).Scan(&root); errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return root, err
}

// Read implements state.Journal.
func (j *Journal) Read(_ context.Context, root string, _ *state.Entry) (*state.Entry, error) {
	rows, err := j.fetch.Query(root)
	if err != nil {
		return nil, err
	}
	records, err := scanAll(rows, func(r *state.Record) error {
		r.Root = root
		return rows.Scan(&r.Session, &r.Kind, &r.Key, &r.Value)
	})
	return &state.Entry{ID: root, Records: records}, err
}

// Shared implements state.Journal.
func (*Journal) Shared() bool {
	return false
}

// Roots implements state.Journal.
func (j *Journal) Roots(_ context.Context, filter state.Filter) ([]string, error) {
	before := int64(math.MaxInt64)
	if !filter.ExpiresBefore.IsZero() {
		before = filter.ExpiresBefore.UnixMilli()
	}
	rows, err := j.db.Query(`SELECT session FROM records WHERE expires > 0 AND expires <= ?1 AND (?2 IS NULL OR workspace = ?2)`,
		before, filter.Workspace)
	if err != nil {
		return nil, err
	}
	return scanAll(rows, func(root *string) error { return rows.Scan(root) })
}

func scanAll[T any](rows *sql.Rows, scan func(*T) error) (all []T, err error) {
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var one T
		if err := scan(&one); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}
