package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/util"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/internal/base/signals"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
	"github.com/tmpolicy/tmpolicy/state/sqlite"
)

const graphRules = `
remember contains {"key": "last", "value": input.tool} if input.type == "tool.call"
remember contains {"key": "heir", "value": true, "for": "child"} if input.type == "tool.call"
forget contains {"key": "last"} if input.type == "prompt"
notes contains {"id": "fact", "text": data.graph.facts[input.session].last}
notes contains {"id": "alias", "text": json.marshal([data.graph.sessions.sub_a0_c1.id])}
notes contains {"id": "named", "text": data.graph.aliases.sub_a0_c1}
notes contains {"id": "other", "text": data.graph.facts.a1.last}
notes contains {"id": "children", "text": concat(",", data.graph.children[input.session])}
notes contains {"id": "above", "text": data.graph.sessions[id].status} if some id in data.graph.ancestors[input.session]
notes contains {"id": "spent", "text": json.marshal(data.graph.usage[input.session])} if input.tools[0] == "task"
notes contains {"id": "branch", "text": input.signals.git.branch}
deny_prompt contains {"reason": "no r"} if input.text == "r"
deny_stop contains {"reason": data.graph.facts[input.session].last}
rewrite contains {"args": {"command": "git fetch"}, "reason": "fetch"} if { input.tool == "bash"; input.call == "c1" }
redact contains {"pattern": data.graph.facts[input.session].last, "label": "last"}
tell contains {"text": input.model}
notes contains {"id": "all", "text": id} if {
	input.tools[0] == "read"
	some id, session in data.graph.sessions
	session.status == "running"
}`

var configs = []string{
	`config: {roles: {"*": {}}, limits: {running_children: 3, depth: 3, tree_tokens: 900}, rules: {secrets: {enabled: true}}}`,
	`config: {roles: {x: {model: small, permission: {edit: deny}}, z: {descendants: {shell: deny}}}, limits: {tree_total: 9}}`,
	`config: {roles: {"*": {permission: {shell: {"git push*": ask}}}}, notes: [{id: n, text: t, audience: main}]}`,
}

// walk feeds random events to an engine. Ids that start with a and b are of two workspaces.
type walk struct {
	*rig
	random  *rand.Rand
	journal state.Journal
	past    []Event
	// repeats is how often, in percent, an earlier request comes again.
	repeats int
}

func newWalk(t *testing.T, seed uint64, repeats int) *walk {
	w := &walk{random: rand.New(rand.NewPCG(seed, 0)), repeats: repeats}
	w.rig = newRig(t, files{"data.yaml": configs[0], "graph.rego": graphRules}, false)
	w.opts.Home = t.TempDir()
	w.reopen()
	t.Cleanup(func() { require.NoError(t, w.Close()) })
	return w
}

// reopen restarts the engine on a journal that the test can read too.
func (w *walk) reopen() {
	w.restart()
	require.NoError(w.t, w.Close())
	var err error
	w.journal, err = sqlite.Open(filepath.Join(w.opts.Home, "journal.db"), slog.New(slog.DiscardHandler))
	require.NoError(w.t, err)
	w.store = state.New(w.journal)
}

func pick[T any](w *walk, options ...T) T { return options[w.random.IntN(len(options))] }

