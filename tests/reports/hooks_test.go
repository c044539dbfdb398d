package reports_test

import (
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/service/client"
)

const (
	everyone   = `{roles: {"*": {}}}`
	noShell    = `{roles: {"*": {permission: {shell: deny}}}}`
	shellGated = "deny: role * denies shell (rule tool_removal)"
)

var (
	editUse  = toolUse("edit", "Edit", fields{"file_path": "main.go"})
	shellUse = toolUse("shell", "Bash", fields{"command": "ls"})
)

// compact takes Claude Code through /compact, and returns what the summarizer and the next turn are told.
func (h hooked) compact(summary string) (lines, after string) {
	manual := fields{"trigger": "manual"}
	lines = h.fire("PreCompact", manual)
	after = h.fire("SessionStart", fields{"source": "compact"})
	h.wantReply(h.fire("PostCompact", manual, fields{"compact_summary": summary}), "")
	return lines, after + h.fire("UserPromptSubmit", fields{"prompt": "Go on."}) + h.fire("PostToolBatch")
}

// https://github.com/anthropics/claude-code/issues/90036
func TestCompactionNamesTheChildrenStillRunning(t *testing.T) {
	h := newHooked(t, "claude-code", everyone)
	h.launch(nil, "agent1", "worker", "One.")
	done, _ := h.launch(nil, "agent2", "worker", "Two.")
	h.fire("SubagentStop", done)

	lines, after := h.compact("Work went on.")

	h.wantSays(lines, map[string]int{`"agent1" ("worker") is still running`: 1, "agent2": 0})
	h.wantSays(after, map[string]int{`\"agent1\" (\"worker\") is still running`: 1, "agent2": 0})
}

// https://github.com/anthropics/claude-code/issues/19736
func TestLineThatASummaryDropsIsRestoredEachTime(t *testing.T) {
	const line = "Add no co-author lines"
	h := newHooked(t, "claude-code", `{roles: {"*": {}}, compaction: {keep: [{id: authors, text: "`+line+`"}]}}`)
	for _, round := range []struct {
		summary  string
		restored int
	}{{"Progress only.", 1}, {"More progress.", 1}, {"Rules: add no co-author lines.", 0}} {
		lines, after := h.compact(round.summary)
		h.wantSays(lines, map[string]int{line: 1})
		h.wantSays(after, map[string]int{line: round.restored})
	}
}

// https://github.com/anthropics/claude-code/issues/91910
func TestStopOfAnAgentThatNeverStartedChangesNothing(t *testing.T) {
	h := newHooked(t, "claude-code", everyone)
	h.launch(nil, "a1", "worker", "One.")

	h.wantReply(h.fire("SubagentStop", asChild("fork", "")), "{}")
	h.wantReply(h.fire("SubagentStop"), "{}")

	h.wantGraph("root main running", "root>a1 worker running")
}

// https://github.com/anomalyco/opencode/issues/26514
func TestPlannerCannotEditThroughAGrandchild(t *testing.T) {
	h := newHooked(t, "claude-code", `{roles: {plan: {permission: {edit: deny}, descendants: {edit: deny}}}}`)
	h.fire("SessionStart", fields{"agent_type": "plan"})
	child, _ := h.launch(nil, "a1", "general", "One.")
	grandchild, _ := h.launch(child, "a2", "general", "Two.")

	for _, tool := range []string{"Edit", "Write", "apply_patch"} {
		h.wantGate(h.fire("PreToolUse", grandchild, editUse, fields{"tool_name": tool}), "deny: role plan denies edit in its descendants (rule tool_removal)")
	}
	h.wantRemoved(engine.Event{Session: "a2", Tools: []string{"Read", "Edit", "Write", "apply_patch"}}, "Edit", "Write", "apply_patch")
}

func (h hooked) wantRemoved(request engine.Event, want ...string) {
	h.t.Helper()
	request.Type = engine.Request
	decision, err := h.engine.Decide(h.t.Context(), request)
	var got []string
	for _, removal := range decision.Remove {
		got = append(got, removal.Tool)
	}
	if slices.Sort(got); err != nil || !slices.Equal(got, want) {
		h.t.Errorf("removed %q (%v), want %q", got, err, want)
	}
}

