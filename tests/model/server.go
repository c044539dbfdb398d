// Package model is a scripted model server for tests. It speaks OpenAI Chat Completions, OpenAI Responses
// and Anthropic Messages, records each request in one format-neutral shape, and is as strict as the
// strictest provider: a request that fails [Check] or [Extends] gets a 400 and fails the test.
//
//	server := model.Start(t)
//	server.Play(model.Conversations{
//		"lead": {model.Do(model.Tool("read", args)), model.Say("All done.")},
//	})
//	// Point a client at server.URL and prompt it with "[[lead]] Read the notes."
//	first := server.Turns("lead")[0]
//
// A request with no marker belongs to no conversation, so its prefix is not checked.
package model

import (
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// Server is a running model server.
type Server struct {
	// URL is the server's root, without /v1.
	URL string

	mu         sync.Mutex
	script     Step
	scripted   Conversations
	requests   []*Request
	prefixes   map[string]*prefix
	violations []error
	seen       int // how many violations the test has looked at
}

// Start serves on loopback until the test ends. Until it has a script, it gives [Stock] answers.
// A violation fails the test, unless the test has fetched it with [Server.Violations].
func Start(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{script: Stock, prefixes: map[string]*prefix{}}
	listener := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = listener.URL
	tb.Cleanup(func() {
		// Unlike listener.Close, this does not wait for a script that still blocks.
		_ = listener.Config.Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, violation := range s.violations[s.seen:] {
			tb.Errorf("the model refused %v", violation)
		}
		if tb.Failed() {
			tb.Log(transcript(s.requests))
		}
	})
	return s
}

// Play answers turns from the conversations, and all else with [Stock].
func (s *Server) Play(conversations Conversations) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.scripted = conversations.script(), conversations
}

// Handle answers every request, of any kind, with script. It is called concurrently.
func (s *Server) Handle(script Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.scripted = script, nil
}

// Requests returns all requests so far, refused ones included, in order of arrival.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Turns returns the turns of one conversation.
func (s *Server) Turns(marker string) []*Request {
	return s.filter(marker, Turn)
}

// Compactions returns the summarizer requests of one conversation.
func (s *Server) Compactions(marker string) []*Request {
	return s.filter(marker, Compaction)
}

func (s *Server) filter(marker string, kind Kind) []*Request {
	return slices.DeleteFunc(s.Requests(), func(r *Request) bool { return r.Marker != marker || r.Kind != kind })
}

// Violations returns why requests were refused, and leaves it to the caller to fail the test for them.
func (s *Server) Violations() []error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen = len(s.violations)
	return slices.Clone(s.violations)
}

// ResetPrefix lets a conversation's next request differ from the last, as it must after a change of agent.
func (s *Server) ResetPrefix(marker string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.prefixes[marker]; p != nil {
		p.last = nil
	}
}

func (s *Server) serve(w http.ResponseWriter, raw *http.Request) {
	format, ok := formatOf(raw.URL.Path)
	if !ok || raw.Method != http.MethodPost {
		http.NotFound(w, raw) // Also what sends a WebSocket client back to HTTP.
		return
	}
	r, err := read(raw)
	if err != nil {
		s.refuse(w, format, fmt.Errorf("a request to %s: %w", raw.URL.Path, err))
		return
	}
	script, number, err := s.admit(r)
	switch {
	case err != nil:
		s.refuse(w, format, fmt.Errorf("request %d (%s of %q): %w", number, r.Kind, r.Marker, err))
	case r.countsTokens():
		writeTokenCount(w, r)
	default:
		writeReply(w, r, number, script(r))
	}
}

// admit records and checks a request, and returns its number and the script that is to answer it.
func (s *Server) admit(r *Request) (script Step, number int, err error) {
	err = Check(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	r.Marker = markerOf(r, s.scripted)
	s.requests = append(s.requests, r)
	if err == nil && r.Marker != "" && r.Kind != Side {
		s.prefixes[r.Marker] = cmp.Or(s.prefixes[r.Marker], &prefix{})
		err = s.prefixes[r.Marker].accept(r)
	}
	return s.script, len(s.requests), err
}

func (s *Server) refuse(w http.ResponseWriter, format Format, violation error) {
	s.mu.Lock()
	s.violations = append(s.violations, violation)
	s.mu.Unlock()
	writeError(w, format, http.StatusBadRequest, violation.Error())
}

func read(raw *http.Request) (*Request, error) {
	var body io.Reader = raw.Body
	switch encoding := raw.Header.Get("Content-Encoding"); encoding {
	case "", "identity":
	case "gzip":
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return nil, err
		}
		body = unzipped
	case "zstd":
		decoder, err := zstd.NewReader(body)
		if err != nil {
			return nil, err
		}
		defer decoder.Close()
		body = decoder
	default:
		return nil, fmt.Errorf("unknown content encoding %q", encoding)
	}
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	return Parse(raw.URL.Path, raw.Header, data)
}
