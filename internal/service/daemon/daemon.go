// Package daemon serves one user's engine to hooks, plugins and other clients.
package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/org/site"
	"github.com/tmpolicy/tmpolicy/internal/service/client"
	"github.com/tmpolicy/tmpolicy/state/jetstream"
)

const expiryInterval = time.Hour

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
	// signalled ends when the process is told to end.
	signalled    context.Context
	lock         ownFile
	socket       *socketListener
	socketServer *http.Server
	// replies are the proxies that have given up their ports, and still relay a reply.
	replies sync.WaitGroup
	// requests counts those begun, and busy those not yet answered.
	requests, busy atomic.Int64
}

// Run serves until ctx ends, or a client asks it to stop. A daemon that a hook started
// then gives up its home, and returns once the replies that its proxies are relaying have ended.
func Run(ctx context.Context, config Config) error {
	d := &daemon{Config: config, signalled: ctx}
	defer d.replies.Wait()
	return d.run(ctx)
}

func (d *daemon) run(ctx context.Context) (err error) {
	var unlock func()
	if d.lock, unlock, err = lockHome(ctx, d.Home); err != nil {
		return err
	}
	defer unlock()

	if self, err := os.Executable(); err == nil {
		d.stamp = client.Stamp(self)
	}
	options := engine.Options{Policy: d.Policy, Home: string(d.Home), Logger: d.Logger}
	if d.Log.Bytes > 0 {
		d.log = decisionlog.Open(decisionlog.In(d.Home), d.Log, d.Logger)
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
	if !d.OnDemand {
		d.engine.Reload("") // so that a mistake shows at once
	}
	ctx, d.stop = context.WithCancel(ctx)
	defer d.stop()
	d.stopping = ctx.Done()

	servers, err := d.listen()
	defer func() { d.shutDown(servers) }()
	if err != nil {
		return err
	}
	if err := d.tend(ctx); err != nil {
		d.stop() // which ends the leases
		return err
	}
	if d.signalled.Err() != nil {
		d.drain(servers)
	}
	return nil
}

// tend expires old trees, until it is time to exit.
func (d *daemon) tend(ctx context.Context) error {
	// The first sweep waits, so as not to slow the hook that started the daemon.
	expiry := time.NewTimer(time.Second)
	fileCheck := time.Tick(fileCheckInterval)
	var idle <-chan time.Time
	if d.OnDemand {
		idle = time.Tick(d.IdleExit)
	}
	for seen := int64(0); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-fileCheck:
			if err := d.checkFiles(); err != nil && ctx.Err() == nil {
				return err
			}
		case <-idle:
			if d.requests.Load() == seen && d.busy.Load() == 0 {
				d.Logger.Info("exiting, since nobody is asking")
				return nil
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