func (w *walk) event() Event {
	if len(w.past) > 0 && w.random.IntN(100) < w.repeats {
		return pick(w, w.past[max(0, len(w.past)-4):]...)
	}
	family := pick(w, "a", "a", "a", "b")
	callID := pick(w, "", "c1", "c2", "c3")
	id := func() string {
		if w.random.IntN(7) == 0 {
			return "sub_" + family + pick(w, "0", "1") + "_" + pick(w, "c1", "c2")
		}
		return family + pick(w, "0", "0", "0", "1", "1", "2", "3", "4", "5")
	}
	session, agent, brief := id(), pick(w, "x", "z"), pick(w, "p", "q", "r")
	spawned := call(session, callID, "task", fmt.Sprintf(`{"subagent_type":%q,"prompt":%q,"background":%v}`, agent, brief, pick(w, true, false)))
	event := pick(w,
		spawned, spawned, spawned, spawned,
		call(session, callID, "task", fmt.Sprintf(`{"subagent_type":"x","prompt":"p","task_id":%q}`, id())),
		call(session, callID, "read_agent", fmt.Sprintf(`{"agent_id":%q}`, id())),
		call(session, callID, pick(w, "bash", "edit"), `{"command":"git push"}`),
		Event{Type: ToolResult, Session: session, Call: callID, Error: pick[Failure](w, true, false), Text: "Agent completed. agent_id: x"},
		Event{Type: ToolResult, Session: session, Call: callID, Text: fmt.Sprintf(`<task id=%q state=%q>`, id(), pick(w, "running", "completed"))},
		Event{Type: SessionCreated, Session: session, Parent: id(), Call: callID},
		Event{Type: Prompt, Session: session, Root: family + "0", Text: brief},
		Event{Type: SessionCreated, Session: session, Root: family + "0", Agent: pick(w, "", agent)},
		Event{Type: pick(w, SessionIdle, SessionEnded), Session: session},
		Event{Type: SessionDeleted, Session: session}, Event{Type: SessionDeleted, Session: id()},
		Event{Type: pick(w, Request, Request, Compaction), Session: session, Agent: pick(w, "", agent), Tools: []string{pick(w, "read", "task"), "edit", "bash"}},
		request(session, "read", "edit"),
		Event{Type: Stop, Session: session}, Event{Type: Usage, Session: session, Model: agent, Tokens: Tokens{Input: 90, Output: 10}},
	)
	event.Workspace, event.Host = "/"+family, "host"
	if event.Type == Request {
		w.past = append(w.past, event)
	}
	return event
}

// step decides one event. Only a link that makes a cycle may be refused.
func (w *walk) step(event Event, beforeCommit func()) bool {
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Minute)
	defer cancel()
	w.clock.Add(int64(pick(w, 0, 0, 20*time.Second)))
	err := w.decide(ctx, passOf(event, beforeCommit))
	if err != nil && (!errors.Is(err, state.ErrBadLink) || event.Parent+event.Root == "") {
		w.t.Fatalf("%s: %v", jsonOf(event), err)
	}
	return err == nil
}

// storedGraph is data.graph in full, from the journal alone.
func (w *walk) storedGraph(workspace string) map[string]any {
	store := state.New(w.journal)
	_, _, err := store.Sessions(w.t.Context())
	require.NoError(w.t, err)
	whole, _ := store.Reader(state.Scope{Workspace: workspace, Policy: w.opts.Policy, Facts: state.Facts}).Read(nil)
	graph, err := ast.JSON(whole)
	require.NoError(w.t, err)
	return graph.(map[string]any)
}

// stock prepares the policy as `opa eval` would, and returns a function that evaluates it on a graph.
func (w *walk) stock(policy *rules.Policy) func(input ast.Value, graph map[string]any) string {
	var data map[string]any
	require.NoError(w.t, util.Unmarshal([]byte(policy.Source.Files["data.yaml"]), &data))
	modules := policy.Source.Builtins()
	modules["graph.rego"] = policy.Source.Files["graph.rego"]
	compiler := ast.MustCompileModules(modules)
	return func(input ast.Value, graph map[string]any) string {
		store := inmem.NewFromObject(map[string]any{"config": data["config"], "graph": graph})
		results, err := rego.New(rego.Query("data.tmpolicy.decision"), rego.Compiler(compiler), rego.Store(store), rego.ParsedInput(input)).Eval(w.t.Context())
		require.NoError(w.t, err)
		var verdict effects.Verdict
		require.NoError(w.t, json.Unmarshal(util.MustMarshalJSON(results[0].Expressions[0].Value), &verdict))
		return jsonOf(verdict)
	}
}

