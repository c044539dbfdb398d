package replicas_test

import (
	"context"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/state/jetstream"
	"github.com/tmpolicy/tmpolicy/tests/natstest"
)

var (
	plainID = regexp.MustCompile(`^\w+$`)
	causes  = regexp.MustCompile(`NATS JetStream has no quorum, or is not answering|no NATS server can be reached`)
)

// anyCause allows for a replica that has yet to find the node which is left.
func anyCause(answer string) string {
	return causes.ReplaceAllString(answer, "CAUSE")
}

// writers keep spawning through each replica, and note which spawns were let through.
type writers struct {
	mu           sync.Mutex
	acknowledged []string
	counts       [3]atomic.Int64
	stop         func()
}

func startWriters(t *testing.T, replicas [3]*server) *writers {
	w := &writers{}
	ctx, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	for r, replica := range replicas {
		group.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				lead, id := fmt.Sprint("lead", w.counts[r].Load()/10), fmt.Sprint("r", r, "c", i)
				if !passed(replica.send(spawn(lead, id))) {
					time.Sleep(50 * time.Millisecond)
					continue
				}
				w.mu.Lock()
				w.acknowledged = append(w.acknowledged, "sub_"+lead+"_"+id)
				w.mu.Unlock()
				w.counts[r].Add(1)
			}
		})
	}
	w.stop = func() { cancel(); group.Wait() }
	t.Cleanup(w.stop)
	return w
}

func (w *writers) awaitMore(t *testing.T, replicas ...int) {
	t.Helper()
	for _, r := range replicas {
		enough := w.counts[r].Load() + 5
		eventually(t, "more spawns pass", func() bool { return w.counts[r].Load() >= enough })
	}
}

// check compares with what was acknowledged. A spawn that got no answer may be there too, but only once.
func (w *writers) check(t *testing.T, replica *server) {
	t.Helper()
	sessions := replica.sessions()
	for _, id := range w.acknowledged {
		if !slices.ContainsFunc(sessions, func(s engine.Session) bool { return s.ID == id }) {
			t.Errorf("%s was acknowledged, and is lost", id)
		}
	}
	for _, session := range sessions {
		if !plainID.MatchString(session.ID) {
			t.Errorf("%s has a hash, so its spawn was applied twice", session.ID)
		}
	}
}

func TestKillingAReplicaThenNodesLosesNothing(t *testing.T) {
	t.Parallel()
	nodes, err := natstest.Start()
	require.NoError(t, err)
	t.Cleanup(nodes.Stop)
	args := []string{"--policy", policyOf(t, "config: {}", ""), "--state", nodes.URL()}
	replicas := threeReplicas(t, args...)
	leader := func() (node int) {
		eventually(t, "the stream has a leader", func() bool {
			node, err = nodes.Leader(t.Context(), jetstream.DefaultStream)
			return err == nil
		})
		return node
	}

	w := startWriters(t, replicas)
	w.awaitMore(t, 0, 1, 2)
	replicas[2].kill()
	w.awaitMore(t, 0, 1)
	first := leader()
	nodes.Kill(first)
	w.awaitMore(t, 0, 1)
	w.stop()

	// The node that stays is the leader, which goes on answering reads as if all were well.
	survivor, replica, read := leader(), replicas[0], call("lead0", "", "read", "{}")
	eventually(t, "a call passes", func() bool { return passed(replica.send(read)) })
	nodes.Kill(3 - first - survivor)
	const cause = "the session journal is unavailable: "
	const reason = `this call could not be checked: ` + cause + `CAUSE. Try again shortly.`
	const denial = `200 {"gate":{"effect":"deny","rule":"journal","reason":"` + reason + `"}}`
	require.Equal(t, denial, anyCause(replicas[1].send(spawn("lead0", "late"))))
	require.Equal(t, denial, anyCause(replica.send(read)))
	require.Equal(t, `200 {"permissionDecision":"deny","permissionDecisionReason":"tmpolicy: `+reason+`"}`, anyCause(replica.ask("POST", "/v1/hooks/copilot/preToolUse", []byte(`{"sessionId":"s","toolName":"bash"}`))))

	require.Equal(t, `503 {"error":"`+cause+`CAUSE"}`, anyCause(replica.send(engine.Event{Type: engine.Request, Session: "lead0"})))
	require.Equal(t, `503 {"error":"not ready: `+cause+`CAUSE"}`, anyCause(replica.readiness()))

	require.NoError(t, nodes.Restart(first))
	eventually(t, "the replica is ready again", func() bool { return replica.readiness() == isReady })
	eventually(t, "a spawn passes", func() bool { return passed(replica.send(spawn("lead0", "r0c99999"))) })
	w.check(t, replica)
}

func TestSIGTERMMakesAReplicaUnreadyBeforeItStopsServing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	t.Parallel()
	replica := launch(t, append(onNewStream(policyOf(t, "config: {}", "")), "--drain", "4s")...).await()
	require.Equal(t, isReady, replica.readiness())
	require.True(t, passed(replica.send(spawn("s", "c1"))))
	require.NoError(t, replica.Process.Signal(syscall.SIGTERM))
	eventually(t, "it is unready", func() bool { return replica.readiness() == `503 {"error":"not ready: shutting down"}` })
	require.True(t, passed(replica.send(spawn("s", "c2"))))
	require.NoError(t, replica.Wait())
}

func TestAServerWithNoPolicyIsNotReady(t *testing.T) {
	server := launch(t, "--policy", policyOf(t, "config: {}", "deny contains")).await()
	require.Equal(t, `503 {"error":"not ready: no policy is in force; the daemon's log says why"}`, server.readiness())
}
