// Package org follows an organisation's policy, from a folder or a bundle, and keeps the last good one.
package org

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/org/bundles"
	"github.com/tmpolicy/tmpolicy/internal/org/site"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/rules"
)

// firstFetchTime is how long a machine that has never had a policy waits for its first bundle.
const firstFetchTime = 1500 * time.Millisecond

// Options configure a Layer.
type Options struct {
	Site site.Site
	// Home keeps the last good policy. Without it, nothing is stored.
	Home home.Home
	// Inherit takes the site that the last daemon in Home was given, unless the system has a policy.
	// So a daemon that a hook starts cannot drop the layer of the one that it replaces.
	Inherit bool
	// Offline fetches, uploads and stores nothing. A bundle is the one that the daemon last stored.
	Offline bool
	Logger  *slog.Logger
}

// Layer is the organisation's rules.Provider. It is safe for concurrent use.
type Layer struct {
	options   Options
	inherited site.Site
	current   atomic.Pointer[finding]
	feed      atomic.Pointer[bundles.Feed]
	// due is when the files are to be looked at again, as time since opened.
	due    atomic.Int64
	opened time.Time
	first  sync.Once

	looking sync.Mutex
	closed  bool
	record  record
	folder  *rules.Folder
	// config is the text that was last tried, and configErr why it was refused.
	config    []byte
	configErr error
	closing   sync.WaitGroup
}

// finding is what is in force, and where from. Its status is nil when there is no layer.
type finding struct {
	name   string
	status *rules.Status
}

// Open returns a layer, which first looks for its policy when it is asked.
func Open(options Options) *Layer {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler)).With("layer", effects.OrgLayer)
	l := &Layer{options: options, opened: time.Now(), record: readRecord(options)}
	if options.Inherit {
		l.inherited = l.record.Site
	}
	l.current.Store(&finding{})
	return l
}

// Name implements rules.Provider.
func (l *Layer) Name() string {
	return l.current.Load().name
}

// Status implements rules.Provider. While one caller looks for changes, the others go on.
func (l *Layer) Status() *rules.Status {
	l.first.Do(l.refresh)
	if time.Since(l.opened) > time.Duration(l.due.Load()) && l.looking.TryLock() {
		defer l.looking.Unlock()
		l.update()
	}
	return l.current.Load().status
}

// Decided is for engine.Options.OnDecision. It uploads the decision, if OPA's configuration says to.
func (l *Layer) Decided(trace *engine.Trace) {
	if feed := l.feed.Load(); feed != nil {
		feed.Decided(trace)
	}
}

// Close stops OPA's plugins.
func (l *Layer) Close() {
	l.looking.Lock()
	l.closed = true
	l.replaceFeed(nil)
	l.looking.Unlock()
	l.closing.Wait()
}

func (l *Layer) refresh() {
	l.looking.Lock()
	defer l.looking.Unlock()
	l.update()
}

func (l *Layer) update() {
	if l.closed {
		return
	}
	before, found := l.current.Load(), l.look()
	if old := before.status; old != nil && found.status != nil && isSame(old, found.status) {
		found.status = old // so that cached verdicts stay good
	}
	l.current.Store(&found)
	l.due.Store(int64(time.Since(l.opened) + rules.ReloadInterval))
}

func isSame(a, b *rules.Status) bool {
	return a.Policy == b.Policy && maps.Equal(a.Labels, b.Labels) && fmt.Sprint(a.Err) == fmt.Sprint(b.Err) && fmt.Sprint(a.Stale) == fmt.Sprint(b.Stale)
}

func (l *Layer) site() site.Site {
	if system := (site.Site{}); l.options.Site != system || system.HoldsPolicy() || system.HasConfig() {
		return l.options.Site
	}
	return l.inherited
}

