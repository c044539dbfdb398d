package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/adapters"
	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/service/client"
)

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
		mux.Handle("POST "+LeasePath, streaming(http.HandlerFunc(d.lease)))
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
		ctx, withdraw := a.engine.Provisional(r.Context())
		value, err := serve(w, r.WithContext(ctx))
		if err != nil {
			status := statusOf(err)
			if status == http.StatusInternalServerError && r.Context().Err() == nil {
				a.Logger.Error("cannot answer", "path", r.URL.Path, "error", err)
			}
			writeError(w, status, err)
		} else if deliver(w, r, value) {
			return
		}
		if err := withdraw(); err != nil {
			a.Logger.Error("cannot free the slot of a call that got no answer", "error", err)
		}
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
	event, err := engine.ParseEvent(body)
	if err != nil {
		return nil, err
	}
	if !a.local {
		event.Policy, event.Client.Remote = "", true
	}
	decision, err := a.engine.Decide(r.Context(), event)
	if gate := outageGate(err); gate != nil && event.Type == engine.ToolCall {
		return engine.Decision{Gate: gate}, nil
	}
	if decision.ID != "" {
		w.Header()[DecisionHeader] = []string{decision.ID}
	}
	return decision, err
}

func (a api) hook(w http.ResponseWriter, r *http.Request) (any, error) {
	body, err := readBody(w, r)
	if err != nil {
		return nil, err
	}
	query := r.URL.Query()
	call := hook.Call{Engine: a.engine, Name: r.PathValue("hook"), Payload: body, Workspace: query.Get("workspace"), Proxied: query.Get("proxy") != ""}
	if call.Client = (engine.Client{Home: query.Get("home"), Remote: !a.local}); a.local {
		call.Policy, call.Ignored, call.InProject = query.Get("policy"), query.Get("ignored"), query.Get("in_project") != "false"
	} else if signals := query.Get("signals"); signals != "" {
		if err := json.Unmarshal([]byte(signals), &call.Signals, jsontext.AllowInvalidUTF8(true)); err != nil {
			return nil, fmt.Errorf("%w: signals: %w", engine.ErrBadEvent, err)
		}
	}
	reply, err := adapters.Handle(a.engine.Graph().Begin(r.Context()), r.PathValue("host"), call)
	if gate := outageGate(err); gate != nil {
		if speaks, _ := dialect.Of(r.PathValue("host")); speaks.Gates(call.Name) { // Handle knew the host
			return speaks.Encode(call.Name, dialect.Reply{Effect: gate.Effect, Reason: gate.Reason}), nil
		}
	}
	return reply, err
}

func (a api) health(http.ResponseWriter, *http.Request) (any, error) {
	health := Health{Status: "ok"}
	policies, trouble := a.engine.Policies(), a.engine.Graph().Trouble()
	if len(trouble) > 0 {
		health.Status = "degraded"
	}
	for _, policy := range policies {
		if policy.Error != "" {
			health.Status = "degraded"
		}
		if policy.Layer == effects.OrgLayer {
			health.Org = cmp.Or(policy.Revision, "none")
		}
	}
	if a.local {
		health.PID, health.OnDemand, health.Policies, health.Journal = os.Getpid(), a.OnDemand, policies, trouble
	}
	return health, nil
}
