package engine

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

// atOnce sends events together, and returns how many were not gated.
func (r *rig) atOnce(count int, event func(i int) Event) int {
	var group sync.WaitGroup
	var passed atomic.Int32
	start := make(chan struct{})
	for i := range count {
		group.Go(func() {
			<-start
			if decision, err := r.Decide(r.t.Context(), event(i)); err != nil {
				r.t.Error(err)
			} else if decision.Gate == nil {
				passed.Add(1)
			}
		})
	}
	close(start)
	group.Wait()
	return int(passed.Load())
}

func TestCapIsExactUnderParallelSpawns(t *testing.T) {
	for _, durable := range []bool{false, true} {
		r := newRig(t, files{"data.yaml": `config: {limits: {running_children: 4}}`}, durable)
		assert.Equal(t, 4, r.atOnce(20, func(i int) Event { return spawn("numbered", fmt.Sprint("c", i)) }))
		for range 3 {
			assert.Equal(t, 4, r.atOnce(20, func(int) Event { return spawn("unnumbered", "") }))
			r.atOnce(4, func(int) Event { return resultOf(spawn("unnumbered", ""), "done") })
		}
		assert.Equal(t, 12, strings.Count(r.graph(), ":completed"))
		assert.Equal(t, 20, r.atOnce(20, func(int) Event { return spawn("repeated", "c") }))
		assert.Equal(t, 1, strings.Count(r.graph(), "repeated>"))
	}
}

func TestResultsWithoutIDsThatOverlapEachCloseAChild(t *testing.T) {
	r := newRig(t, nil, false)
	r.send(spawn("s", ""))
	r.send(spawn("s", ""))
	result := resultOf(spawn("s", ""), "done")
	r.overtaken(result, result)
	assert.Equal(t, 2, strings.Count(r.graph(), ":completed"))
}

func TestSpawnThatComesToNothingFreesItsSlot(t *testing.T) {
	r := newRig(t, files{"data.yaml": `config: {limits: {running_children: 1, tree_total: 1}}`}, false)
	for session, release := range map[string]func(first Event){
		"failed":        func(first Event) { first.Error = true; r.send(resultOf(first, "no such agent")) },
		"refused":       func(first Event) { r.send(Event{Type: SessionIdle, Session: first.Session}) },
		"never started": func(Event) { r.clock.Add(int64(defaultSetup().SpawnStart.Duration())) },
	} {
		first := spawn(session, "c1")
		first.Host = "opencode"
		passes := func(event Event) bool { return r.send(event).Gate == nil }
		got := [3]bool{passes(first), passes(spawn(session, "c2"))}
		release(first)
		if got[2] = passes(spawn(session, "c3")); got != [3]bool{true, false, true} {
			t.Errorf("%s: the spawns passed as %v", session, got)
		}
	}
}

func TestEndedChildrenAreNotRead(t *testing.T) {
	r := newRig(t, files{"data.yaml": `config: {limits: {running_children: 1}}`}, false)
	var reads []int
	r.options.OnDecision = func(trace *Trace) {
		if trace.Event.Type == ToolCall {
			reads = append(reads, len(trace.Project().Reads))
		}
	}
	for _, id := range []string{"a", "b", "c"} {
		r.send(Event{Type: SessionEnded, Session: r.send(spawn("s", id)).Delegation.Child})
	}
	assert.Equal(t, []int{reads[0], reads[0], reads[0]}, reads)
}

func TestALookupByIDReadsOnlyThatEntry(t *testing.T) {
	for _, lookup := range []string{
		`data.graph.sessions[input.session]`,
		`not data.graph.facts[input.session]`,
		`data.graph.facts.s[input.tool]`,
		`id := input.session; data.graph.children[id]`,
		`some id in input.tools; data.graph.sessions[id]`,
		`data.graph.sessions[input.session].status == "running"`,
		`some id in input.tools; count({child | child := data.graph.children[id][_]}) > 0`,
		`every id in input.tools { data.graph.sessions[id] }`,
		`"a" in data.graph.children[input.session]`,
		`startswith(data.graph.sessions[input.session].id, "s")`,
	} {
		r := newRig(t, files{"mine.rego": `ask contains {"reason": "a"} if { ` + lookup + ` }` + "\n" + `ask contains {"reason": "b"} if input.args.b`}, false)
		r.options.OnDecision = func(trace *Trace) {
			for _, read := range trace.Project().Reads {
				assert.GreaterOrEqual(t, len(read.Path), 2, "%s read all of data.graph%v", lookup, read.Path)
			}
		}
		event := call("s", "c", "read", `{}`)
		event.Tools = []string{"s"}
		assert.Empty(t, r.send(event).Errors)
	}
}
