// Package ui serves a read-only page of sessions and decisions to its own user's browser.
package ui

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/audit/inspect"
)

//go:embed page
var embedded embed.FS

// Trusted Types make the browser refuse any string that a script would turn into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Options say where the page's contents come from.
type Options struct {
	Log decisionlog.Dir
	// Policy is a folder to show the matrix of, besides those in the log. It may be "".
	Policy string
	// Flush brings the log's files up to date, and reports whether a daemon is running.
	Flush    func() (isRunning bool, _ error)
	Sessions func(context.Context) ([]engine.Session, error)
}

// Server is the page on a loopback port.
type Server struct {
	listener net.Listener
	token    string
	watcher  *watcher
}

// Listen takes a port, or with 0 any that is free.
func Listen(port uint16, options Options) (*Server, error) {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return nil, err
	}
	return &Server{listener, rand.Text(), newWatcher(options)}, nil
}

// URL opens the page. The token is in the fragment, which browsers send to nobody.
func (s *Server) URL() string {
	return "http://" + s.listener.Addr().String() + "/#token=" + s.token
}

// Serve answers until the context ends.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{Handler: s.guard(s.routes()), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) routes() http.Handler {
	page, _ := fs.Sub(embedded, "page") // it is embedded
	mux, w := http.NewServeMux(), s.watcher
	mux.Handle("GET /", http.FileServerFS(page))
	mux.Handle("GET /api/overview", s.api(func(r *http.Request) (any, error) { return w.overview(r.Context()) }))
	mux.Handle("GET /api/history", s.api(func(r *http.Request) (any, error) { return w.history(r.FormValue("session")), nil }))
	mux.Handle("GET /api/matrix", s.api(func(r *http.Request) (any, error) { return w.matrix(r.Context(), r.FormValue("policy")) }))
	mux.Handle("GET /api/explain", s.api(func(r *http.Request) (any, error) {
		entry, err := w.Log.Find(r.FormValue("id"))
		if err != nil {
			return nil, err
		}
		return inspect.Explain(r.Context(), w.Log, entry)
	}))
	return mux
}

// guard keeps out other sites, both those that call this address and those that point a name of theirs at it.
func (s *Server) guard(next http.Handler) http.Handler {
	_, port, _ := net.SplitHostPort(s.listener.Addr().String()) // it is a TCP address
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		isOwnHost := r.Host == "127.0.0.1:"+port || r.Host == "localhost:"+port
		if origin := r.Header.Get("Origin"); !isOwnHost || origin != "" && origin != "http://"+r.Host {
			http.Error(w, "this page is closed to other sites", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// api takes the token in a header, not a cookie, since a cookie would go to every port of this host.
func (s *Server) api(answer func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.token)) != 1 {
			http.Error(w, "Open the address that `tmpolicy ui` printed: it holds the token.", http.StatusUnauthorized)
			return
		}
		value, err := answer(r)
		var body []byte
		if err == nil {
			body, err = json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
		}
		switch tag := fmt.Sprintf(`"%x"`, sha256.Sum256(body)); {
		case errors.Is(err, decisionlog.ErrNotFound):
			http.Error(w, err.Error(), http.StatusNotFound)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		case r.Header.Get("If-None-Match") == tag:
			w.WriteHeader(http.StatusNotModified)
		default:
			w.Header().Set("ETag", tag)
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(body) // a browser that has gone needs no answer
		}
	}
}
