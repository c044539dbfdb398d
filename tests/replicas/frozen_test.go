//go:build unix

package replicas_test

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/state/jetstream"
	"github.com/tmpolicy/tmpolicy/tests/natstest"
)

// This test is not parallel, since it needs the other two nodes to answer within the timeout.
func TestReplicaLeavesAFrozenFollower(t *testing.T) {
	nodes, err := natstest.Start()
	require.NoError(t, err)
	t.Cleanup(nodes.Stop)
	policy := policyOf(t, "config: {}", "")

	// A replica picks its node at random.
	var replica *server
	var follower int
	eventually(t, "a replica is on a follower", func() bool {
		replica = launch(t, "--policy", policy, "--state", nodes.URL(), "--state-timeout", "4s").await()
		follower = slices.IndexFunc(nodes.Addresses, func(address string) bool {
			return strings.Contains(replica.log(), `"connected to NATS" address=`+address+"\n")
		})
		leader, err := nodes.Leader(t.Context(), jetstream.DefaultStream)
		return err == nil && leader != follower
	})
	eventually(t, "a spawn passes", func() bool { return passed(replica.send(spawn("lead", "before"))) })

	require.NoError(t, nodes.Signal(follower, syscall.SIGSTOP))
	for i := range 10 {
		answer := replica.send(spawn("lead", fmt.Sprint("c", i)))
		assert.True(t, passed(answer), answer)
	}
	assert.Contains(t, replica.log(), "connected to NATS again")
	assert.Len(t, replica.sessions(), 12)
}
