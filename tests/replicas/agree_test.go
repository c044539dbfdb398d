package replicas_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/tests/bench/traffic"
)

// These read facts, another tree by its id, and the whole workspace, and they queue advice.
const graphRules = `
remember contains {"key": "last", "value": input.tool} if input.type == "tool.call"
advice contains {"id": "result", "text": input.call} if input.type == "tool.result"
notes contains {"id": "own", "text": data.graph.facts[input.session].last} if input.type == "request"
notes contains {"id": "other", "text": data.graph.facts.other.last} if input.type == "request"
notes contains {"id": "running", "text": id} if {
	input.session == "overseer"
	some id, session in data.graph.sessions
	session.status == "running"
}`

func TestDecisionsEqualASingleDaemons(t *testing.T) {
	policy := policyOf(t, traffic.Policy(), graphRules)
	single, replicas := launch(t, "--policy", policy), threeReplicas(t, onNewStream(policy)...)
	single.await()

	g, random := traffic.New(1, 20), rand.New(rand.NewPCG(1, 2))
	var trees [][]engine.Event
	for range 3 {
		trees = append(trees, g.Tree())
	}
	workspace := trees[0][0].Workspace
	id := func() string { return []string{"other", "late", "later", "sub_other_c1"}[random.IntN(4)] }
	var answers strings.Builder
	for len(trees) > 0 {
		event := []engine.Event{
			call(id(), "", fmt.Sprint("tool", random.IntN(9)), "{}"), spawn(id(), fmt.Sprint("c", random.IntN(3))),
			{Type: engine.Request, Session: "overseer"}, {Type: engine.Request, Session: id()},
			{Type: engine.SessionCreated, Session: id(), Parent: id()}, {Type: engine.SessionDeleted, Session: id()},
		}[random.IntN(6)]
		if i := random.IntN(len(trees)); random.IntN(3) > 0 {
			event, trees[i] = trees[i][0], trees[i][1:]
			trees = slices.DeleteFunc(trees, func(left []engine.Event) bool { return len(left) == 0 })
		}
		event.Workspace = workspace
		want := single.send(event)
		require.Equal(t, want, replicas[random.IntN(3)].send(event))
		answers.WriteString(want)
	}
	for _, replica := range replicas {
		require.Equal(t, fmt.Sprint(single.sessions()), fmt.Sprint(replica.sessions()))
	}
	for _, part := range []string{`"remove"`, `"gate"`, `"advice"`, `"delegation"`, `"id":"own"`, `"id":"other"`, `"id":"running"`} {
		if !strings.Contains(answers.String(), part) {
			t.Errorf("no decision had %s", part)
		}
	}
}

const parallelRules = `
advice contains {"id": "once", "text": "once"} if input.type == "prompt"
deny contains {"reason": "the workspace is full"} if {
	input.type == "tool.call"
	startswith(input.session, "apart")
	count([1 | some session in data.graph.sessions; startswith(session.parent, input.args.prompt)]) >= 4
}`

func TestParallelEvents(t *testing.T) {
	replicas := threeReplicas(t, onNewStream(policyOf(t, `config: {roles: {"*": {}}, limits: {running_children: 4}}`, parallelRules))...)
	for round := range 3 {
		lead := fmt.Sprint("lead", round)
		require.Equal(t, 20-4, atOnce(replicas, 20, func(i int) engine.Event { return spawn(lead, fmt.Sprint("c", i)) }, `"gate"`))

		require.Equal(t, "200 {}", replicas[round].send(engine.Event{Type: engine.Prompt, Session: lead, Text: "go"}))
		require.Equal(t, 1, atOnce(replicas, 20, func(int) engine.Event { return engine.Event{Type: engine.Request, Session: lead} }, `"advice"`))

		// Each of these spawns is in a tree of its own, and the cap is on them all.
		family := fmt.Sprint("apart", round)
		require.Equal(t,

			12-4, atOnce(replicas, 12, func(i int) engine.Event {
				event := call(fmt.Sprint(family, "-", i), "c", "task", fmt.Sprintf(`{"subagent_type":"worker","prompt":%q}`, family))
				event.Workspace = "/" + family
				return event
			}, `"gate"`))

	}
	require.Equal(t, 3*(1+4+12+4), len(replicas[0].sessions()))
}
