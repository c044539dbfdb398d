package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/state"
)

type files = map[string]string

// rig is an engine on a policy folder of its own, with a clock that ticks when it is read.
type rig struct {
	*Engine
	t     *testing.T
	opts  Options
	clock atomic.Int64
}

func newRig(t *testing.T, policy files, durable bool) *rig {
	t.Helper()
	r := &rig{t: t, opts: Options{Policy: t.TempDir()}}
	r.opts.Now = func() time.Time { return time.Unix(1e9, r.clock.Add(1e6)) }
	if durable {
		r.opts.Home = t.TempDir()
	}
	writeFiles(t, r.opts.Policy, policy)
	r.restart()
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	return r
}

func (r *rig) restart() {
	if r.Engine != nil {
		require.NoError(r.t, r.Close())
	}
	var err error
	r.Engine, err = New(r.opts)
	require.NoError(r.t, err)
}

func (r *rig) edit(policy files) PolicyStatus {
	writeFiles(r.t, r.opts.Policy, policy)
	return r.Reload("")
}

func (r *rig) send(event Event) Decision {
	r.t.Helper()
	decision, err := r.Decide(r.t.Context(), event)
	require.NoError(r.t, err)
	return decision
}

// overtaken decides an event, letting another in between its evaluation and its commit.
func (r *rig) overtaken(event, other Event) Decision {
	overtake := sync.OnceFunc(func() { r.send(other) })
	p := passOf(event, overtake)
	require.NoError(r.t, r.decide(r.t.Context(), p))
	return DecisionOf(p.items)
}

// passOf returns a pass that calls a function just before it commits.
func passOf(event Event, beforeCommit func()) *pass {
	return &pass{event: &event, finish: func(_ *state.Tx, _ *state.Session, items effects.List) effects.List {
		beforeCommit()
		return items
	}}
}

// expect compares a whole decision.
func (r *rig) expect(event Event, want string) {
	r.t.Helper()
	assert.Equal(r.t, want, jsonOf(r.send(event)))
}

// graph lists each session as parent>id:status.
func (r *rig) graph() string {
	sessions, err := r.Sessions(r.t.Context())
	require.NoError(r.t, err)
	var nodes []string
	for _, s := range sessions {
		nodes = append(nodes, strings.TrimPrefix(fmt.Sprintf("%s>%s:%s", s.Parent, s.ID, s.Status), ">"))
	}
	return strings.Join(nodes, " ")
}

func writeFiles(t *testing.T, dir string, policy files) {
	for name, text := range policy {
		if rule, ok := strings.CutSuffix(name, ".rego"); ok {
			text = "package tmpolicy.rules." + rule + "\n" + text
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
}

func request(session string, tools ...string) Event {
	return Event{Type: Request, Session: session, Tools: tools}
}

func call(session, id, tool, args string) Event {
	return Event{Type: ToolCall, Session: session, Call: id, Tool: tool, Args: jsontext.Value(args)}
}

func spawn(session, id string) Event {
	return call(session, id, "task", `{"subagent_type":"worker","prompt":"go"}`)
}

func resultOf(event Event, text string) Event {
	event.Type, event.Text = ToolResult, text
	return event
}

func jsonOf(value any) string {
	text, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return string(text)
}
