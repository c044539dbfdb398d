package reports_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/engine"
)

func TestRecordedHooksBuildTheGraph(t *testing.T) {
	const claude, copilot, codex = "11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222", "01a2d614-3136-7620-ad45-9e855d6d4618"
	for host, want := range map[string][]string{
		"claude-code": {claude + " main completed", claude + ">ab4f9779c1ced508d general-purpose completed", claude + ">a470256f2c173993b Explore completed"},
		"copilot": {
			copilot + " main completed",
			copilot + ">226adaad-507b-431a-a628-d771609c2095 general-purpose completed",
			copilot + ">641c0c1b-d62a-4157-8e80-e648e3cf3b2b explore completed",
		},
		"codex": {codex + " main completed", codex + ">01a2d614-31db-7013-ad51-5063e242ad87 default completed"},
	} {
		t.Run(host, func(t *testing.T) {
			rows, err := os.ReadFile("testdata/hooks/" + host + ".jsonl")
			require.NoError(t, err)
			const config = `{roles: {"*": {}}, notes: [{id: n, audience: subagent, text: "A note."}]}`
			plain, padded := newHooked(t, host, config), newHooked(t, host, config)
			var replies string
			for row := range strings.Lines(string(rows)) {
				name, payload := gjson.Get(row, "hook").Str, gjson.Get(row, "payload").Raw
				reply, err := plain.raw(name, []byte(payload))
				same, paddedErr := padded.raw(name, []byte(`{"novel":[{"a":1}],`+payload[1:]))
				if err := errors.Join(err, paddedErr); err != nil {
					t.Fatalf("%s: %v", name, err)
				}
				padded.wantReply(same, reply)
				replies += reply
			}
			plain.wantSays(replies, map[string]int{"A note.": len(want) - 1, "## After compaction": 1, "permissionDecision": 0})
			plain.wantGraph(want...)
			padded.wantGraph(want...)
		})
	}
}

func TestGarbledPayloadIsAnErrorAndChangesNothing(t *testing.T) {
	for host, shell := range shellCalls {
		h := newHooked(t, host, everyone)
		for _, payload := range []string{
			"", "null", "[]", "not json", "{}", `{"session_id":"root","sessionId":"ro`, `{"session_id":7,"sessionId":7}`,
			`{"session_id":"root","sessionId":"root"}`, strings.Repeat(`{"a":`, 100_000),
		} {
			if reply, err := h.raw(shell.hook, []byte(payload)); !errors.Is(err, engine.ErrBadEvent) {
				t.Errorf("%s answered %.40q with %q (%v), want a bad event", host, payload, reply, err)
			}
		}
		if graph := slices.DeleteFunc(h.graph(), func(node string) bool { return node == "root main running" }); len(graph) > 0 {
			t.Errorf("%s: garbage made %q", host, graph)
		}
	}
}

func TestStartMayComeBeforeOrAfterItsSpawnsResult(t *testing.T) {
	h := newHooked(t, "claude-code", everyone)
	h.launch(nil, "early", "worker", "One.")
	call := agentUse("c2", "worker", "Two.")
	h.fire("PreToolUse", call)
	h.fire("PostToolUse", call, fields{"tool_response": fields{"status": "async_launched", "agentId": "late"}})
	h.fire("SubagentStart", asChild("late", "worker"))

	h.wantGraph("root main running", "root>early worker running", "root>late worker running")
}

func TestChildInDoubtIsGatedByItsStrictestCandidate(t *testing.T) {
	h := newHooked(t, "claude-code", `{roles: {planner: {descendants: {edit: deny}}}}`)
	planner, _ := h.launch(nil, "p", "planner", "Plan.")
	bound, free := agentUse("c1", "scout", "One."), agentUse("c2", "scout", "Two.")
	h.fire("PreToolUse", planner, bound)
	h.fire("PreToolUse", free)
	first, second := asChild("s1", "scout"), asChild("s2", "scout")
	h.fire("SubagentStart", first)
	h.fire("SubagentStart", second)

	const denied = "deny: role planner denies edit in its descendants (rule tool_removal)"
	h.wantGate(h.fire("PreToolUse", first, editUse), denied)
	h.wantGate(h.fire("PreToolUse", second, editUse), denied)

	h.fire("PostToolUse", free, fields{"tool_response": fields{"status": "async_launched", "agentId": "s1"}})
	h.wantGate(h.fire("PreToolUse", first, editUse), "")
	h.wantGate(h.fire("PreToolUse", second, editUse), denied)
	h.wantGraph("root main running", "root>p planner running", "root>s1 scout running", "p>s2 scout running")
}

