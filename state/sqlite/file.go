package sqlite

import (
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"net/url"
	"path/filepath"

	codes "modernc.org/sqlite/lib"

	"github.com/tmpolicy/tmpolicy/state"
)

// format is the version of the tables and of the JSON in them.
// Format 2 only adds kinds of record, which an older build could not read.
const format = 2

// A commit reaches the write-ahead log before it returns, so it survives the process. Only a
// checkpoint is synced: a power cut can lose the commits since, but cannot damage the file. On
// macOS that takes fullfsync. The driver sorts these by name, and the lock must come before
// synchronous, which is the first to read the file.
const options = "_pragma=checkpoint_fullfsync(1)&_pragma=journal_size_limit(8388608)&_pragma=locking_mode(EXCLUSIVE)&_pragma=synchronous(NORMAL)"

// maxPath is SQLite's 512 bytes on Unix, less the suffixes that it and Replace add.
const maxPath = 500

const schema = `
CREATE TABLE records (
	session   TEXT NOT NULL,
	kind      TEXT NOT NULL,
	key       TEXT NOT NULL,
	root      TEXT NOT NULL,
	workspace TEXT NOT NULL,
	expires   INTEGER NOT NULL,
	value     BLOB NOT NULL,
	checksum  INTEGER NOT NULL,
	PRIMARY KEY (session, kind, key)
);
CREATE INDEX subagents ON records (root) WHERE kind = 'session' AND root != session;
CREATE INDEX clues ON records (key) WHERE kind = 'clue';
CREATE INDEX roots ON records (expires, workspace, session) WHERE expires > 0;`

// file is one open database.
type file struct {
	db                                     *sql.DB
	put, drop, locate, fetch, roots, clued *sql.Stmt
}

// openFile opens a file that exists, and gives a new one its tables.
func openFile(path string, isNew bool) (*file, error) {
	name := url.URL{Scheme: "file", Opaque: url.PathEscape(filepath.ToSlash(path)), RawQuery: options}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	f := &file{db: db}
	if isNew {
		// The file remembers the mode. Among the options it would come before the lock, and bring a shared-memory file.
		_, err = db.Exec(fmt.Sprintf(`PRAGMA journal_mode = WAL; BEGIN; %s PRAGMA user_version = %d; COMMIT`, schema, format))
	} else {
		err = f.checkFormat()
	}
	if err == nil {
		err = f.prepare()
	}
	if codeOf(err) == codes.SQLITE_ERROR { // the statements are sound, so the table is not
		err = damage(err.Error())
	}
	if err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

func (f *file) checkFormat() error {
	var version, columns int
	err := f.db.QueryRow(`SELECT user_version, (SELECT count(*) FROM pragma_table_info('records')) FROM pragma_user_version`).Scan(&version, &columns)
	switch {
	case err != nil:
		return err
	case version > format:
		return fmt.Errorf("it has format %d, and this build reads up to %d; upgrade tmpolicy", version, format)
	case version < 1 || columns != 8:
		return damage("it lacks a journal's table")
	case version < format:
		_, err = f.db.Exec(fmt.Sprintf(`PRAGMA user_version = %d`, format))
	}
	return err
}

func (f *file) prepare() (err error) {
	const records = `SELECT session, kind, key, root, value, checksum FROM records WHERE `
	for statement, query := range map[**sql.Stmt]string{
		&f.put:   `INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		&f.drop:  `DELETE FROM records WHERE session = ? AND kind = ? AND key = ?`,
		&f.roots: `SELECT session FROM records WHERE expires > 0 AND expires <= ?1 AND (?2 IS NULL OR workspace = ?2)`,
		&f.clued: `SELECT DISTINCT root FROM records WHERE kind = 'session' AND session IN (
			SELECT session FROM records WHERE kind = 'clue' AND key = ?)`,
		&f.locate: records + `session = ? AND kind IN ('session', 'alias')`,
		&f.fetch: records + `kind != 'alias' AND session IN (
			SELECT session FROM records WHERE kind = 'session' AND root != session AND root = ?1
			UNION ALL SELECT session FROM records WHERE kind = 'session' AND session = ?1 AND root = ?1)`,
	} {
		if *statement, err = f.db.Prepare(query); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) close() error {
	if f == nil {
		return nil
	}
	return f.db.Close()
}

func (f *file) write(records []state.Record) error {
	tx, err := f.db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	put, drop := tx.Stmt(f.put), tx.Stmt(f.drop)
	for _, r := range records {
		if r.Value == nil {
			_, err = drop.Exec(r.Session, r.Kind, r.Key)
		} else {
			_, err = put.Exec(r.Session, r.Kind, r.Key, r.Root, r.Workspace, max(r.Expires.UnixMilli(), 0), r.Value, checksum(&r))
		}
		if err != nil {
			return err
		}
	}
	return tx.Commit()
}

func (f *file) list(filter state.Filter) (*sql.Rows, error) {
	switch {
	case filter.Clue != "":
		return f.clued.Query(filter.Clue)
	case filter.ExpiresBefore.IsZero():
		return f.roots.Query(int64(math.MaxInt64), filter.Workspace)
	}
	return f.roots.Query(filter.ExpiresBefore.UnixMilli(), filter.Workspace)
}

// SQLite checks the shape of its pages, but not what they hold.
func checksum(r *state.Record) int64 {
	names := crc32.ChecksumIEEE([]byte(r.Session + "\x00" + r.Kind + "\x00" + r.Key + "\x00" + r.Root + "\x00"))
	return int64(crc32.Update(names, crc32.IEEETable, r.Value))
}

func scanRecords(rows *sql.Rows, err error) ([]state.Record, error) {
	if err != nil {
		return nil, err
	}
	return scanAll(rows, func(r *state.Record) error {
		var stored int64
		if err := rows.Scan(&r.Session, &r.Kind, &r.Key, &r.Root, &r.Value, &stored); err != nil || stored != checksum(r) {
			return errors.New("a record does not match its checksum")
		}
		return nil
	})
}

// scanAll returns the rows that came before any error.
func scanAll[T any](rows *sql.Rows, scan func(*T) error) (all []T, err error) {
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var one T
		if err := scan(&one); err != nil {
			return all, damage(err.Error())
		}
		all = append(all, one)
	}
	return all, rows.Err()
}
