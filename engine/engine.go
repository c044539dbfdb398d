// Package engine is tmpolicy's Go API: an event goes in, and a decision comes out.
//
// For each event the engine updates the session graph, asks the policy for its verdict on a
// snapshot, and commits what the verdict implies, provided that all it read still holds.
//
// This is the one stable package. An agent calls Decide for each event, and Plan in its place for
// each model request; the examples show both. Graph, Messages, Provisional, DecisionOf, Trace and
// the second group of Options serve tmpolicy's own commands and adapters, and may change.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/maypok86/otter/v2"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
	"github.com/tmpolicy/tmpolicy/state/sqlite"
)

const (
	verdictCacheBytes = 32 << 20
	shapeCacheBytes   = 8 << 20
	cachedFolders     = 64
	cachedSignals     = 256
)

// Options configure an Engine. The zero value runs the built-in defaults in memory.
type Options struct {
	// Policy is the folder for trees whose first event names none.
	Policy string
	// Home is where the journal and the last good policies are kept. Without it, nothing is stored.
	Home string
	// Logger hears of policies that load or fail to. It is never given prompts or arguments.
	Logger *slog.Logger
	// Now replaces time.Now, for all but the rules.
	Now func() time.Time

	// Org is the organisation's policy, which applies besides every tree's own. It may be nil.
	Org rules.Provider
	// Journal replaces the one in Home. Engines on a shared journal are replicas of each other. Close closes it.
	Journal state.Journal
	// OnDecision is called after each decision, on the caller's goroutine.
	OnDecision func(*Trace)
	// OnCount is called in the same way with what each call of Count added to the counters.
	OnCount func(time.Time, []counters.Counter)
}

// Engine decides events. It is safe for concurrent use.
type Engine struct {
	options  Options
	store    *state.Store
	folders  *lru.Cache[string, func() *rules.Folder]
	verdicts *otter.Cache[string, *evaluation]
	shapes   *otter.Cache[string, *ast.Term]
	signals  *lru.Cache[signalsKey, *ast.Term]
	totals   counters.Totals
}

// New returns an engine. A policy that does not load is no error here: see PolicyStatus.
func New(options Options) (*Engine, error) {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	if options.Now == nil {
		options.Now = time.Now
	}
	var err error
	if options.Policy != "" {
		if options.Policy, err = filepath.Abs(options.Policy); err != nil {
			return nil, err
		}
	}
	journal := options.Journal
	if options.Home != "" {
		if err := os.MkdirAll(options.Home, 0o700); err != nil {
			return nil, err
		}
	}
	if options.Home != "" && journal == nil {
		if journal, err = sqlite.Open(filepath.Join(options.Home, "journal.db"), options.Logger); err != nil {
			return nil, err
		}
	}
	e := &Engine{options: options, store: state.New(journal)}
	e.folders, _ = lru.New[string, func() *rules.Folder](cachedFolders) // the size is positive
	e.signals, _ = lru.New[signalsKey, *ast.Term](cachedSignals)
	e.verdicts = newCache(verdictCacheBytes, func(key string, ev *evaluation) uint32 { return ev.bytes(key) })
	e.shapes = newCache(shapeCacheBytes, func(key string, tools *ast.Term) uint32 {
		return uint32(256 + 2*len(key) + 64*tools.Value.(*ast.Array).Len())
	})
	return e, nil
}

func newCache[V any](bytes uint64, weigh func(string, V) uint32) *otter.Cache[string, V] {
	return otter.Must(&otter.Options[string, V]{MaximumWeight: bytes, Weigher: weigh, Executor: func(upkeep func()) { upkeep() }})
}

// Close closes the journal.
func (e *Engine) Close() error {
	return e.store.Close()
}

// Graph returns the store of the session graph, for lookups that only adapters need.
func (e *Engine) Graph() *state.Store {
	return e.store
}

// Expire forgets the trees that have been idle for longer than their policy keeps them, and returns how many.
func (e *Engine) Expire(ctx context.Context) (int, error) {
	expired, err := e.store.Expire(ctx, e.now())
	if err != nil {
		return expired, fmt.Errorf("expiring idle sessions: %w", err)
	}
	return expired, nil
}

// now is in UTC and has no monotonic part, so that it is the same after a trip through the journal.
func (e *Engine) now() time.Time {
	return e.options.Now().UTC().Round(0)
}
