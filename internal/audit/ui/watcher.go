package ui

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/audit/inspect"
	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
	"github.com/tmpolicy/tmpolicy/rules"
)

const (
	knownOutcomes  = 1 << 14
	maxMatrixTools = 200
)

// watcher follows the log, and keeps what the page shows of it.
type watcher struct {
	Options

	mu       sync.Mutex
	reader   decisionlog.Reader
	outcomes *lru.Cache[string, *inspect.Outcome]
	// sessions is nil while the graph may have changed.
	sessions  []engine.Session
	histories map[string]*history
	totals    counters.Totals
	saved     savings
	// offered holds the tools seen in requests, by policy folder.
	offered map[string]map[string]bool
}

func newWatcher(options Options) *watcher {
	w := &watcher{
		Options: options, reader: decisionlog.Reader{Dir: options.Log},
		histories: map[string]*history{}, saved: savings{}, offered: map[string]map[string]bool{},
	}
	if options.Policy != "" {
		w.offered[options.Policy] = map[string]bool{}
	}
	w.outcomes, _ = lru.New[string, *inspect.Outcome](knownOutcomes) // the size is positive
	return w
}

// overview is all that the page polls for.
type overview struct {
	Running  bool            `json:"running"`
	Sessions []sessionRow    `json:"sessions"`
	Totals   inspect.Figures `json:"totals"`
	Saved    chart           `json:"saved"`
	Policies []string        `json:"policies"`
}

type sessionRow struct {
	engine.Session
	activity
}

func (w *watcher) overview(ctx context.Context) (view overview, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if view.Running, err = w.Flush(); err != nil {
		return view, err
	}
	if err := w.follow(); err != nil {
		return view, err
	}
	// With no daemon, listing the sessions takes its lock, so that is done only after a change.
	if view.Running || w.sessions == nil {
		if w.sessions, err = w.Sessions(ctx); err != nil {
			return view, err
		}
	}
	live := make(map[string]*history, len(w.sessions))
	for _, session := range w.sessions {
		row := sessionRow{Session: session}
		if past := w.histories[session.ID]; past != nil {
			live[session.ID], row.activity = past, past.activity
		}
		view.Sessions = append(view.Sessions, row)
	}
	w.histories = live
	view.Totals, view.Saved, view.Policies = inspect.Figures{}, w.saved.chart(), slices.Sorted(maps.Keys(w.offered))
	for _, counter := range w.totals.Report().Counters {
		view.Totals[counter.Name] += counter.Value
	}
	return view, nil
}

func (w *watcher) follow() error {
	for entry, err := range w.reader.Entries() {
		if err != nil {
			return err
		}
		w.sessions = nil
		w.totals.Add(entry.Counts)
		w.saved.add(entry.At, engine.Report{Counters: entry.Counts}.Total(counters.TokensSaved))
		if entry.ID == "" {
			continue
		}
		outcome, isKnown := w.outcomes.Get(entry.Digest)
		if !isKnown {
			outcome = new(inspect.OutcomeOf(entry.Body))
			w.outcomes.Add(entry.Digest, outcome)
			w.noteTools(entry.Layers)
		}
		if w.histories[entry.Session] == nil {
			w.histories[entry.Session] = &history{}
		}
		w.histories[entry.Session].add(entry.ID, entry.At, outcome)
	}
	return nil
}

func (w *watcher) noteTools(layers []decisionlog.Layer) {
	for _, layer := range layers {
		var input struct {
			Tools []string `json:"tools"`
		}
		if layer.Name != effects.ProjectLayer || json.Unmarshal(layer.Input, &input) != nil {
			continue
		}
		if w.offered[layer.Dir] == nil {
			w.offered[layer.Dir] = map[string]bool{}
		}
		for _, tool := range input.Tools {
			if len(w.offered[layer.Dir]) < maxMatrixTools {
				w.offered[layer.Dir][tool] = true
			}
		}
	}
}

// history returns what stood out in a session, newest first.
func (w *watcher) history(session string) (runs []run) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if past := w.histories[session]; past != nil {
		runs = slices.Clone(past.runs)
		slices.Reverse(runs)
	}
	return runs
}

// matrix reads a folder as it is now, but only one that the user or the log has named.
func (w *watcher) matrix(ctx context.Context, dir string) (inspect.Matrix, error) {
	w.mu.Lock()
	seen, isKnown := w.offered[dir]
	offered := slices.Collect(maps.Keys(seen))
	w.mu.Unlock()
	var source policyfile.Source
	var err error
	if dir != "" && !isKnown {
		err = fmt.Errorf("the folder %q is %w", dir, decisionlog.ErrNotFound)
	} else if dir != "" {
		source, err = policyfile.ReadFolder(dir)
	}
	if err != nil {
		return inspect.Matrix{}, err
	}
	policy, err := rules.Compile(source)
	if err != nil {
		return inspect.Matrix{}, err
	}
	return inspect.MatrixOf(ctx, policy, offered)
}
