package decisionlog

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
)

type segment struct {
	path string
	// number is when it was opened, in Unix microseconds.
	number, size int64
	changed      time.Time
}

// segments lists the oldest first.
func (d Dir) segments() (segments []segment, err error) {
	entries, err := os.ReadDir(string(d))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		digits, isSegment := strings.CutSuffix(entry.Name(), segmentSuffix)
		number, numberErr := strconv.ParseInt(digits, 10, 64)
		path := filepath.Join(string(d), entry.Name())
		// On Windows a listing has a stale size for a file that is open.
		if info, infoErr := os.Stat(path); isSegment && numberErr == nil && infoErr == nil {
			segments = append(segments, segment{path, number, info.Size(), info.ModTime()})
		}
	}
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Compare(a.number, b.number) })
	return segments, err
}

// Reader reads a log that may be growing. It holds one segment's bodies at a time.
type Reader struct {
	Dir Dir
	// Since leaves out earlier entries.
	Since time.Time
	// Progress, if set, is told what share of the log has been read.
	Progress func(share float64)
	// Damaged counts the lines that could not be read. A last line that lacks its end is not one.
	Damaged int

	// Where it has got to.
	number, offset int64
	bodies         map[string]*Body
}

// Entries yields, oldest first, the entries that it has not yielded before.
func (r *Reader) Entries() iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		segments, err := r.Dir.segments()
		segments = slices.DeleteFunc(segments, func(s segment) bool { return s.number < r.number || r.isTooOld(s) })
		var done, total int64
		for _, segment := range segments {
			total += segment.size
		}
		for i := 0; err == nil && i < len(segments); i++ {
			err = r.read(segments[i], func(entry Entry) bool {
				if r.Progress != nil {
					r.Progress(min(1, float64(done+r.offset)/float64(total)))
				}
				return yield(entry, nil)
			})
			done += segments[i].size
		}
		if err != nil && !errors.Is(err, errEnough) {
			yield(Entry{}, err)
		}
	}
}

// NewestFirst yields every entry, the last one first.
func (r *Reader) NewestFirst() iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		segments, err := r.Dir.segments()
		for i := len(segments) - 1; err == nil && i >= 0 && !r.isTooOld(segments[i]); i-- {
			var entries []Entry
			r.number = 0
			err = r.read(segments[i], func(entry Entry) bool {
				entries = append(entries, entry)
				return true
			})
			for _, entry := range slices.Backward(entries) {
				if !yield(entry, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(Entry{}, err)
		}
	}
}

// isTooOld allows for file systems that keep coarse times.
func (r *Reader) isTooOld(s segment) bool {
	return s.changed.Add(2 * time.Second).Before(r.Since)
}

var errEnough = errors.New("the caller has read enough")

func (r *Reader) read(s segment, yield func(Entry) bool) error {
	if s.number != r.number {
		r.number, r.offset, r.bodies = s.number, 0, map[string]*Body{}
	}
	file, err := os.Open(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // it has just been pruned
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewReaderSize(io.NewSectionReader(file, r.offset, s.size-r.offset), 64<<10)
	for {
		text, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var found line
		isFirst, isWhole := r.offset == 0, json.Unmarshal(text, &found) == nil
		if isFirst && isWhole {
			if err := checkFormat(s.path, found.Format); err != nil {
				return err
			}
		}
		r.offset += int64(len(text))
		switch body, at := r.bodies[found.Ref], time.UnixMilli(found.At); {
		case isWhole && isFirst:
		case isWhole && found.Body != nil:
			found.Body.Digest, r.bodies[found.Ref] = found.Ref, found.Body
		case !isWhole || body == nil:
			r.Damaged++
		case !at.Before(r.Since) && !yield(Entry{found.ID, at.UTC(), found.Call, body}):
			return errEnough
		}
	}
}

// ErrNotFound is the cause when the log has no such decision.
var ErrNotFound = errors.New("not in the log")

// Find returns the decision with an id.
func (d Dir) Find(id string) (Entry, error) {
	if micros, err := strconv.ParseInt(id, 36, 64); err == nil && micros > 0 {
		// An id is a time, so most segments need not be read. The second try is for a clock that went back.
		for _, since := range []time.Time{time.UnixMicro(micros).Add(-time.Second), {}} {
			for entry, err := range (&Reader{Dir: d, Since: since}).Entries() {
				if err != nil || entry.ID == id {
					return entry, err
				}
			}
		}
	}
	return Entry{}, fmt.Errorf("decision %q is %w", id, ErrNotFound)
}

// Source returns the text that a layer's policy had.
func (d Dir) Source(layer *Layer) (policyfile.Source, error) {
	name := d.sourceFile(layer.Revision)
	text, err := os.ReadFile(name)
	if err != nil {
		return policyfile.Source{}, err
	}
	var stored storedSource
	if err := json.Unmarshal(text, &stored); err != nil {
		return policyfile.Source{}, fmt.Errorf("%s: %w", name, err)
	}
	return policyfile.Source{Dir: layer.Dir, Files: stored.Files}, checkFormat(name, stored.Format)
}
