package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/tmpolicy/tmpolicy/state"
)

const (
	asideInfix = ".damaged-"
	walSuffix  = "-wal"
)

// damage is a fault in the file that SQLite itself does not see.
type damage string

func (d damage) Error() string { return string(d) }

// codeOf returns SQLite's result code without its extended part, or 0.
func codeOf(err error) int {
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

// explain tells a damaged file from a disk that is full or failing, and notes the damage.
func (j *Journal) explain(err error) error {
	if err == nil {
		return nil
	}
	code := codeOf(err)
	if _, isDamage := errors.AsType[damage](err); isDamage || code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB {
		j.damage.Store(new(err.Error()))
		return fmt.Errorf("%w: %w", state.ErrDamaged, err)
	}
	if code == codes.SQLITE_IOERR {
		err = fmt.Errorf("%w; is the disk full?", err)
	}
	return fmt.Errorf("%w: %s: %w", state.ErrUnavailable, j.path, err)
}

func (j *Journal) connect() error {
	info, err := os.Stat(j.path)
	if err != nil {
		return err
	}
	// A journal has its tables before it has its name. SQLite would take this one for new, and delete its log.
	if info.Size() == 0 {
		return damage("the file is empty")
	}
	j.file, err = openFile(j.path, false)
	return err
}

// Damaged implements state.Replaceable.
func (j *Journal) Damaged() bool {
	return j.damage.Load() != nil
}

// Replace implements state.Replaceable.
func (j *Journal) Replace(records []state.Record) error {
	j.swap.Lock()
	defer j.swap.Unlock()
	fresh := j.path + ".new"
	if err := create(fresh, records); err != nil {
		return err
	}
	_ = j.file.close() // it is damaged, and may say so again
	j.file = nil
	if cause := j.damage.Load(); cause != nil {
		aside := j.path + asideInfix + time.Now().UTC().Format("20060102T150405.000000Z")
		for _, suffix := range []string{"", walSuffix} {
			if err := unlessMissing(os.Rename(j.path+suffix, aside+suffix)); err != nil {
				return err
			}
		}
		j.log.Error("the journal was damaged, and has been set aside", "cause", *cause, "file", aside, "records_saved", len(records))
	}
	// A log that has outlived its journal would be replayed into the new one.
	if err := unlessMissing(os.Remove(j.path + walSuffix)); err != nil {
		return err
	}
	if err := os.Rename(fresh, j.path); err != nil {
		return err
	}
	if err := j.connect(); err != nil {
		return err
	}
	j.damage.Store(nil)
	return nil
}

func create(path string, records []state.Record) error {
	// SQLite would make it readable by all.
	if err := errors.Join(unlessMissing(os.Remove(path+walSuffix)), os.WriteFile(path, nil, 0o600)); err != nil {
		return err
	}
	f, err := openFile(path, true)
	if err != nil {
		return err
	}
	if err = f.write(records); err == nil {
		// Closing does this too, but would not say that the disk is full.
		_, err = f.db.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
	}
	return errors.Join(err, f.close())
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Trouble says why the last write failed, if it did, and names each damaged file until someone deletes it.
func (j *Journal) Trouble() (trouble []string) {
	if failure := j.failure.Load(); failure != nil {
		trouble = append(trouble, *failure)
	}
	dir, name := filepath.Split(j.path)
	entries, _ := os.ReadDir(filepath.Clean(dir)) // a folder that has gone holds none
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), name+asideInfix) && !strings.HasSuffix(entry.Name(), walSuffix) {
			trouble = append(trouble, fmt.Sprintf("a damaged journal was set aside as %s, and sessions may have been lost; delete that file to clear this", dir+entry.Name()))
		}
	}
	return trouble
}
