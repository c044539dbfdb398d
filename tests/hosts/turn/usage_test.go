//go:build hosts && linux

package turn_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

func TestTreeOfThreeStopsAtItsBudget(t *testing.T) {
	for name, by := range map[string]route{"hooks": hooksAlone, "run": underRun} {
		t.Run(name, func(t *testing.T) {
			on(t, hosts.All, by, hosts.NoMCP, "config: {limits: {tree_tokens: 20000}}", stopsAtBudget)
		})
	}
}

// No agent alone uses as much as the budget. Hosts record a reply up to a request late, so each large one is followed by small ones.
func stopsAtBudget(t *testing.T, s hosts.Scene) {
	spend := func(tokens int) []model.Step {
		return []model.Step{
			func(*model.Request) model.Reply {
				return model.Reply{Calls: []model.Call{s.Shell("sleep 0.5")}, InputTokens: 1000, CachedTokens: tokens}
			},
			model.Do(s.Shell("sleep 0.6")), model.Do(s.Shell("sleep 0.4")),
		}
	}
	s.Server.Play(model.Conversations{
		"lead": slices.Concat(
			[]model.Step{s.Delegate("worker", "[[worker]] Work.", "Worked."), s.Delegate("scout", "[[scout]] Look.", "Looked.")},
			[]model.Step{model.Do(s.Shell("touch within.txt"))}, spend(4000),
			[]model.Step{model.Do(s.Shell("touch beyond.txt").WithID("beyond")), model.Say("Done.")},
		),
		"worker": append(spend(7000), model.Say("Worked.")),
		"scout":  append(spend(7000), model.Say("Looked.")),
	})

	s.Run("[[lead]] Go.")

	s.WantFile("within.txt", true)
	s.WantFile("beyond.txt", false)
	s.WantResult("lead", "beyond", "budget of 20000 tokens")
	s.WantCount("the lead's last turn", s.LastTurn("lead").Text(), "Over 80% of the budget", 1)

	// Each reply has 10 tokens of output. OpenCode may exit before it has told of its last, and only the proxy sees a title's.
	turns := len(s.Server.Turns("lead")) + len(s.Server.Turns("worker")) + len(s.Server.Turns("scout"))
	s.Await("the last replies", func() bool { return s.Report().Total("output_tokens")/10 >= turns-1 })

	var counted engine.Tokens
	sessions := s.Sessions()
	require.Len(t, sessions, 3)
	for i, session := range sessions {
		require.Len(t, session.Tokens, 1, "the models of %s", session.Agent)
		for name, tokens := range session.Tokens {
			assert.Equal(t, s.LastTurn("lead").Get("model").Str, name)
			assert.EqualValues(t, []int{4000, 7000, 7000}[i], tokens.CacheRead)
			counted = counted.Plus(tokens)
		}
	}
	assert.GreaterOrEqual(t, int(counted.Output/10), turns-1)
	assert.LessOrEqual(t, int(counted.Output/10), len(s.Server.Requests()))
	assert.EqualValues(t, 3*900+10*counted.Output, counted.Input)
}
