package bundles

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/open-policy-agent/opa/v1/logging"
	"github.com/open-policy-agent/opa/v1/plugins"
	bundleplugin "github.com/open-policy-agent/opa/v1/plugins/bundle"
	"github.com/open-policy-agent/opa/v1/plugins/logs"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	"github.com/tmpolicy/tmpolicy/internal/base/textfile"
	"github.com/tmpolicy/tmpolicy/internal/base/yamlfile"
	"github.com/tmpolicy/tmpolicy/rules"
)

// flushTime is how long Close tries to send what is left. The next daemon may be waiting.
const flushTime = 800 * time.Millisecond

// Options configure a Feed.
type Options struct {
	// Config is the text of OPA's configuration file.
	Config []byte
	// Dir keeps the last good bundle, unless the configuration has a persistence_directory.
	Dir    string
	Logger *slog.Logger
	// OnAttempt is called after each try at fetching the bundle. It must not block.
	OnAttempt func()
}

// State is what a feed has fetched.
type State struct {
	// Policy is the last good bundle's, or nil, and Revision is from its manifest.
	Policy   *rules.Policy
	Revision string
	// Err says why the last try failed.
	Err error
}

// Feed runs OPA's plugins for bundles, status and decision logs. It is safe for concurrent use.
type Feed struct {
	options Options
	manager *plugins.Manager
	bundle  string
	state   atomic.Pointer[State]

	attempted     chan struct{}
	markAttempted func()

	logs    *logs.Plugin
	uploads uploads
}

// Start starts what the configuration asks for. A bundle stored by an earlier run is
// verified again, and is in force when it returns.
func Start(options Options) (*Feed, error) {
	registerActivator()
	f := &Feed{options: options, attempted: make(chan struct{})}
	f.markAttempted = sync.OnceFunc(func() { close(f.attempted) })
	logger := logging.NewLoggerFromSlogHandler(options.Logger.Handler(), logging.Info)
	text := expand(textfile.Decode(options.Config))
	_, err := yamlfile.ParseOne(string(text))
	if err != nil {
		return nil, err
	}
	f.manager, err = plugins.New(text, uuid.NewString(), feedStore{inmem.New(), f}, plugins.Logger(logger))
	if err != nil {
		return nil, err
	}
	if config := f.manager.Config; config.PersistenceDirectory == nil { //nolint:staticcheck // GetConfig returns a copy
		config.PersistenceDirectory = &options.Dir
	}
	if err := f.register(); err != nil {
		return nil, err
	}
	f.state.Store(&State{Err: fmt.Errorf("bundle %s has not been downloaded yet", f.bundle)})
	if err := f.manager.Start(context.Background()); err != nil {
		return nil, err
	}
	f.startUploads()
	return f, nil
}

// Bundle returns the name of the bundle, or "" if the configuration names none.
func (f *Feed) Bundle() string {
	return f.bundle
}

// State returns what has been fetched so far.
func (f *Feed) State() State {
	return *f.state.Load()
}

// Attempted is closed once the first try at fetching the bundle is over.
func (f *Feed) Attempted() <-chan struct{} {
	return f.attempted
}

func (f *Feed) noteAttempt(status bundleplugin.Status) {
	state := f.State()
	if state.Err = nil; status.Code != "" {
		state.Err = fmt.Errorf("bundle %s: %w", f.bundle, errors.Join(append([]error{errors.New(status.Message)}, status.Errors...)...))
	} else if state.Policy == nil {
		state.Err = fmt.Errorf("bundle %s: the server sent none", f.bundle)
	}
	f.state.Store(&state)
	f.markAttempted()
	if f.options.OnAttempt != nil {
		f.options.OnAttempt()
	}
}

// Close stops the plugins, after a short try at sending what they hold.
func (f *Feed) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), flushTime)
	defer cancel()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		f.stopUploads()
		f.manager.Stop(ctx)
	}()
	// A plugin that is in the middle of a request to a silent server does not heed ctx.
	select {
	case <-stopped:
	case <-ctx.Done():
	}
}

// Labels returns those in OPA's configuration, without the two that OPA adds.
func (f *Feed) Labels() map[string]string {
	labels := maps.Clone(f.manager.Labels())
	delete(labels, "id")
	delete(labels, "version")
	return labels
}
