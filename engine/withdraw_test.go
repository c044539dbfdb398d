package engine

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEndOfAChildCountsThoughItsClientHasGone(t *testing.T) {
	r := newRig(t, files{"data.yaml": "config: {}"}, true)
	r.send(spawn("s", "c"))
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := r.Decide(gone, resultOf(spawn("s", "c"), "done"))
	require.NoError(t, err)
	assert.Equal(t, "s:running s>sub_s_c:completed", r.graph())
}

func TestWithdrawUndoesOnlyItsOwnCall(t *testing.T) {
	r := newRig(t, files{"data.yaml": "config: {}"}, false)
	withdrawn := func(event Event) string {
		ctx, withdraw := r.Provisional(t.Context())
		_, err := r.Decide(ctx, event)
		require.NoError(t, err)
		require.NoError(t, withdraw())
		return r.graph()
	}
	r.send(spawn("s", "c"))
	assert.Equal(t, "s:running s>sub_s_c:running", withdrawn(spawn("s", "c")), "a repeat")
	r.send(resultOf(spawn("s", "c"), "done"))
	assert.Equal(t, "s:running s>sub_s_c:completed", withdrawn(call("s", "d", "send_message", `{"to":"sub_s_c","message":"More."}`)), "a resume")
	assert.Regexp(t, `^s:running s>sub_s_c:completed s>\S+:cancelled$`, withdrawn(spawn("s", "")), "a call with no id")
}
