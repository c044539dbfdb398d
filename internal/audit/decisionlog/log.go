package decisionlog

import (
	"hash/maphash"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/state"
)

const (
	maxQueuedBytes = 32 << 20
	entryBytes     = 64
	// Writing in batches saves a wake-up and a system call for each decision.
	batchTime = 20 * time.Millisecond
	// As many as the engine caches verdicts.
	knownBodies       = 8192
	maxKnownBodyBytes = 32 << 10
)

// Limits bound a log. The oldest segments go first.
type Limits struct {
	Bytes int64
	Age   time.Duration
}

// Log takes decisions from any goroutine without waiting, and writes them on one of its own.
type Log struct {
	known *lru.Cache[repeat, *draft]

	mu     sync.Mutex
	queue  []queued
	bytes  int
	lastID int64

	dropped    atomic.Int64
	wake       chan struct{}
	flushes    chan chan struct{}
	stop, done chan struct{}
}

// repeat is the same for decisions that are sure to have the same body.
type repeat struct {
	org, project *state.ReadSet
	notes        uint64
}

var seed = maphash.MakeSeed()

type queued struct {
	id, call string
	at       time.Time
	body     *draft
}

// Open starts a log, which makes no file until there is something to write. One process may have
// a folder open at a time. A failure to write is told to the logger, and counted as Dropped.
func Open(dir Dir, limits Limits, logger *slog.Logger) *Log {
	l := newLog()
	go l.run(newWriter(dir, limits), logger)
	return l
}

func newLog() *Log {
	l := &Log{wake: make(chan struct{}, 1), flushes: make(chan chan struct{}), stop: make(chan struct{}), done: make(chan struct{})}
	l.known, _ = lru.New[repeat, *draft](knownBodies) // the size is positive
	return l
}

// Decided is for engine.Options.OnDecision. It gives the decision its ID, unless it drops it.
func (l *Log) Decided(trace *engine.Trace) {
	body, bytes := l.bodyOf(trace)
	trace.ID = l.add(queued{at: trace.At, call: trace.Event.Call, body: body}, bytes+len(trace.Event.Call), true)
}

// bodyOf also returns how much more memory the queue will hold for it.
func (l *Log) bodyOf(trace *engine.Trace) (*draft, int) {
	key, repeats := repeatOf(trace)
	if repeats {
		if body, isKnown := l.known.Get(key); isKnown {
			return body, 0
		}
	}
	body, bytes := newDraft(trace)
	if repeats && bytes <= maxKnownBodyBytes {
		l.known.Add(key, body)
	}
	return body, bytes
}

func repeatOf(trace *engine.Trace) (key repeat, repeats bool) {
	key.org, key.project = trace.Layers[0].Nearby, trace.Project().Nearby
	// Which notes and advice go out, and which child is meant, depends on more than the verdict.
	for _, note := range trace.Items.Of(effects.Notes) {
		key.notes = key.notes*31 + maphash.Comparable(seed, [3]string{note.Layer, note.Rule, note.Subject})
	}
	return key, key.project != nil && trace.Event.Call == "" && trace.Event.Text == "" && !trace.Items.Has(effects.Advice) && !trace.Items.Has(effects.Tell) && !trace.Items.Has(effects.Delegates)
}

// Counted is for engine.Options.OnCount.
func (l *Log) Counted(at time.Time, counts []counters.Counter) {
	l.add(queued{at: at, body: &draft{body: &Body{Counts: counts}}}, draftBytes, false)
}

func (l *Log) add(entry queued, bytes int, needsID bool) (id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if bytes += entryBytes; l.bytes+bytes > maxQueuedBytes {
		l.dropped.Add(1)
	} else {
		if needsID {
			// The time makes an id that is short, and that no later daemon gives again.
			l.lastID = max(l.lastID+1, entry.at.UnixMicro())
			entry.id = strconv.FormatInt(l.lastID, 36)
		}
		l.queue, l.bytes = append(l.queue, entry), l.bytes+bytes
	}
	select {
	case l.wake <- struct{}{}:
	default:
	}
	return entry.id
}

// Dropped returns how many entries were lost since Open.
func (l *Log) Dropped() int {
	return int(l.dropped.Load())
}

// Flush returns once readers can see all that came before it.
func (l *Log) Flush() {
	flushed := make(chan struct{})
	select {
	case l.flushes <- flushed:
		<-flushed
	case <-l.done:
	}
}

// Close writes what is queued.
func (l *Log) Close() {
	close(l.stop)
	<-l.done
}

func (l *Log) run(w *writer, logger *slog.Logger) {
	defer close(l.done)
	var lastFailure string
	complain := func(err error) {
		if err != nil && err.Error() != lastFailure {
			lastFailure = err.Error()
			logger.Error("cannot keep the decision log", "error", err)
		}
	}
	defer func() { complain(w.close()) }()
	wake, batched := l.wake, (<-chan time.Time)(nil)
	for upkeep := time.After(time.Second); ; {
		select {
		case <-wake:
			wake, batched = nil, time.After(batchTime)
		case <-batched:
			wake, batched = l.wake, nil
			complain(l.drain(w))
		case flushed := <-l.flushes:
			complain(l.drain(w))
			close(flushed)
		case <-upkeep:
			upkeep = time.After(time.Hour)
			complain(w.rotate())
		case <-l.stop:
			complain(l.drain(w))
			return
		}
	}
}

// drain frees the queue's room only once the batch is written, so that the bound holds for both.
func (l *Log) drain(w *writer) error {
	l.mu.Lock()
	batch, bytes := l.queue, l.bytes
	l.queue = make([]queued, 0, len(batch))
	l.mu.Unlock()

	lost, err := w.write(batch, l.Dropped())
	l.dropped.Add(int64(lost))

	l.mu.Lock()
	defer l.mu.Unlock()
	l.bytes -= bytes
	return err
}
