package effects

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnIncompleteRowDoesNotLoad(t *testing.T) {
	require.NoError(t, Check())
	for want, row := range map[string]Row{
		"no merge rule":       {Name: Notes, Failure: "report"},
		"what a failure does": {Name: Notes, Merge: "list"},
		"no schema":           {Name: "other", Merge: "list", Failure: "deny"},
	} {
		assert.ErrorContains(t, row.check(), want)
	}
}