func TestClaudeCodeChildThatFailsHasNoStop(t *testing.T) {
	h := newHooked(t, "claude-code", everyone)
	h.launch(nil, "back", "worker", "One.")
	call := toolUse("c2", "Agent", fields{"prompt": "Two.", "run_in_background": false})
	h.fire("PreToolUse", call)
	h.fire("SubagentStart", asChild("fore", "general-purpose"))

	h.fire("PostToolUseFailure", call, fields{"error": "API error"})
	h.fire("UserPromptSubmit", fields{"prompt": "<task-notification>\n<task-id>back</task-id>\n<status>failed</status>"})

	inWorkflow := asChild("step", "workflow-subagent") // no result or notification names it
	h.fire("SubagentStart", inWorkflow)
	h.fire("StopFailure", inWorkflow, fields{"error": "unknown"})

	h.wantGraph("root main running", "root>back worker failed", "root>fore general-purpose failed", "root>step workflow-subagent failed")
}

func TestNamedLeadIsNoSubagent(t *testing.T) {
	h := newHooked(t, "claude-code", `{roles: {"*": {}}, notes: [{id: a, audience: main, text: Lead}, {id: b, audience: subagent, text: Child}]}`)

	h.wantReply(h.fire("SessionStart", fields{"agent_type": "team"}), `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"Lead"}}`)
	h.wantReply(h.fire("SessionStart", fields{"agent_type": "team", "source": "resume"}), "{}")
	h.wantGraph("root team running")
}

func TestCodexDeniesWhatOthersAsk(t *testing.T) {
	for host, shell := range shellCalls {
		h := newHooked(t, host, `{roles: {"*": {permission: {shell: ask}}}}`)
		effect, _, _ := strings.Cut(gateOf(h.fire(shell.hook, shell.call)), ":")
		h.wantReply(effect, map[string]string{"claude-code": "ask", "copilot": "ask", "codex": "deny"}[host])
	}
}

func TestPathsInsideAPatchAreGated(t *testing.T) {
	const config, patch = `{roles: {"*": {permission: {edit: {"*.env": deny}}}}}`, "*** Begin Patch\n*** Add File: a/../prod.env\n+KEY=1\n*** End Patch\n"
	codex, copilot := newHooked(t, "codex", config), newHooked(t, "copilot", config)

	reply := codex.fire("PreToolUse", toolUse("c1", "apply_patch", fields{"command": patch}))
	codex.wantSays(gateOf(reply), map[string]int{"deny:": 1, "*.env": 1})
	copilot.wantGate(copilot.fire("preToolUse", fields{"toolName": "apply_patch", "toolArgs": patch}), gateOf(reply))
}

func TestCodexEndsChildrenWithoutAHook(t *testing.T) {
	h := newHooked(t, "codex", everyone)
	day := filepath.Join(t.TempDir(), time.Now().Format("2006/01/02"))
	require.NoError(t, os.MkdirAll(day, 0o700))
	spawn := func(id string) fields {
		return toolUse(id, "collaborationspawn_agent", fields{"task_name": id, "message": id, "agent_type": "worker"})
	}
	for id, last := range map[string]string{
		"fails": `{"type":"event_msg","payload":{"type":"task_complete","error":{"message":"unexpected status 404"}}}`,
		"works": `{"type":"response_item","payload":{"type":"message","error":{}}}`,
	} {
		h.fire("PreToolUse", spawn(id))
		h.fire("PostToolUse", spawn(id), fields{"tool_response": `{"task_name":"/root/` + id + `"}`})
		h.fire("SubagentStart", asChild("thread-"+id, "worker"))
		require.NoError(t, os.WriteFile(filepath.Join(day, "rollout-1-thread-"+id+".jsonl"), []byte(strings.Repeat("{}\n", 9000)+last+"\n"), 0o600))
	}
	h.fire("PreToolUse", spawn("refused"))

	h.fire("PreToolUse", shellUse, fields{"transcript_path": filepath.Join(day, "rollout-0-root.jsonl")})

	h.wantGraph("root main running", "root>thread-fails worker failed", "root>thread-works worker running", "root>sub_root_refused worker failed")
}

