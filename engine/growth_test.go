package engine

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/state"
)

func TestTreeTotalReadsNoMoreOfALargerTree(t *testing.T) {
	r := newRig(t, files{"data.yaml": "config: {limits: {tree_total: 60}}"}, false)
	read := 0
	r.opts.OnDecision = func(trace *Trace) {
		read = 0
		for _, document := range trace.Project().Reads {
			read += len(fmt.Sprint(document.Path, document.Value))
		}
	}
	r.restart()
	var sizes []int
	for i := 10; i < 70; i++ {
		event := spawn("s", fmt.Sprint("c", i))
		require.Nil(t, r.send(event).Gate)
		sizes = append(sizes, read)
		r.send(resultOf(event, "done"))
	}
	assert.Equal(t, sizes[10], sizes[59])
	assert.Equal(t, "limits", r.send(spawn("s", "over")).Gate.Rule)
}

func TestAdviceIsStoredOnceAndPlacedInEveryRequest(t *testing.T) {
	r := newRig(t, files{"data.yaml": "config: {}", "a.rego": `advice contains {"id": "a", "text": "Test it."} if input.type == "request"`}, true)
	rows := func() (all map[string]*state.Conversation) {
		require.NoError(t, r.store.Read(t.Context(), func(view *state.View) { all = state.Conversations.All(view, view.Session("s")) }))
		return all
	}
	var anchors []string
	turn := func() {
		anchors = append(anchors, fmt.Sprint("m", len(anchors)))
		plan, err := r.Plan(t.Context(), request("s"), RequestInfo{Anchors: anchors, Tail: anchors[len(anchors)-1]})
		require.NoError(t, err)
		var placed []string
		for _, advice := range plan.Advice {
			placed = append(placed, advice.Anchor)
		}
		require.Equal(t, anchors, placed)
	}
	turn()
	for range 5 * advicePerPage {
		before, written := rows(), 0
		turn()
		for key, row := range rows() {
			if row != before[key] {
				written += len(row.Placed)
			}
		}
		assert.LessOrEqual(t, written, advicePerPage+1)
	}
	r.restart()
	turn()

	_, err := r.Plan(t.Context(), Event{Type: Compaction, Session: "s"}, RequestInfo{Anchors: anchors})
	require.NoError(t, err)
	plan, err := r.Plan(t.Context(), request("s"), RequestInfo{Anchors: []string{"summary"}, Tail: "summary"})
	require.NoError(t, err)
	assert.Len(t, plan.Advice, 1)
	assert.Len(t, rows(), 1, "the pages go with the history")
}
