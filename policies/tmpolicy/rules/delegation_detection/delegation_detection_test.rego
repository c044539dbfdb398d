package tmpolicy.rules.delegation_detection_test

import data.tmpolicy.rules.delegation_detection

_call(host, tool, args) := {"type": "tool.call", "host": host, "tool": tool, "args": args}

_spawn(fields) := {object.union({"kind": "spawn", "brief": "p", "background": false}, fields)}

_follow_up := {{"kind": "resume", "id": "a", "brief": "m", "background": true}}

test_claude_code if {
	delegation_detection.delegation == _spawn({"agent_type": "general-purpose", "background": true})
		with input as _call("claude-code", "Agent", {"prompt": "p"})
	delegation_detection.delegation == _spawn({"agent_type": "Plan", "name": "n", "model": "m", "description": "d"})
		with input as _call("claude-code", "Agent", {
			"prompt": "p", "subagent_type": "Plan", "run_in_background": false,
			"name": "n", "model": "m", "description": "d",
		})
	delegation_detection.delegation == _follow_up
		with input as _call("claude-code", "SendMessage", {"to": "a", "message": "m"})
}

test_only_claude_codes_own_spawns_default_to_background if {
	args := {"prompt": "p", "subagent_type": "x"}
	delegation_detection.delegation == _spawn({"agent_type": "x", "background": true})
		with input as _call("claude-code", "Foo", args)
	delegation_detection.delegation == _spawn({"agent_type": "x"})
		with input as _call("copilot", "Agent", args)
	delegation_detection.delegation == _spawn({"agent_type": "x"})
		with input as _call("claude-code", "mcp__a__spawn", {"prompt": "p", "agent": "x"})
}

test_copilot if {
	args := {"prompt": "p", "agent_type": "explore", "name": "n", "mode": "background"}
	delegation_detection.delegation == _spawn({"agent_type": "explore", "name": "n", "background": true})
		with input as _call("copilot", "task", args)
	delegation_detection.delegation == {{"kind": "poll", "id": "a"}}
		with input as _call("copilot", "read_agent", {"agent_id": "a"})
	delegation_detection.delegation == {object.union(found, {"others": ["b"]}) | some found in _follow_up}
		with input as _call("copilot", "write_agent", {"agent_ids": ["a", "b"], "message": "m"})
}

test_opencode if {
	args := {"prompt": "p", "agent": "x", "background": true}
	delegation_detection.delegation == _spawn({"agent_type": "x", "background": true})
		with input as _call("opencode", "subagent", args)
	delegation_detection.delegation == _spawn({"kind": "resume", "id": "a"})
		with input as _call("opencode", "subagent", {"prompt": "p", "sessionID": "a"})
	delegation_detection.delegation == _spawn({"kind": "resume", "id": "a"})
		with input as _call("opencode", "task", {"prompt": "p", "task_id": "a"})
}

test_codex if {
	named := _spawn({"name": "n", "background": true})
	delegation_detection.delegation == named
		with input as _call("codex", "collaborationspawn_agent", {"task_name": "n", "message": "p"})
	delegation_detection.delegation == _spawn({"background": true})
		with input as _call("codex", "spawn_agent", {"items": [{"text": "p"}, {"path": "a.png"}]})
	delegation_detection.delegation == {{"kind": "poll"}}
		with input as _call("codex", "collaborationwait_agent", {"timeout_ms": 1})
	delegation_detection.delegation == {{"kind": "poll", "id": "a"}}
		with input as _call("codex", "multi_agent_v1wait_agent", {"targets": ["a"]})
	delegation_detection.delegation == _follow_up
		with input as _call("codex", "collaborationfollowup_task", {"target": "/root/a", "message": "m"})
}

test_a_name_needs_a_second_sign if {
	delegation_detection.delegation == set()
		with input as _call("", "run", {"prompt": "p", "name": "n"})
	delegation_detection.delegation == _spawn({"name": "n"})
		with input as _call("", "run", {"prompt": "p", "name": "n", "mode": "sync"})
	delegation_detection.delegation == _spawn({"name": "n"})
		with input as _call("", "dispatch_worker", {"prompt": "p", "name": "n"})
}

test_not_a_delegation[[tool, args]] if {
	some [tool, args] in [
		["WebFetch", {"prompt": "p", "url": "u"}],
		["Agent", {"prompt": ""}],
		["Agent", {"prompt": 1}],
		["Agent", null],
		["read_agent", {"prompt": "p", "agent": "x"}],
		["SendMessage", {"to": "main", "message": "m"}],
		["mcp__img__generate", {"prompt": "p", "name": "n", "mode": "background"}],
		["img_generate", {"prompt": "p", "name": "n", "mode": "fast"}],
		["img-generate", {"prompt": "p", "name": "n", "mode": "fast"}],
		["mcp__crm__ask", {"prompt": "p", "agent": "jane"}],
		["mcp__crm__ask", {"prompt": "p", "agent_id": "7"}],
		["wait", {"cell_id": "1"}],
	]
	delegation_detection.delegation == set()
		with input as _call("claude-code", tool, args)
}
