// Package proxy is a reverse proxy to a model provider that applies the engine's edits to each
// request: it takes tools and secrets out, and puts notes, advice and compaction lines in.
//
// It forwards to one upstream, and only what it has checked or knows to be harmless. Replies
// pass through untouched, and their usage is counted. It neither stores nor logs credentials or bodies.
package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
	"github.com/tmpolicy/tmpolicy/engine"
)

const (
	// ownHeaders starts the name of each header that is meant for the proxy, and goes no further.
	ownHeaders = "X-Tmpolicy-"

	rememberedConversations = 1024
)

// Options configure a Proxy.
type Options struct {
	Engine *engine.Engine
	// Hosts are those whose requests the proxy can tell apart. Any other client names its session in our own headers.
	Hosts []host.Adapter
	// Upstream is the provider's URL. A request's path is added to it.
	Upstream string
	// Network is how to reach it. Without one, the proxy goes by this process's environment.
	Network *Network
	// Workspace and Policy are for the sessions that the proxy is first to see.
	Workspace, Policy string
	Logger            *slog.Logger
	// OnEdit, if set, is called before each request that goes upstream changed.
	OnEdit func()
}

// Proxy is an http.Handler.
type Proxy struct {
	options   Options
	transport *pool
	forward   *httputil.ReverseProxy
	// recognized saves searching the graph for a conversation that names no session, by its opening.
	recognized *lru.Cache[string, []string]
}

// New returns a proxy to options.Upstream.
func New(options Options) (*Proxy, error) {
	upstream, err := ParseUpstream(options.Upstream)
	if err != nil {
		return nil, err
	}
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	p := &Proxy{options: options}
	if p.transport, err = newPool(options.Network); err != nil {
		return nil, err
	}
	p.recognized, _ = lru.New[string, []string](rememberedConversations) // the size is positive
	p.forward = &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { rewrite(r, upstream) },
		Transport:     p.transport,
		FlushInterval: -1,
		BufferPool:    chunks{},
		ErrorLog:      slog.NewLogLogger(options.Logger.Handler(), slog.LevelWarn),
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			p.refuse(w, r, &refusal{http.StatusBadGateway, fmt.Sprintf("no answer from %s: %v", upstream.Host, err)})
		},
	}
	return p, nil
}

// ParseUpstream checks a provider's URL. Its errors do not quote the URL, which may hold a key.
func ParseUpstream(text string) (*url.URL, error) {
	upstream, err := url.Parse(text)
	switch {
	case err != nil, upstream.Scheme != "http" && upstream.Scheme != "https", upstream.Host == "":
		return nil, errors.New("the upstream must be an http or https URL, such as https://api.anthropic.com")
	case upstream.User != nil:
		return nil, errors.New("the upstream's URL cannot hold a password; have the client send it as a header")
	}
	return upstream, nil
}

// Close closes the idle connections to the upstream.
func (p *Proxy) Close() {
	p.transport.current.Load().CloseIdleConnections()
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	format, err := route(r)
	var payer *engine.Event
	if err == nil && format != 0 {
		var sent *body
		if sent, err = readBody(r); err == nil {
			defer sent.release()
			payer, err = p.edit(r, format, sent)
		}
		if err == nil {
			r = sent.attachTo(r)
			if sent.edited && p.options.OnEdit != nil {
				p.options.OnEdit()
			}
		}
	}
	if err != nil {
		p.refuse(w, r, err)
		return
	}
	w.Header()["Content-Type"] = nil // or the server would guess one that the upstream left out
	if payer != nil {
		metered := &meteredWriter{ResponseWriter: w}
		defer p.count(r.Context(), *payer, metered) // a reply that breaks off panics, and has been paid for
		w = metered
	}
	p.forward.ServeHTTP(w, r)
}

func rewrite(r *httputil.ProxyRequest, upstream *url.URL) {
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	r.SetURL(upstream)
	for name := range r.Out.Header {
		// Nothing may turn the connection into a tunnel, and the body has been asked for already.
		if strings.HasPrefix(name, ownHeaders) || name == "Upgrade" || name == "Connection" || name == "Expect" {
			delete(r.Out.Header, name)
		}
	}
}

// refusal is an error with the status that the client is to get.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string { return r.reason }

// refuse answers as the provider would, so that the client shows the reason.
func (p *Proxy) refuse(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusInternalServerError
	if refused, ok := errors.AsType[*refusal](err); ok {
		status = refused.status
	} else if errors.Is(err, engine.ErrBadEvent) {
		status = http.StatusBadRequest
	}
	format, known := wire.FormatOf(r.URL.Path)
	if !known {
		format = wire.Messages // OpenAI's clients find the message in this shape too
	}
	// A client that timed out has a cancelled request too, and would take no answer for a 200.
	if r.Context().Err() == nil {
		p.options.Logger.Warn("the proxy did not forward a request", "status", status, "reason", err)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(format.ErrorBody(status, "tmpolicy: "+err.Error())) // a client that has gone needs no answer
}

// chunks lends the buffers through which replies are copied.
type chunks struct{}

type chunk [32 << 10]byte

var chunkPool = sync.Pool{New: func() any { return new(chunk) }}

func (chunks) Get() []byte       { return chunkPool.Get().(*chunk)[:] }
func (chunks) Put(buffer []byte) { chunkPool.Put((*chunk)(buffer)) }
