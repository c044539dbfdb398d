package decisionlog

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	lru "github.com/hashicorp/golang-lru/v2"
	atomicfile "github.com/natefinch/atomic"

	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/rules"
)

const (
	// A reader holds one segment's bodies at a time.
	maxSegmentBytes = 4 << 20
	// A segment takes no more than this share of the limits, since it goes whole.
	segmentsPerLog = 16
	knownPolicies  = 64
)

// writer appends to the newest segment. It is for one goroutine.
type writer struct {
	dir     Dir
	limits  Limits
	phrases *lru.Cache[string, *phrases]
	// told is how many dropped entries the log accounts for.
	told int

	// The open segment, if any. A segment is never reopened, so nothing follows a torn line.
	file   *os.File
	opened time.Time
	size   int64
	// has holds the digests of its bodies, and the revisions that they name.
	has     map[string]bool
	pending []byte
}

func newWriter(dir Dir, limits Limits) *writer {
	w := &writer{dir: dir, limits: limits}
	w.phrases, _ = lru.New[string, *phrases](knownPolicies) // the size is positive
	return w
}

func (w *writer) phrasesOf(policy *rules.Policy) *phrases {
	known, ok := w.phrases.Get(policy.Revision)
	if !ok {
		known = newPhrases(stringsOf(policy))
		w.phrases.Add(policy.Revision, known)
	}
	return known
}

// write appends a batch, after a count of any entries newly dropped, and returns how many it lost.
func (w *writer) write(batch []queued, dropped int) (lost int, err error) {
	if dropped > w.told {
		counts := []counters.Counter{{Label: counters.Label{Name: Dropped}, Value: dropped - w.told}}
		if _, err = w.write([]queued{{at: time.Now(), body: &draft{body: &Body{Counts: counts}}}}, 0); err != nil {
			return len(batch), err
		}
		w.told = dropped
	}
	written := 0
	for i, entry := range batch {
		if failure := entry.body.encode(w.phrasesOf); failure != nil {
			lost, err = lost+1, failure
		} else if failure := w.add(entry); failure != nil {
			return len(batch) - written, errors.Join(failure, w.close())
		}
		isFull := w.size+int64(len(w.pending)) >= min(maxSegmentBytes, w.limits.Bytes/segmentsPerLog)
		if !isFull && i < len(batch)-1 {
			continue
		}
		if failure := w.flush(); failure != nil {
			return len(batch) - written, errors.Join(failure, w.close())
		}
		if written = i + 1; isFull {
			err = errors.Join(err, w.close(), w.prune())
		}
	}
	return lost, err
}

func (w *writer) add(entry queued) error {
	if w.file == nil {
		if err := w.open(); err != nil {
			return err
		}
	}
	body := entry.body
	if !w.has[body.digest] {
		for _, source := range body.sources {
			if err := w.keepSource(source); err != nil {
				return err
			}
		}
		w.has[body.digest] = true
		w.pending = fmt.Appendf(w.pending, "{\"ref\":%q,\"body\":%s}\n", body.digest, body.encoded)
	}
	w.pending = entry.appendTo(w.pending)
	return nil
}

// appendTo is the whole cost of a decision that repeats, so it spells the JSON out.
func (entry queued) appendTo(out []byte) []byte {
	out = append(out, '{')
	if entry.id != "" {
		out = append(append(append(out, `"id":"`...), entry.id...), `",`...)
	}
	out = strconv.AppendInt(append(out, `"at":`...), entry.at.UnixMilli(), 10)
	out = append(append(append(out, `,"ref":"`...), entry.body.digest...), '"')
	if entry.call != "" {
		out, _ = jsontext.AppendQuote(append(out, `,"call":`...), entry.call) // it mends invalid UTF-8
	}
	return append(out, "}\n"...)
}

// open names a segment after the newest, so that names keep their order when the clock goes back.
func (w *writer) open() (err error) {
	if err := os.MkdirAll(w.dir.sources(), 0o700); err != nil {
		return err
	}
	segments, err := w.dir.segments()
	if err != nil {
		return err
	}
	number := time.Now().UnixMicro()
	if len(segments) > 0 {
		number = max(number, segments[len(segments)-1].number+1)
	}
	name := filepath.Join(string(w.dir), strconv.FormatInt(number, 10)+segmentSuffix)
	if w.file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return err
	}
	w.opened, w.has = time.Now(), map[string]bool{}
	w.pending = fmt.Appendf(w.pending, "{\"format\":%d}\n", format)
	return nil
}

// keepSource stores a revision, or marks the stored one as needed by this segment too.
func (w *writer) keepSource(source revision) error {
	if w.has[source.id] {
		return nil
	}
	name := w.dir.sourceFile(source.id)
	if _, err := os.Stat(name); err != nil {
		text, err := json.Marshal(storedSource{format, source.files}, encoding)
		if err != nil {
			return err
		}
		if err := atomicfile.WriteFile(name, bytes.NewReader(text)); err != nil {
			return err
		}
	}
	w.has[source.id] = true
	return os.Chtimes(name, time.Time{}, time.Now())
}

func (w *writer) flush() error {
	if len(w.pending) == 0 {
		return nil
	}
	written, err := w.file.Write(w.pending)
	w.size, w.pending = w.size+int64(written), w.pending[:0]
	return err
}

func (w *writer) close() error {
	file := w.file
	if w.file, w.size, w.pending = nil, 0, w.pending[:0]; file == nil {
		return nil
	}
	return file.Close()
}

// rotate ends a segment that has been open for long, so that it can expire.
func (w *writer) rotate() (err error) {
	if time.Since(w.opened) > w.limits.Age/segmentsPerLog {
		err = w.close()
	}
	return errors.Join(err, w.prune())
}

// prune leaves room for one more segment, and removes the sources that no segment needs.
func (w *writer) prune() error {
	segments, err := w.dir.segments()
	if err != nil {
		return err
	}
	sources, _ := os.ReadDir(w.dir.sources()) // there are none before the first segment
	room, oldest := w.limits.Bytes-min(maxSegmentBytes, w.limits.Bytes/segmentsPerLog), time.Now()
	for _, segment := range slices.Backward(segments) {
		isOpen := w.file != nil && w.file.Name() == segment.path
		if room -= segment.size; !isOpen && (room < 0 || time.Since(segment.changed) > w.limits.Age) {
			err = errors.Join(err, remove(segment.path))
		} else {
			oldest = time.UnixMicro(segment.number)
		}
	}
	for _, source := range sources {
		// Some file systems keep times only to the nearest two seconds.
		if info, infoErr := source.Info(); infoErr == nil && info.ModTime().Before(oldest.Add(-2*time.Second)) {
			err = errors.Join(err, remove(filepath.Join(w.dir.sources(), source.Name())))
		}
	}
	return err
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
