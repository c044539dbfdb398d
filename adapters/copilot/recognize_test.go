package copilot

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/delegation"
	"github.com/tmpolicy/tmpolicy/engine"
)

func TestRecognizeLoadsOnlyTheTreesThatMayHoldTheAnswer(t *testing.T) {
	options := engine.Options{Home: t.TempDir()}
	e, err := engine.New(options)
	require.NoError(t, err)
	send := func(event engine.Event) {
		_, err := e.Decide(t.Context(), event)
		require.NoError(t, err)
	}
	roots := []string{"a", "b", "done", "other"}
	for i, brief := range []string{"Look.", "Look.", "Look.", "Search."} {
		send(engine.Event{Type: engine.Prompt, Host: name, Session: roots[i] + "1", Parent: roots[i], Text: brief})
	}
	_, err = e.Plan(t.Context(), engine.Event{Type: engine.Request, Session: "done1"}, engine.RequestInfo{Anchors: []string{"opening"}, Proxied: true})
	require.NoError(t, err)
	send(engine.Event{Type: engine.SessionEnded, Session: "done1"})
	require.NoError(t, e.Close())

	look := delegation.Digest("Look.")
	for shown, want := range map[clue]string{
		{Brief: look}:                              "[a1 b1] from [a b]",
		{Brief: look, Root: "b"}:                   "[b1] from [b]",
		{Brief: look, Root: "other"}:               "[] from [other]",
		{Brief: look, Root: "unknown"}:             "[] from []",
		{Opening: "opening", Brief: look}:          "[done1] from [a b done]",
		{Opening: "opening"}:                       "[done1] from [done]",
		{Brief: delegation.Digest("Never asked.")}: "[] from []",
		{}: "[] from []",
	} {
		e, err := engine.New(options)
		require.NoError(t, err)
		found, err := shown.sessions(t.Context(), e.Graph())
		require.NoError(t, err)
		loaded := slices.DeleteFunc(slices.Clone(roots), func(id string) bool { return e.Graph().View().Session(id) == nil })
		assert.Equal(t, want, fmt.Sprint(slices.Sorted(slices.Values(found)), " from ", loaded))
		require.NoError(t, e.Close())
	}
}