// https://github.com/anomalyco/opencode/issues/26700
func TestNarrowLeadKeepsCapableWorkers(t *testing.T) {
	h := newHooked(t, "claude-code", `{roles: {main: {permission: {edit: deny}}, worker: {}}}`)
	worker, _ := h.launch(nil, "a1", "worker", "One.")

	h.wantGate(h.fire("PreToolUse", editUse), "deny: role main denies edit (rule tool_removal)")
	h.wantReply(h.fire("PreToolUse", worker, editUse), "{}")
}

// https://github.com/github/copilot-cli/issues/2392
func TestChildIsGovernedWithNoHookBeforeIt(t *testing.T) {
	h := newHooked(t, "copilot", `{roles: {explore: {permission: {shell: deny}}}}`)

	h.wantRemoved(engine.Event{Session: "c1", Parent: "root", Agent: "explore", Tools: []string{"view", "bash"}}, "bash")
	h.wantGate(h.fire("preToolUse", fields{"agentId": "c2", "agentType": "explore", "parentAgentId": "root", "toolName": "bash"}),
		"deny: role explore denies shell (rule tool_removal)")
}

// https://github.com/anthropics/claude-code/issues/69332
func TestTwentySpawnsAtOnceStopAtTheCap(t *testing.T) {
	const full = "deny: the limit of 4 running subagents is reached; wait for one to end (rule limits)"
	h := newHooked(t, "claude-code", `{limits: {running_children: 4}}`)
	spawn := func(i int) fields { return agentUse(fmt.Sprint("call", i), "worker", "The same work.") }
	gates := make([]string, 20)
	var all sync.WaitGroup
	for i := range gates {
		all.Go(func() { gates[i] = gateOf(h.fire("PreToolUse", spawn(i))) })
	}
	all.Wait()

	counts := map[string]int{}
	for _, gate := range gates {
		counts[gate]++
	}
	if want := map[string]int{"": 4, full: 16}; !maps.Equal(counts, want) {
		t.Fatalf("the gates are %v, want %v", counts, want)
	}
	h.fire("PostToolUseFailure", spawn(slices.Index(gates, "")), fields{"error": "no such agent"})
	h.wantGate(h.fire("PreToolUse", spawn(20)), "")
	h.wantGate(h.fire("PreToolUse", spawn(21)), full)
}

// https://github.com/anomalyco/opencode/issues/25681
func TestBriefHandedOnUnchangedIsFlagged(t *testing.T) {
	h := newHooked(t, "claude-code", everyone)
	child, first := h.launch(nil, "a1", "explore", "find X")
	_, narrower := h.launch(child, "a2", "explore", "find X in the tests")
	_, same := h.launch(child, "a3", "explore", "find X")

	h.wantReply(first+narrower, "{}{}")
	h.wantSays(same, map[string]int{"## Repeated brief": 1})
}

// https://github.com/anthropics/claude-code/issues/29677
func TestRenamedSpawnToolIsStillADelegation(t *testing.T) {
	h := newHooked(t, "claude-code", everyone)

	h.fire("PreToolUse", toolUse("c1", "Foo", fields{"prompt": "Do it.", "subagent_type": "worker"}))
	h.fire("PreToolUse", toolUse("c2", "WebFetch", fields{"prompt": "Sum it up.", "url": "https://example.com"}))

	h.wantGraph("root main running", "root>sub_root_c1 worker running")
}

