package engine

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/delegation"
)

func TestRecognizeLoadsOnlyTheTreesThatMayHoldTheAnswer(t *testing.T) {
	r := newRig(t, files{}, true)
	roots := []string{"a", "b", "done", "other"}
	for i, brief := range []string{"Look.", "Look.", "Look.", "Search."} {
		r.send(Event{Type: Prompt, Host: "copilot", Session: roots[i] + "1", Parent: roots[i], Text: brief})
	}
	_, err := r.Plan(t.Context(), Event{Type: Request, Session: "done1"}, Seam{Anchors: []string{"opening"}, Proxied: true})
	require.NoError(t, err)
	r.send(Event{Type: SessionEnded, Session: "done1"})

	look := delegation.Digest("Look.")
	for clue, want := range map[Clue]string{
		{Brief: look}:                              "[a1 b1] from [a b]",
		{Brief: look, Root: "b"}:                   "[b1] from [b]",
		{Brief: look, Root: "other"}:               "[] from [other]",
		{Brief: look, Root: "unknown"}:             "[] from []",
		{Opening: "opening", Brief: look}:          "[done1] from [a b done]",
		{Opening: "opening"}:                       "[done1] from [done]",
		{Brief: delegation.Digest("Never asked.")}: "[] from []",
		{}: "[] from []",
	} {
		r.restart()
		clue.Host = "copilot"
		found, err := r.Recognize(t.Context(), clue)
		require.NoError(t, err)
		loaded := slices.DeleteFunc(slices.Clone(roots), func(id string) bool { return r.store.View().Session(id) == nil })
		assert.Equal(t, want, fmt.Sprint(slices.Sorted(slices.Values(found)), " from ", loaded))
	}
}
