package daemon

import (
	"bytes"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/textfile"
	"github.com/tmpolicy/tmpolicy/state"
)

var errTooLarge = fmt.Errorf("%w: it is over %d MiB", engine.ErrBadEvent, engine.MaxEventBytes>>20)

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > engine.MaxEventBytes {
		return nil, errTooLarge
	}
	// The length is only a claim, so it sizes no more than a small buffer.
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), 64<<10)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, engine.MaxEventBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, errTooLarge
	} else if err != nil {
		return nil, fmt.Errorf("%w: reading it: %w", engine.ErrBadEvent, err)
	}
	return textfile.Decode(body.Bytes()), nil
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, errTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, engine.ErrBadEvent):
		return http.StatusBadRequest
	case errors.Is(err, state.ErrUnavailable), errors.Is(err, errUnready):
		return http.StatusServiceUnavailable
	case errors.Is(err, errRemote):
		return http.StatusBadGateway
	}
	return http.StatusInternalServerError
}

func writeError(w http.ResponseWriter, status int, err error) {
	writeJSON(w, status, map[string]string{"error": err.Error()})
}

func encodeJSON(value any) ([]byte, error) {
	return json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	body, isEncoded := value.([]byte)
	if !isEncoded {
		var err error
		if body, err = encodeJSON(value); err != nil {
			writeError(w, http.StatusInternalServerError, err)
			return
		}
	}
	w.Header().Set("Content-Type", "application/json")
	// Without a length, a long answer goes out in chunks, and a client cannot tell one that was cut short.
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	renewWriteTime(w)
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone needs no answer
}

// deliver answers with a value, and reports whether the client was still there to take it.
func deliver(w http.ResponseWriter, r *http.Request, value any) bool {
	isWaiting := r.Context().Err() == nil // over TCP, a write to a client that has gone succeeds
	writeJSON(w, http.StatusOK, value)
	return http.NewResponseController(w).Flush() == nil && isWaiting
}

func requireToken(token string, next http.Handler) http.Handler {
	want := []byte("Bearer " + token)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(serviceHeader, "1")
		isOpen := !strings.HasPrefix(r.URL.Path, "/v1")
		if !isOpen && subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), want) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeError(w, http.StatusUnauthorized, errors.New("send the daemon's TMPOLICY_TOKEN as a bearer token"))
			return
		}
		next.ServeHTTP(w, r)
	})
}
