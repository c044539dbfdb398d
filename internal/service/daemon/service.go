package daemon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/state"
	"github.com/tmpolicy/tmpolicy/state/jetstream"
)

// serviceHeader marks the answers of a daemon on TCP, and gives the version of its API.
const serviceHeader = "Tmpolicy-Api"

// openShared returns the journal that replicas share, or nil for the embedded one.
func (d *daemon) openShared(ctx context.Context) (state.Journal, error) {
	if d.State.URLs == "" {
		return nil, nil
	}
	d.State.Logger = d.Logger
	var err error
	if d.shared, err = jetstream.Open(ctx, d.State); err != nil {
		return nil, err
	}
	return d.shared, nil
}

// outageGate is the answer to a tool call that the journal could not be asked about. Otherwise it is nil.
func outageGate(err error) *engine.Gate {
	if !errors.Is(err, state.ErrUnavailable) {
		return nil
	}
	return &engine.Gate{Effect: engine.Deny, Rule: "journal", Reason: fmt.Sprintf("this call could not be checked: %v. Try again shortly.", err)}
}

var errUnready = errors.New("not ready")

func (a api) ready(_ http.ResponseWriter, r *http.Request) (any, error) {
	select {
	case <-a.stopping:
		return nil, fmt.Errorf("%w: shutting down", errUnready)
	default:
	}
	for _, policy := range a.engine.Policies() {
		if policy.Revision == "" && (policy.Layer == effects.OrgLayer || policy.Dir == a.Policy) {
			return nil, fmt.Errorf("%w: no policy is in force; the daemon's log says why", errUnready)
		}
	}
	if a.shared != nil {
		if err := a.shared.Ping(r.Context()); err != nil {
			return nil, fmt.Errorf("%w: %w", errUnready, err)
		}
	}
	return Health{Status: "ready"}, nil
}

// drain goes on serving while load balancers notice that the daemon is not ready.
func (d *daemon) drain(servers []*http.Server) {
	if d.Drain <= 0 {
		return
	}
	d.Logger.Info("draining", "for", d.Drain)
	for _, server := range servers {
		server.SetKeepAlivesEnabled(false)
	}
	time.Sleep(d.Drain)
}