func copilotTask(name, mode string) fields {
	return fields{"toolName": "task", "toolArgs": fields{"agent_type": "worker", "name": name, "prompt": "Do " + name, "mode": mode}}
}

// copilotChild starts a child. For a nested one, the start's own session id is seen nowhere else.
func (h hooked) copilotChild(parent, id, brief string) fields {
	child := fields{"sessionId": id, "agentId": id, "agentType": "worker", "parentAgentId": parent}
	h.wantReply(h.fire("subagentStart", child, fields{"sessionId": "elsewhere"}), "{}")
	h.fire("userPromptSubmitted", child, fields{"prompt": brief})
	return child
}

func TestCopilotPairsCallsWithoutIDs(t *testing.T) {
	h := newHooked(t, "copilot", `{roles: {"*": {}}, notes: [{id: n, text: "A note."}]}`)
	h.wantReply(h.fire("sessionStart"), "{}")
	h.wantReply(h.fire("userPromptSubmitted", fields{"prompt": "Start."}), `{"additionalContext":"A note."}`)
	h.fire("preToolUse", copilotTask("one", "sync"))
	h.fire("preToolUse", copilotTask("two", "sync"))
	two := h.copilotChild("root", "c2", "Do two")
	h.copilotChild("root", "c1", "Do one")
	h.fire("preToolUse", two, copilotTask("three", "background"))
	h.copilotChild("c2", "c3", "Do three")

	h.fire("postToolUseFailure", copilotTask("one", "sync"), fields{"error": "404"})
	h.wantReply(h.fire("notification", fields{"sessionId": "c2", "message": `Agent "three" (worker) has failed.`}), "{}")

	h.wantGraph("root main running", "root>c1 worker failed", "root>c2 worker running", "c2>c3 worker failed")
}

// The host's own files settle the doubt that its hooks leave, but only in favour of a candidate.
func TestHostsFilesNameTheTrueParent(t *testing.T) {
	const denied = "deny: role planner denies edit in its descendants (rule tool_removal)"
	for host, file := range map[string]struct{ transcript, path, text string }{
		"claude-code": {"root.jsonl", "root/subagents/agent-s1.meta.json", `{"toolUseId":"free","parentAgentId":"PARENT"}`},
		"codex": {
			"2000/01/01/rollout-0-root.jsonl", time.Now().Format("2006/01/02") + "/rollout-1-s1.jsonl",
			`{"payload":{"source":{"subagent":{"thread_spawn":{"parent_thread_id":"PARENT"}}}}}` + "\n{}\n",
		},
	} {
		h, dir := newHooked(t, host, `{roles: {planner: {descendants: {edit: deny}}}}`), t.TempDir()
		planner, _ := h.launch(nil, "p", "planner", "Plan.")
		worker, _ := h.launch(nil, "w", "worker", "Work.")
		h.fire("PreToolUse", planner, agentUse("bound", "scout", "One."))
		h.fire("PreToolUse", worker, agentUse("free", "scout", "Two."))
		h.fire("SubagentStart", asChild("s1", "scout"))
		h.fire("SubagentStart", asChild("s2", "scout"))

		for _, claim := range [][2]string{{"root", denied}, {"w", ""}} {
			path := filepath.Join(dir, file.path)
			text := strings.Replace(file.text, "PARENT", claim[0], 1)
			require.NoError(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
			h.wantGate(h.fire("PreToolUse", asChild("s1", "scout"), editUse, fields{"transcript_path": filepath.Join(dir, file.transcript)}), claim[1])
		}
		h.wantGraph("root main running", "root>p planner running", "root>w worker running", "w>s1 scout running", "p>s2 scout running")
	}
}

func TestLateWordOfACallDoesNotReopenAChild(t *testing.T) {
	h := newHooked(t, "claude-code", "{}")
	child, _ := h.launch(nil, "a", "worker", "Work.")
	h.fire("SubagentStop", child)
	h.fire("PostToolUse", child, toolUse("late", "Read", fields{}))
	h.fire("PostToolBatch", child)
	h.wantGraph("root main running", "root>a worker completed")
}
