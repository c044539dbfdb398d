package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// projectRunTime is a little more than a policy's own time limits add up to.
const projectRunTime = 9 * rules.TimeLimit / 4

// consultConfined is consult for a project under an organisation, whose answer it must not hold up.
// Some built-ins cannot be interrupted, so a policy that overruns is left behind. It is not
// asked again until it has finished, or each event would tie up another core.
func (e *Engine) consultConfined(ctx context.Context, status *rules.Status, event *Event, input ast.Object, scope state.Scope) (*ruling, error) {
	if _, overrunning := e.overruns.Load(status.Policy); !overrunning {
		var answer *ruling
		var err error
		done := make(chan struct{})
		go func() {
			defer close(done)
			defer func() {
				if fault := recover(); fault != nil {
					err = fmt.Errorf("internal error: %v", fault)
				}
			}()
			answer, err = e.consult(ctx, status, input, scope)
		}()
		select {
		case <-done:
			return answer, err
		case <-time.After(projectRunTime):
		}
		e.overruns.Store(status.Policy, nil)
		go func() {
			<-done
			e.overruns.Delete(status.Policy)
		}()
	}
	silent, err := e.consult(ctx, &rules.Status{}, input, scope)
	if err != nil {
		return nil, err
	}
	verdict := *rules.Unavailable(string(event.Type), fmt.Sprintf("the policy ran for over %v, and has not stopped yet", projectRunTime))
	verdict.Volatile = true
	return &ruling{status: status, reads: silent.reads, verdict: &verdict}, nil
}