func (l *Layer) look() finding {
	place := l.site()
	if place.IsOff() {
		l.replaceFeed(nil)
		l.config = nil
		l.keep(record{Site: place})
		return finding{}
	}
	if l.record.Site != place {
		l.keep(record{Site: place})
	}
	if err := place.CheckOwner(); err != nil {
		return finding{cmp.Or(l.record.Name, place.Folder()), &rules.Status{Policy: l.lastGood(), Err: err}}
	}
	configErr := l.followConfig(place)
	name, status := place.Folder(), rules.Status{}
	switch feed := l.feed.Load(); {
	case feed != nil && feed.Bundle() != "":
		name, status = l.fromBundle(feed)
	case l.options.Offline && place.NamesBundle():
		if l.record.Source == nil {
			status.Err = fmt.Errorf("%s names a bundle, and no daemon has fetched it; run `tmpolicy doctor`", place.ConfigFile())
		}
	case configErr != nil && place.NamesBundle():
	case place.HoldsPolicy():
		status = l.fromFolder(name)
	case place.Dir != "":
		status.Err = fmt.Errorf("%s is missing, or holds no policy", name)
	case l.record.Source != nil:
		status.Err = fmt.Errorf("%s is missing, or holds no policy; to remove the organisation's policy, create the file %s", name, place.OffSwitch())
	case configErr == nil:
		return finding{}
	}
	status.Err = errors.Join(configErr, status.Err)
	if status.Policy != nil {
		l.keepPolicy(name, status.Policy)
	} else if status.Policy = l.lastGood(); status.Policy != nil {
		name = l.record.Name
	} else {
		status = rules.Status{Err: cmp.Or(errors.Join(status.Err, status.Stale), errors.New("the stored policy does not load"))}
	}
	if feed := l.feed.Load(); feed != nil {
		status.Labels = feed.Labels()
	}
	return finding{name, &status}
}

func (l *Layer) fromFolder(dir string) rules.Status {
	if l.folder == nil || l.folder.Name() != dir {
		l.folder = rules.OpenFolder(dir, "", l.options.Logger)
	}
	l.folder.Reload()
	status := *l.folder.Status()
	if status.Policy != nil && len(status.Policy.Source.Files) == 0 {
		return rules.Status{Err: cmp.Or(status.Err, fmt.Errorf("%s holds no policy", dir))}
	}
	return status
}

func (l *Layer) fromBundle(feed *bundles.Feed) (name string, _ rules.Status) {
	state := feed.State()
	if name = "bundle " + feed.Bundle(); state.Revision != "" {
		name += "@" + state.Revision
	}
	return name, rules.Status{Policy: state.Policy, Stale: state.Err}
}

// followConfig restarts OPA's plugins when their configuration changes. A broken one leaves them as they are.
func (l *Layer) followConfig(place site.Site) error {
	if l.options.Offline {
		return nil
	}
	if !place.HasConfig() {
		l.replaceFeed(nil)
		l.config = nil
		return nil
	}
	text, err := os.ReadFile(place.ConfigFile())
	if err != nil {
		return err
	}
	if l.config == nil || !bytes.Equal(text, l.config) {
		l.config, l.configErr = text, nil
		if err := l.startFeed(text); err != nil {
			l.configErr = fmt.Errorf("%s: %w", place.ConfigFile(), err)
			l.options.Logger.Error("OPA's configuration does not load", "error", l.configErr)
		}
	}
	return l.configErr
}

func (l *Layer) startFeed(config []byte) error {
	feed, err := bundles.Start(bundles.Options{
		Config: config, Dir: l.options.Home.File("opa"), Logger: l.options.Logger, OnAttempt: func() { go l.refresh() },
	})
	if err != nil {
		return err
	}
	l.replaceFeed(feed)
	if feed.Bundle() != "" && feed.State().Policy == nil && l.record.Source == nil {
		l.current.Store(&finding{"bundle " + feed.Bundle(), &rules.Status{Err: feed.State().Err}})
		select {
		case <-feed.Attempted():
		case <-time.After(firstFetchTime):
		}
	}
	return nil
}

func (l *Layer) replaceFeed(feed *bundles.Feed) {
	if old := l.feed.Swap(feed); old != nil {
		l.closing.Go(old.Close)
	}
}
