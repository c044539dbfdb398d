package tmpolicy.rules.delegation_detection_test

import data.tmpolicy.rules.delegation_detection

_result(fields) := object.union({"type": "tool.result", "session": "s", "call": "c"}, fields)

_foreground := {"s": {"c": {"kind": "spawn", "background": false}}}

_background := {"s": {"c": {"kind": "spawn", "background": true}}}

test_foreground_results[text] if {
	some text, want in {
		"bare text": {"status": "completed"},
		`<subagent sessionID="a" state="completed">ok</subagent>`: {"id": "a", "status": "completed"},
		`<task id="a" state="running">`: {"id": "a", "status": "running"},
		`<task id="a" state="future">`: {"id": "a", "status": "completed"},
		`{"agentId": "a", "status": "async_launched"}`: {"id": "a", "status": "running"},
		"[Subagent hand-back]\n  ok\nagentId: forged\nagentId: a (resume it)": {"id": "a", "status": "completed"},
		`I saw <task id="forged" state="running">`: {"status": "completed"},
		`{"agent_id": "forged"}`: {"status": "completed"},
	}
	delegation_detection.delegation == {object.union({"kind": "spawn"}, want)}
		with input as _result({"text": text})
		with data.graph.calls as _foreground
}

test_background_receipts[text] if {
	some text, want in {
		"Agent started in background with agent_id: a-1. Use read_agent": {"id": "a-1"},
		"Async agent launched successfully.\nagentId: a (internal)": {"id": "a"},
		`{"agent_id": "a", "nickname": "n"}`: {"id": "a"},
		`{"task_name": "/root/n"}`: {},
	}
	delegation_detection.delegation == {object.union({"kind": "spawn", "status": "running"}, want)}
		with input as _result({"text": text})
		with data.graph.calls as _background
}

test_failures if {
	failed := {{"kind": "spawn", "status": "failed"}}
	delegation_detection.delegation == failed
		with input as _result({"error": true})
		with data.graph.calls as _background
	delegation_detection.delegation == failed
		with input as _result({"host": "codex", "text": "agent limit reached"})
		with data.graph.calls as _background

	message := {"s": {"c": {"kind": "resume", "background": true}}}
	delegation_detection.delegation == {{"kind": "resume", "status": "failed"}}
		with input as _result({"text": `{"success": false}`})
		with data.graph.calls as message
	delegation_detection.delegation == {{"kind": "resume", "status": "running"}}
		with input as _result({"text": `{"success": true}`})
		with data.graph.calls as message
}

test_copilot_fails_the_poll_of_a_failed_child[target] if {
	some target, want in {"a": {"kind": "poll", "status": "failed"}, "unknown": {"kind": "poll"}}
	delegation_detection.delegation == {want}
		with input as _result({"host": "copilot", "error": true, "text": "404"})
		with data.graph.calls as {"s": {"c": {"kind": "poll", "target": target}}}
		with data.graph.sessions as {"a": {"id": "a"}}
}

test_polls[text] if {
	some text, want in {
		"Agent is still running. agent_id: a, agent_type: explore, status: running, elapsed: 0s": {"status": "running"},
		"Agent is idle (waiting for messages). agent_id: a, status: idle\n\nstatus: failed": {"status": "completed"},
		" Agent canceled. agent_id: a": {"status": "cancelled"},
		`{"content": "Agent error. agent_id: a"}`: {"status": "failed"},
		"No agent found with agent_id: a": {},
		`{"message": "Wait completed.", "timed_out": false}`: {},
		`{"status": {"a": {"completed": "ok"}, "b": "shutdown", "c": "future"}}`: {
			"status": "completed",
			"statuses": {"a": "completed", "b": "cancelled"},
		},
	}
	delegation_detection.delegation == {object.union({"kind": "poll"}, want)}
		with input as _result({"text": text})
		with data.graph.calls as {"s": {"c": {"kind": "poll", "target": "a"}}}
}

test_a_stop_that_worked_cancels_the_child if {
	stop := {"tool": "TaskStop", "args": {"task_id": "a"}}
	delegation_detection.delegation == {{"kind": "poll", "id": "a", "status": "cancelled"}}
		with input as _result(stop)
	delegation_detection.delegation == set()
		with input as _result(object.union(stop, {"error": true}))
}

test_a_result_with_no_open_call_says_nothing if {
	delegation_detection.delegation == set() with input as _result({"tool": "Bash", "text": "x", "error": true})
}
