package replay

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tmpolicy/tmpolicy/internal/audit/explain"
	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/rules"
)

type agentUnder struct {
	agent  string
	policy *rules.Policy
}

// nearMisses tells, once for each, of the agents that only punctuation keeps from a role.
// The rules do not look past it, since to a host those are different agents.
func (r *Replay) nearMisses(ctx context.Context) (notices []string) {
	for _, trace := range r.traces {
		for _, layer := range trace.Layers {
			if layer.Policy == nil || r.met[agentUnder{trace.Agent, layer.Policy}] {
				continue
			}
			r.met[agentUnder{trace.Agent, layer.Policy}] = true
			bare := lettersOf(trace.Agent)
			if bare == "" {
				continue
			}
			subjects, _ := explain.SubjectsOf(ctx, layer.Policy, nil) // without roles there is nothing to tell
			near := slices.DeleteFunc(subjects.Roles, func(role string) bool { return lettersOf(role) != bare })
			if len(near) > 0 && !slices.ContainsFunc(near, func(role string) bool { return counters.RoleOf(role) == counters.RoleOf(trace.Agent) }) {
				notices = append(notices, fmt.Sprintf("the role %q does not apply to the agent %q; their names must be the same", near[0], trace.Agent))
			}
		}
	}
	return notices
}

func lettersOf(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) }), "")
}
