// Package proxytest runs a proxy and its engine for a test, and writes requests for it.
package proxytest

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tmpolicy/tmpolicy/adapters"
	"github.com/tmpolicy/tmpolicy/adapters/proxy"
	"github.com/tmpolicy/tmpolicy/engine"
)

// Rig is a proxy on loopback. Its methods fail the test on any error.
type Rig struct {
	URL    string
	Engine *engine.Engine
	// Home holds all that is stored, and the log.
	Home string

	tb               testing.TB
	upstream, policy string
	logger           *slog.Logger
	current          atomic.Pointer[proxy.Proxy]
}

// Start serves until the test ends. The config is the value of that key in data.yaml.
func Start(tb testing.TB, upstream, config string) *Rig {
	tb.Helper()
	r := &Rig{Home: tb.TempDir(), tb: tb, upstream: upstream, policy: tb.TempDir()}
	log, err := os.Create(filepath.Join(r.Home, "log"))
	r.must(err)
	r.logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	r.open()
	r.Configure(config)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { r.current.Load().ServeHTTP(w, request) }))
	r.URL = server.URL
	tb.Cleanup(func() {
		server.Close()
		r.close()
		r.must(log.Close())
	})
	return r
}

func (r *Rig) open() {
	var err error
	r.Engine, err = engine.New(engine.Options{Policy: r.policy, Home: r.Home, Logger: r.logger})
	r.must(err)
	handler, err := proxy.New(proxy.Options{Engine: r.Engine, Hosts: adapters.All, Upstream: r.upstream, Logger: r.logger})
	r.must(err)
	r.current.Store(handler)
}

func (r *Rig) close() {
	r.current.Load().Close()
	r.must(r.Engine.Close())
}

// Restart keeps nothing but what was stored.
func (r *Rig) Restart() {
	r.close()
	r.open()
}

// Configure replaces the policy's config, with effect at once.
func (r *Rig) Configure(config string) {
	r.tb.Helper()
	r.WritePolicy("data.yaml", "config: "+config)
}

// WritePolicy replaces a file of the policy, with effect at once.
func (r *Rig) WritePolicy(name, text string) {
	r.tb.Helper()
	r.must(os.WriteFile(filepath.Join(r.policy, name), []byte(text), 0o600))
	if status := r.Engine.Reload(""); status.Error != "" {
		r.tb.Fatal(status.Error)
	}
}

// Decide sends an event, as a hook would.
func (r *Rig) Decide(event engine.Event) engine.Decision {
	r.tb.Helper()
	decision, err := r.Engine.Decide(r.tb.Context(), event)
	r.must(err)
	return decision
}

// Hook makes it known that hooks are there to refuse a session's calls.
func (r *Rig) Hook(session string) {
	r.tb.Helper()
	_, err := r.Engine.Plan(r.tb.Context(), engine.Event{Type: engine.Request, Session: session}, engine.RequestInfo{Hook: true, Proxied: true})
	r.must(err)
}

// Answer is what a client got.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// Do sends a request. Each header is "Name: value".
func (r *Rig) Do(method, path string, body io.Reader, headers ...string) Answer {
	r.tb.Helper()
	request, err := http.NewRequestWithContext(r.tb.Context(), method, r.URL+path, body)
	r.must(err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Add(name, value)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	r.must(err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	r.must(err)
	return Answer{response.StatusCode, response.Header, string(text)}
}

// Post sends a request that the upstream must accept.
func (r *Rig) Post(path, body string, headers ...string) {
	r.tb.Helper()
	if answer := r.Do(http.MethodPost, path, strings.NewReader(body), headers...); answer.Status != http.StatusOK {
		r.tb.Fatalf("POST %s: %d %s", path, answer.Status, answer.Body)
	}
}

// Log returns all that has been logged.
func (r *Rig) Log() string {
	text, err := os.ReadFile(filepath.Join(r.Home, "log"))
	r.must(err)
	return string(text)
}

func (r *Rig) must(err error) {
	r.tb.Helper()
	if err != nil {
		r.tb.Fatal(err)
	}
}
