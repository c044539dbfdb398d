package tmpolicy.rules.limits_test

import data.tmpolicy.rules.limits

_graph := {
	"sessions": {
		"lead": {"id": "lead", "root": "lead", "status": "running"},
		"busy": {"id": "busy", "root": "lead", "status": "running"},
		"done": {"id": "done", "root": "lead", "status": "completed"},
		"crashed": {"id": "crashed", "root": "lead", "status": "failed", "started": true},
		"never_started": {"id": "never_started", "root": "lead", "status": "failed", "started": false},
		"doubt": {"root": "lead", "candidates": [{"parent": "lead"}, {"parent": "busy"}]},
	},
	"children": {"lead": ["busy", "done", "crashed", "never_started"]},
	"descendants": {"lead": ["busy", "done", "crashed", "never_started"]},
	"ancestors": {"lead": [], "busy": ["lead"]},
}

_resume(id) := {"args": {"subagent_type": "x", "task_id": id}}

_message(ids) := {"tool": "write_agent", "args": {"agent_ids": ids}}

_busy := {"the limit of 1 running subagents is reached; wait for one to end"}

_full := {"the limit of 3 subagents for one tree is reached; do this here"}

_shallow(depth) := {sprintf("the depth limit of %d is reached; do this here", [depth])}

_tight := {"running_children": 1, "tree_total": 3}

test_deny[name] if {
	some name, [caps, call, want] in {
		"no limits": [{}, {}, set()],
		"above the depth limit": [{"depth": 1}, {}, set()],
		"at the depth limit": [{"depth": "1"}, {"session": "busy"}, _shallow(1)],
		"perhaps at the depth limit": [{"depth": 2}, {"session": "doubt"}, _shallow(2)],
		"room for one more": [{"running_children": 2, "tree_total": 4}, {}, set()],
		"no room": [_tight, {}, (_busy | _full)],
		"the total is the whole tree's": [_tight, {"session": "busy"}, _full],
		"a message to a running child": [_tight, _resume("busy"), set()],
		"a resume of an ended child": [_tight, _resume("done"), _busy],
		"a message that wakes a second child": [_tight, _message(["busy", "done"]), _busy],
		"room for all that a message wakes": [{"running_children": 3}, _message(["done", "crashed", "done"]), set()],
		"no room for all": [{"running_children": 2}, _message(["done", "crashed"]), {replace(min(_busy), "1", "2")}],
		"a resume of an unknown id": [_tight, _resume("unknown"), (_busy | _full)],
		"a resume of the caller itself": [_tight, _resume("lead"), (_busy | _full)],
		"a call reported twice": [_tight, {"repeated": true}, set()],
		"no delegation": [_tight, {"tool": "WebFetch"}, set()],
		"an unknown session": [{"depth": 0}, {"session": "unknown"}, _shallow(0)],
	}
	limits.deny == {{"reason": reason} | some reason in want}
		with input as object.union({"type": "tool.call", "session": "lead", "tool": "task", "args": {"prompt": "p"}}, call)
		with data.config.limits as caps
		with data.graph as _graph
}

test_the_spawn_tool_goes_only_when_the_depth_is_certain[session] if {
	some [session, depth, want] in [["lead", 1, set()], ["busy", 1, _shallow(1)], ["doubt", 2, set()]]
	limits.remove == {{"tool": "subagent", "reason": reason} | some reason in want}
		with input as {"type": "request", "session": session, "tools": ["Read", "Agent"]}
		with data.config.limits as {"depth": depth}
		with data.graph as _graph
}

test_a_workflow_needs_approval_only_under_limits if {
	call := {"type": "tool.call", "session": "lead", "tool": "Workflow"}
	limits.ask == {{"reason": "a workflow needs approval, since its agents cannot be held to the limits"}}
		with input as call
		with data.config.limits as _tight
	limits.ask == set() with input as call with data.config.limits as {}
}
