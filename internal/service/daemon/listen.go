package daemon

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/tmpolicy/tmpolicy/internal/service/client"
)

func (d *daemon) listen() (servers []*http.Server, err error) {
	if d.TLSCert != "" && (d.Listen == "" || d.listenPath() != "") {
		return nil, errors.New("--tls-cert needs --listen HOST:PORT")
	}
	if servers, err = d.listenAsProxy(); err != nil {
		return nil, err
	}
	if d.Listen != "" {
		listener, handler, err := d.listenElsewhere()
		if err != nil {
			return servers, err
		}
		servers = append(servers, d.serve(listener, handler))
	}
	path, err := d.Home.Socket()
	if err != nil || path == d.listenPath() {
		return servers, err
	}
	if d.socket, err = listenUnix(path); err != nil {
		return servers, err
	}
	d.socketServer = d.serve(d.socket, d.routes(true))
	return append(servers, d.socketServer), nil
}

// listenPath returns the socket that Listen names, or "".
func (d *daemon) listenPath() string {
	if !strings.ContainsAny(d.Listen, `/\`) {
		return ""
	}
	return strings.TrimPrefix(strings.TrimPrefix(d.Listen, "unix:"), "//")
}

func (d *daemon) listenElsewhere() (net.Listener, http.Handler, error) {
	if path := d.listenPath(); path != "" {
		listener, err := listenUnix(path)
		return listener, d.routes(true), err
	}
	if d.Token == "" {
		return nil, nil, errors.New("serving on TCP needs a token: set TMPOLICY_TOKEN")
	}
	listener, err := d.listenTCP()
	return listener, requireToken(d.Token, d.routes(false)), err
}

// loopbackByDefault turns "8181" and ":8181" into "127.0.0.1:8181". To serve other machines, name an address.
func loopbackByDefault(address string) string {
	if port, isBare := strings.CutPrefix(address, ":"); isBare || strings.Trim(port, "0123456789") == "" {
		return "127.0.0.1:" + port
	}
	return address
}

func (d *daemon) serve(listener net.Listener, handler http.Handler) *http.Server {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerTime,
		ReadTimeout:       bodyTime,
		WriteTimeout:      bodyTime,
		IdleTimeout:       idleTime,
		ErrorLog:          slog.NewLogLogger(d.Logger.Handler(), slog.LevelWarn),
	}
	d.accept(server, listener)
	return server
}

func (d *daemon) accept(server *http.Server, listener net.Listener) {
	d.Logger.Info("listening", "address", listener.Addr().String(), "pid", os.Getpid())
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, net.ErrClosed) {
			d.Logger.Error("cannot serve", "error", err)
			d.stop()
		}
	}()
}

func (d *daemon) listenTCP() (net.Listener, error) {
	address := loopbackByDefault(d.Listen)
	if d.TLSCert == "" {
		if host, _, err := net.SplitHostPort(address); err == nil && !client.IsLoopback(host) {
			d.Logger.Warn("serving in clear text; use --tls-cert and --tls-key unless a proxy in front does TLS")
		}
		return net.Listen("tcp", address)
	}
	pair := &keyPair{certFile: d.TLSCert, keyFile: d.TLSKey}
	if _, err := pair.get(nil); err != nil {
		return nil, fmt.Errorf("loading --tls-cert and --tls-key: %w", err)
	}
	return tls.Listen("tcp", address, &tls.Config{GetCertificate: pair.get})
}

// keyPair rereads a certificate now and then, so that renewing it takes no restart.
type keyPair struct {
	certFile, keyFile string

	mu      sync.Mutex
	current *tls.Certificate
	read    time.Time
}

func (p *keyPair) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.read) > time.Minute {
		p.read = time.Now()
		// The two files are not renewed at the same instant, so the last good pair stays.
		if loaded, err := tls.LoadX509KeyPair(p.certFile, p.keyFile); err == nil {
			p.current = &loaded
		} else if p.current == nil {
			return nil, err
		}
	}
	return p.current, nil
}
