// Package daemon serves one user's engine to hooks, plugins and other clients.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/org/site"
	"github.com/tmpolicy/tmpolicy/internal/service/client"
	"github.com/tmpolicy/tmpolicy/state/jetstream"
)

const (
	expiryInterval = time.Hour
	shutdownTime   = 3 * time.Second
	// A daemon on its way out holds the lock until its requests are done.
	lockTimeout = shutdownTime + time.Second
)

// Config says how to serve.
type Config struct {
	Home home.Home
	// Policy is the folder for clients that name none.
	Policy string
	// Org is where the organisation's policy comes from.
	Org site.Site
	// Listen is an address to serve on besides the socket in Home: host:port, or another socket's path.
	Listen string
	// Token is what clients on TCP must present.
	Token string
	// TLSCert and TLSKey are PEM files that make Listen speak TLS.
	TLSCert, TLSKey string
	// State names a journal to share with other replicas. Without URLs, the journal is in Home.
	State jetstream.Options
	// Drain is how long to go on serving, though not ready, once the context has ended.
	Drain time.Duration
	// Proxy is an address on which to serve the model proxy, and Upstream the URL that it forwards to.
	Proxy, Upstream string
	// OnDemand marks a daemon that a hook started. It exits after IdleExit without a request,
	// and makes way for a newer build.
	OnDemand bool
	IdleExit time.Duration
	Logger   *slog.Logger
	// Log bounds the decision log. With no bytes there is none.
	Log decisionlog.Limits
}

type daemon struct {
	Config
	engine *engine.Engine
	shared *jetstream.Journal // nil when the journal is embedded
	log    *decisionlog.Log   // nil when it is off
	stamp  int64
	stop   context.CancelFunc
	// stopping is closed once stop has been called.
	stopping <-chan struct{}
	socket   net.Listener
	// requests counts those begun, and busy those not yet answered.
	requests, busy atomic.Int64
}

// Lock takes the lock that makes a process the only one to use a home's journal.
func Lock(ctx context.Context, dir home.Home) (unlock func(), err error) {
	if err := dir.Make(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(dir.File("daemon.lock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another daemon is using %s; end it with `tmpolicy stop`", dir)
	} else if err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// Run serves until ctx ends, or a client asks it to stop.
func Run(ctx context.Context, config Config) (err error) {
	unlock, err := Lock(ctx, config.Home)
	if err != nil {
		return err
	}
	defer unlock()

	d := &daemon{Config: config}
	if self, err := os.Executable(); err == nil {
		d.stamp = client.Stamp(self)
	}
	options := engine.Options{Policy: config.Policy, Home: string(config.Home), Logger: config.Logger}
	if config.Log.Bytes > 0 {
		d.log = decisionlog.Open(decisionlog.In(config.Home), config.Log, config.Logger)
		defer d.log.Close()
		options.OnDecision, options.OnCount = d.log.Decided, d.log.Counted
	}
	layer := d.addOrg(&options)
	defer layer.Close()
	go layer.Status() // so that a bundle is on its way before the first event
	if options.Journal, err = d.openShared(ctx); err != nil {
		return err
	}
	if d.engine, err = engine.New(options); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.engine.Close()) }()
	if !config.OnDemand {
		d.engine.Reload("") // so that a mistake shows at once
	}
	signalled := ctx
	ctx, d.stop = context.WithCancel(ctx)
	defer d.stop()
	d.stopping = ctx.Done()

	servers, err := d.listen()
	defer func() { d.shutDown(servers) }()
	if err != nil {
		return err
	}
	d.tend(ctx)
	if signalled.Err() != nil {
		d.drain(servers)
	}
	return nil
}

// tend expires old trees, until it is time to exit.
func (d *daemon) tend(ctx context.Context) {
	// The first sweep waits, so as not to slow the hook that started the daemon.
	expiry := time.NewTimer(time.Second)
	var idle <-chan time.Time
	if d.OnDemand {
		idle = time.Tick(d.IdleExit)
	}
	for seen := int64(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-idle:
			if d.requests.Load() == seen && d.busy.Load() == 0 {
				d.Logger.Info("exiting, since nobody is asking")
				return
			}
			seen = d.requests.Load()
		case <-expiry.C:
			if expired, err := d.engine.Expire(ctx); err != nil && ctx.Err() == nil {
				d.Logger.Error("cannot expire sessions", "error", err)
			} else if expired > 0 {
				d.Logger.Info("expired idle trees", "count", expired)
			}
			expiry.Reset(expiryInterval)
		}
	}
}

func (d *daemon) shutDown(servers []*http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTime)
	defer cancel()
	for _, server := range servers {
		if server.Shutdown(ctx) != nil {
			_ = server.Close() // cuts off those that took too long
		}
	}
}