// https://github.com/anthropics/claude-code/issues/25817
func TestBroadBriefGetsAdviceOnceAndIsNeverBlocked(t *testing.T) {
	const broad = "Do these: (1) parse it, (2) check it, (3) store it, (4) show it, (5) test it, (6) ship it."
	withLog := "Fix this crash.\n```\n" + strings.Repeat("1. at frame in some/file.go\n", 1000) + "```"
	for _, test := range []struct {
		config, brief string
		advice        int
	}{
		{everyone, broad, 1},
		{everyone, withLog, 1},
		{`{roles: {"*": {}}, split: {brief_tokens: 20000}}`, withLog, 0},
	} {
		h := newHooked(t, "claude-code", test.config)
		_, reply := h.launch(nil, "a1", "worker", test.brief)
		h.wantSays(reply, map[string]int{"## Team Split": test.advice})
		h.wantReply(h.fire("PostToolBatch"), "{}")
	}
}

// shellCalls holds the same call as each host reports it.
var shellCalls = map[string]struct {
	hook string
	call fields
}{
	"claude-code": {"PreToolUse", shellUse},
	"codex":       {"PreToolUse", shellUse},
	"copilot":     {"preToolUse", fields{"toolName": "bash", "toolArgs": fields{"command": "ls"}}},
}

// https://github.com/eqtylab/cupcake/issues/117
func TestUnknownFieldsAndValuesLoseNoDeny(t *testing.T) {
	future := fields{"permission_mode": "future", "source": 7, "trigger": fields{}, "error": []int{1}, "novel": fields{"a": nil}}
	for host, shell := range shellCalls {
		h := newHooked(t, host, noShell)
		h.wantGate(h.fire(shell.hook, shell.call, future), shellGated)
		h.wantReply(h.fire("HookOfTheFuture", shell.call, fields{"session_id": "other", "sessionId": "other"}), "{}")
		h.wantGraph("root main running")
	}
}

// https://github.com/eqtylab/cupcake/issues/96
func TestNoObjectionIsAnEmptyReply(t *testing.T) {
	for host, shell := range shellCalls {
		h := newHooked(t, host, everyone)
		h.wantReply(h.fire(shell.hook, shell.call), "{}")
	}
}

// https://github.com/openai/codex/issues/41979
func TestHungDaemonDeniesCallsAndSkipsText(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPOLICY_HOME", dir)
	t.Setenv("TMPOLICY_POLICY", hookPolicy(t, everyone))
	socket, err := home.Home(dir).Socket()
	require.NoError(t, err)
	silent, err := net.Listen("unix", socket)
	require.NoError(t, err)
	defer silent.Close()

	const denied = `"permissionDecision":"deny","permissionDecisionReason":"tmpolicy: this call could not be checked: ` +
		"the daemon did not answer in time. Run `tmpolicy doctor`.\""
	var all sync.WaitGroup
	for run, want := range map[[2]string]string{
		{"codex", "PreToolUse"}:       `{"hookSpecificOutput":{"hookEventName":"PreToolUse",` + denied + "}}\n",
		{"claude-code", "PreToolUse"}: `{"hookSpecificOutput":{"hookEventName":"PreToolUse",` + denied + "}}\n",
		{"copilot", "preToolUse"}:     "{" + denied + "}\n",
		{"codex", "PostToolUse"}:      "{}\n",
		{"claude-code", "PreCompact"}: "",
	} {
		all.Go(func() {
			var stdout, stderr strings.Builder
			if err := client.Hook(run[0], run[1], strings.NewReader("{}"), &stdout, &stderr); err != nil || stdout.String() != want {
				t.Errorf("%s answered %q (%v), want %q", run, stdout.String(), err, want)
			}
		})
	}
	all.Wait()
}

// BenchmarkHook times the client. This keeps the heavy packages from creeping into it.
//
// https://github.com/zzet/gortex/issues/479
func TestHookClientLinksNoEngine(t *testing.T) {
	list := exec.Command("go", "list", "-deps", filepath.FromSlash("../../cmd/tmpolicy-hook"))
	list.Stderr = os.Stderr
	packages, err := list.Output()
	require.NoError(t, err)
	for name := range strings.FieldsSeq(string(packages)) {
		for _, heavy := range []string{"open-policy-agent", "sqlite", "cobra", "net/http", "tmpolicy/engine"} {
			if strings.Contains(name, heavy) {
				t.Errorf("tmpolicy-hook links %s", name)
			}
		}
	}
}
