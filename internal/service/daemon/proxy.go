package daemon

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/tmpolicy/tmpolicy/adapters"
	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/proxy"
)

const (
	// LeasePath is where a local client posts a Lease. The answer is a line with the proxy's
	// address, and the proxy is there for as long as that request stays open.
	LeasePath = "/v1/proxy"
	// LeaseEdited is a further line of that answer, sent when the proxy first changes a request.
	LeaseEdited = "edited"

	minSecretLength = 16
)

// Lease asks for a model proxy on loopback.
type Lease struct {
	// Port is 0 for any.
	Port int `json:"port"`
	// Secret is that of a host.Endpoint.
	Secret    string `json:"secret"`
	Upstream  string `json:"upstream"`
	Workspace string `json:"workspace"`
	Policy    string `json:"policy"`
	// Network is the host's own way to the upstream, since the daemon has the environment of whoever started it.
	Network proxy.Network `json:"network"`
}

// listenAsProxy starts the proxy that the configuration asks for, if any.
func (d *daemon) listenAsProxy() ([]*http.Server, error) {
	if d.Proxy == "" {
		return nil, nil
	}
	handler, err := proxy.New(proxy.Options{Engine: d.engine, Hosts: adapters.All, Upstream: d.Upstream, Logger: d.Logger})
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", loopbackByDefault(d.Proxy))
	if err != nil {
		return nil, err
	}
	return []*http.Server{d.serveProxy(listener, handler)}, nil
}

func (d *daemon) serveProxy(listener net.Listener, handler http.Handler) *http.Server {
	return d.serve(listener, &proxyHandler{next: streaming(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer d.attend()()
		handler.ServeHTTP(w, r)
	}))})
}

// attend keeps the daemon from exiting as idle, until done is called.
func (d *daemon) attend() (done func()) {
	d.requests.Add(1)
	d.busy.Add(1)
	return func() { d.busy.Add(-1) }
}

func (d *daemon) lease(w http.ResponseWriter, r *http.Request) {
	defer d.attend()()
	select {
	case <-d.stopping:
		writeError(w, http.StatusServiceUnavailable, errors.New("this daemon is exiting"))
		return
	default:
	}
	lease, err := readLease(w, r)
	var handler *proxy.Proxy
	edited := make(chan struct{})
	if err == nil {
		handler, err = proxy.New(proxy.Options{
			Engine: d.engine, Hosts: adapters.All, Logger: d.Logger, OnEdit: sync.OnceFunc(func() { close(edited) }),
			Upstream: lease.Upstream, Network: &lease.Network, Workspace: lease.Workspace, Policy: lease.Policy,
		})
	}
	if err != nil {
		writeError(w, http.StatusBadRequest, err)
		return
	}
	defer handler.Close()
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", lease.Port))
	if err != nil {
		writeError(w, http.StatusConflict, err)
		return
	}
	defer d.shutDown([]*http.Server{d.serveProxy(listener, requireSecret(lease.Secret, handler))})

	say := func(line any) {
		_, _ = fmt.Fprintln(w, line) // if the client has gone, the request ends below
		_ = http.NewResponseController(w).Flush()
	}
	say(listener.Addr())
	select {
	case <-edited:
		say(LeaseEdited)
	case <-r.Context().Done():
	case <-d.stopping:
	}
	select {
	case <-r.Context().Done():
	case <-d.stopping:
	}
}

func readLease(w http.ResponseWriter, r *http.Request) (lease Lease, err error) {
	body, err := readBody(w, r)
	if err == nil {
		err = json.Unmarshal(body, &lease)
	}
	if err == nil && len(lease.Secret) < minSecretLength {
		err = errors.New("the lease's secret is too short")
	}
	return lease, err
}

func requireSecret(secret string, next http.Handler) http.Handler {
	is := func(given string) bool { return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1 }
	stripped := http.StripPrefix("/"+secret, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		project := r.Header.Get(host.ProjectHeader)
		switch first, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/"); {
		case is(first):
			stripped.ServeHTTP(w, r)
		case is(r.Header.Get(host.SecretHeader)):
			next.ServeHTTP(w, r)
		case len(project) >= len(secret) && is(project[:len(secret)]):
			r = r.Clone(r.Context())
			if r.Header.Del(host.ProjectHeader); len(project) > len(secret) {
				r.Header.Set(host.ProjectHeader, project[len(secret):])
			}
			next.ServeHTTP(w, r)
		default:
			http.NotFound(w, r)
		}
	})
}
