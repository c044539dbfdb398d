package daemon

import (
	"bytes"
	"cmp"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/adapters"
	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/client"
	"github.com/tmpolicy/tmpolicy/internal/textfile"
	"github.com/tmpolicy/tmpolicy/state"
)

// How long a client may take to send a body, or to read one.
const bodyTime = 30 * time.Second

// Health is the answer of /healthz. Only local clients get more than Status and Org.
type Health struct {
	// Status is "ok", or "degraded" while a policy folder does not load or the journal has trouble.
	Status string `json:"status"`
	// Org is the revision of the organisation's policy, or "none" while it has none in force.
	Org      string                `json:"org,omitempty"`
	PID      int                   `json:"pid,omitzero"`
	OnDemand bool                  `json:"on_demand,omitzero"`
	Policies []engine.PolicyStatus `json:"policies,omitempty"`
	Journal  []string              `json:"journal,omitempty"`
}

// api serves one listener. A local client is the daemon's own user, who may name files and stop it.
type api struct {
	*daemon
	local bool
}

// An endpoint returns a value to send as JSON, or bytes to send as they are.
type endpoint func(http.ResponseWriter, *http.Request) (any, error)

func (d *daemon) routes(local bool) http.Handler {
	a := api{d, local}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/events", a.answer(a.decide))
	mux.Handle("POST /v1/hooks/{host}/{hook}", a.answer(a.hook))
	mux.Handle("GET /v1/sessions", a.answer(func(_ http.ResponseWriter, r *http.Request) (any, error) { return d.engine.Sessions(r.Context()) }))
	mux.Handle("GET /v1/report", a.answer(func(http.ResponseWriter, *http.Request) (any, error) { return d.engine.Report(), nil }))
	mux.Handle("GET /healthz", a.answer(a.health))
	mux.Handle("GET /readyz", a.answer(a.ready))
	mux.Handle("GET /metrics", d.metrics())
	if local {
		mux.Handle("POST "+client.RelayPath, a.answer(a.relay))
		mux.Handle("POST "+FlushPath, a.answer(a.flushLog))
		mux.HandleFunc("POST "+LeasePath, d.lease)
		mux.Handle("POST /v1/stop", a.answer(func(w http.ResponseWriter, r *http.Request) (any, error) {
			d.stop()
			return a.health(w, r)
		}))
	}
	return mux
}

func (a api) answer(serve endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		defer a.attend()()
		if a.isOutdated(r) {
			a.Logger.Info("making way for a newer build")
			_ = a.socket.Close() // before the answer, so that the client does not find this daemon again
			a.stop()
			writeError(w, http.StatusConflict, errors.New("this daemon is of an older build, and is exiting"))
			return
		}
		value, err := serve(w, r)
		if err != nil {
			status := statusOf(err)
			if status == http.StatusInternalServerError && r.Context().Err() == nil {
				a.Logger.Error("cannot answer", "path", r.URL.Path, "error", err)
			}
			writeError(w, status, err)
			return
		}
		writeJSON(w, http.StatusOK, value)
	}
}

func (a api) isOutdated(r *http.Request) bool {
	header := r.Header.Get(client.BuildHeader)
	if header == "" || !a.OnDemand || !a.local {
		return false
	}
	theirs, _ := strconv.ParseInt(header, 10, 64) // anything else is no newer
	return theirs > a.stamp
}

func (a api) decide(w http.ResponseWriter, r *http.Request) (any, error) {
	body, err := readBody(w, r)
	if err != nil {
		return nil, err
	}
	last, err := a.repeats.parse(body)
	if err != nil {
		return nil, err
	}
	event := last.event
	if !a.local {
		event.Policy = ""
	}
	decision, err := a.engine.Decide(r.Context(), event)
	if gate := outageGate(err); gate != nil && event.Type == engine.ToolCall {
		return engine.Decision{Gate: gate}, nil
	}
	if decision.ID != "" {
		w.Header()[DecisionHeader] = []string{decision.ID}
	}
	if err != nil {
		return nil, err
	}
	return a.repeats.encode(body, last, decision)
}

func (a api) hook(w http.ResponseWriter, r *http.Request) (any, error) {
	body, err := readBody(w, r)
	if err != nil {
		return nil, err
	}
	query := r.URL.Query()
	call := hook.Call{Engine: a.engine, Name: r.PathValue("hook"), Payload: body, Workspace: query.Get("workspace"), Proxied: query.Get("proxy") != ""}
	if call.Remote = !a.local; a.local {
		call.Policy = query.Get("policy")
	}
	reply, err := adapters.Handle(a.engine.Begin(r.Context()), r.PathValue("host"), call)
	if gate := outageGate(err); gate != nil {
		if speaks, _ := dialect.Of(r.PathValue("host")); speaks.Gates(call.Name) { // Handle knew the host
			return speaks.Gate(gate.Effect, gate.Reason), nil
		}
	}
	return reply, err
}

func (a api) health(http.ResponseWriter, *http.Request) (any, error) {
	health := Health{Status: "ok"}
	policies, trouble := a.engine.Policies(), a.engine.JournalTrouble()
	if len(trouble) > 0 {
		health.Status = "degraded"
	}
	for _, policy := range policies {
		if policy.Error != "" {
			health.Status = "degraded"
		}
		if policy.Layer == engine.OrgLayer {
			health.Org = cmp.Or(policy.Revision, "none")
		}
	}
	if a.local {
		health.PID, health.OnDemand, health.Policies, health.Journal = os.Getpid(), a.OnDemand, policies, trouble
	}
	return health, nil
}

var errTooLarge = fmt.Errorf("%w: it is over %d MiB", engine.ErrBadEvent, engine.MaxEventBytes>>20)

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > engine.MaxEventBytes {
		return nil, errTooLarge
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTime)) // every connection here supports it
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
	w.Header().Set("Content-Length", strconv.Itoa(len(body))) // or a long answer goes out in chunks
	w.Header().Set("Content-Length", strconv.Itoa(len(body))) // so that a client can tell an answer that was cut short
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(bodyTime))
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone needs no answer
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