func TestCachedEngineEqualsStockOPA(t *testing.T) {
	t.Parallel()
	w := newWalk(t, 1, 45)
	oracles, seen, hits := map[string]func(ast.Value, map[string]any) string{}, map[*effects.Verdict]bool{}, 0
	for step := 1; step <= 500; step++ {
		switch step % 200 {
		case 70, 140:
			assert.Equal(t, "", w.edit(files{"data.yaml": configs[(step/70)%len(configs)]}).Error)
		case 100:
			w.reopen()
		}
		event := w.event()
		event.Client.Signals = &Signals{Git: signals.Git{Branch: fmt.Sprint("branch", step/30)}}
		var trace *Trace
		var graph map[string]any
		w.options.OnDecision = func(got *Trace) { trace = got }
		// This runs before the commit, so the journal is still as the rules saw it.
		if !w.step(event, func() { graph = w.storedGraph(event.Workspace) }) {
			continue
		}
		if graph == nil {
			graph = w.storedGraph(event.Workspace)
		}
		if oracles[trace.Project().Policy.Revision] == nil {
			oracles[trace.Project().Policy.Revision] = w.stock(trace.Project().Policy)
		}
		if got, want := jsonOf(trace.Project().Verdict), oracles[trace.Project().Policy.Revision](trace.Project().Input, graph); got != want {
			t.Fatalf("step %d, %s:\nengine %s\n stock %s", step, trace.Project().Input, got, want)
		}
		assert.Contains(t, trace.Project().Input.String(), event.Client.Signals.Git.Branch)
		if seen[trace.Project().Verdict] {
			hits++
		}
		seen[trace.Project().Verdict] = true
	}
	if hits < 50 {
		t.Errorf("only %d verdicts came from the cache", hits)
	}
}

func TestGraphStaysWellFormed(t *testing.T) {
	t.Parallel()
	w := newWalk(t, 2, 0)
	for step := 1; step <= 1000; step++ {
		event := w.event()
		w.step(event, func() {})
		if got, want := w.checkedDump(w.store), w.checkedDump(state.New(w.journal)); got != want {
			t.Errorf("memory %s\njournal %s", got, want)
		}
		if t.Failed() {
			t.Fatalf("at step %d, %s", step, jsonOf(event))
		}
		if step%50 == 0 {
			w.clock.Add(int64(2 * defaultSetup().IdleLife.Duration()))
			_, err := w.Expire(t.Context())
			require.NoError(t, err)
			assert.Equal(t, "", w.graph())
		}
	}
}

func TestGraphStaysWellFormedUnderParallelEvents(t *testing.T) {
	t.Parallel()
	w := newWalk(t, 3, 10)
	for round := 0; round < 40 && !t.Failed(); round++ {
		if round%10 == 9 {
			w.store = state.New(w.journal) // so that events race to load the trees too
			w.verdicts.InvalidateAll()
		}
		var group sync.WaitGroup
		for range 8 {
			event := w.event()
			group.Go(func() {
				if _, err := w.Decide(t.Context(), event); err != nil && !errors.Is(err, state.ErrBadLink) {
					t.Error(err)
				}
			})
		}
		group.Wait()
		assert.Equal(t, w.checkedDump(state.New(w.journal)), w.checkedDump(w.store))
	}
}

// checkedDump asserts the graph's invariants, and returns all that a store holds.
func (w *walk) checkedDump(store *state.Store) string {
	sessions, view, err := store.Sessions(w.t.Context())
	require.NoError(w.t, err)
	var all []any
	for _, s := range sessions {
		sound := s.Root == s.ID && s.Depth == 0 && s.Tree != nil && !s.Tree.Expires.IsZero() && s.Spawn == nil
		if s.Parent != "" {
			parent := view.Session(s.Parent)
			sound = parent != nil && parent.ID == s.Parent && s.Root == parent.Root && s.Depth == parent.Depth+1 && s.Tree == nil
		}
		if sound && s.Spawn != nil { // one node per spawn
			sound = s.Spawn.Parent == s.Parent && view.Session(s.Spawn.ID) == s
		}
		if !sound {
			w.t.Errorf("unsound: %s", jsonOf(s))
		}
		all = append(all, s, state.Facts.All(view, s), state.Calls.All(view, s), state.Queues.All(view, s), state.Usages.All(view, s), state.Stops.All(view, s))
	}
	return jsonOf(all)
}
