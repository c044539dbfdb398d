package engine

import (
	"context"

	"github.com/tmpolicy/tmpolicy/delegation"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/state"
)

// reservation is a running slot that a tool call took for a child.
type reservation struct{ caller, call, child string }

type reservationsKey struct{}

// Provisional returns a context for one client's request, and what to call if the answer does not reach the client.
// A client that has given up refuses the call, so withdraw frees the slots that the call took.
// It serves tmpolicy's own daemon, and may change.
func (e *Engine) Provisional(ctx context.Context) (_ context.Context, withdraw func() error) {
	taken := new([]reservation)
	return context.WithValue(ctx, reservationsKey{}, taken), func() error {
		if len(*taken) == 0 {
			return nil
		}
		return e.store.Update(context.WithoutCancel(ctx), func(tx *state.Tx) error {
			for _, r := range *taken {
				if caller := tx.Live(r.caller); caller != nil {
					delegation.Withdraw(tx, caller, r.call, r.child, e.now())
				}
			}
			return nil
		})
	}
}

func noteReservations(ctx context.Context, p *pass, found placement) {
	// The first report of a repeated call may well have had its answer.
	if p.event.Type != ToolCall || found.repeated {
		return
	}
	if taken, isProvisional := ctx.Value(reservationsKey{}).(*[]reservation); isProvisional {
		for _, item := range p.items.Of(effects.Delegates) {
			*taken = append(*taken, reservation{found.session, found.call, item.Field("child")})
		}
	}
}
