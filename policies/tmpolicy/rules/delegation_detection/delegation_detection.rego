# METADATA
# title: Delegation detection
# description: |
#   Finds the tool calls that spawn, poll or resume a subagent, mostly by the shape of their
#   arguments, since hosts rename tools. It runs for every session: the graph depends on it.
package tmpolicy.rules.delegation_detection

import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.tools

# What a call asks for, or what its result says of the child.
delegation contains _call if {
	input.type == "tool.call"
	is_object(input.args)
	_worth_a_look
}

delegation contains _result if input.type == "tool.result"

_tool := tools.canonical(input.tool)

# Most calls are neither of these, and are spared the rest.
_worth_a_look if is_string(input.args.prompt)

_worth_a_look if _is_about_children

default _is_about_children := false

_is_about_children if _tool in (({"subagent"} | object.keys(hosts.polls)) | object.keys(hosts.follow_ups))

# A poll asks after a child, which it may name.
_call := object.union({"kind": "poll"}, _polled_id) if _is_poll

_call := object.union_n([resume, _present({"brief": ["message"]}), others]) if {
	_is_follow_up
	ids := _targets(hosts.follow_ups[_tool])
	resume := {"kind": "resume", "id": ids[0], "background": true}
	others := {"others": array.slice(ids, 1, count(ids)) | count(ids) > 1}
}

_call := object.union_n([spawn, _defaults, _details, _resume]) if {
	not _tool in object.keys(hosts.polls)
	not _is_follow_up
	_brief != ""
	_names_a_child
	spawn := {"kind": "spawn", "brief": _brief, "background": _background}
}

_is_poll if _target(hosts.polls[_tool])

_is_poll if _tool == "wait_agent"

_polled_id["id"] := _target(hosts.polls[_tool])

# A message to a child gives it more work. One to the lead does not.
_is_follow_up if {
	target := _target(hosts.follow_ups[_tool])
	not target in {"main", "/root"}
}

_brief := _first(["prompt"]) if not _is_codex_spawn

_brief := _first(["message", "prompt"]) if _is_codex_spawn

_brief := concat("\n", [item.text | some item in input.args.items; is_string(item.text)]) if {
	_is_codex_spawn
	not _first(["message", "prompt"])
	is_array(input.args.items)
}

_is_codex_spawn if {
	_tool == "subagent"
	endswith(lower(input.tool), "spawn_agent")
}

_names_a_child if _tool == "subagent"

_names_a_child if _first(["subagent_type", "agent_type"])

# An MCP server's arguments mean what it likes, so these signs count only
# in a tool that is the host's own, or is named for delegation.
_names_a_child if {
	_first(array.concat(hosts.spawn_fields.agent_type, hosts.spawn_fields.id))
	true in {_is_named_for_delegation, _is_hosts_own}
}

# Many tools take a name and a prompt, so a name needs a second sign.
_names_a_child if {
	_first(hosts.spawn_fields.name)
	_first(["mode"])
	_is_hosts_own
}

_names_a_child if {
	_first(array.concat(hosts.spawn_fields.name, hosts.spawn_fields.resumes))
	_is_named_for_delegation
}

_is_named_for_delegation := regex.match(`agent|spawn|delegat|dispatch`, _tool)

default _is_hosts_own := false

_is_hosts_own if not tools.may_be_mcp(input.tool)

_details := _present(object.union(
	object.remove(hosts.spawn_fields, {"resumes"}),
	{"description": ["description"], "model": ["model"]},
))

# Claude Code's own spawn tool, under any name. Its defaults do not hold for an MCP tool of the same shape.
_is_claude_spawn if {
	input.host == "claude-code"
	true in {_tool == "subagent", "subagent_type" in object.keys(input.args)}
}

# Claude Code does not fill in its default for hooks.
_defaults["agent_type"] := "general-purpose" if {
	_is_claude_spawn
	not _resume.id
}

default _resume := {}

_resume := {"kind": "resume", "id": _first(hosts.spawn_fields.resumes)}

default _background := false

_background if input.args.mode == "background"

_background if input.args.background == true

_background if input.args.run_in_background == true

_background if _is_codex_spawn

_background if {
	_is_claude_spawn
	not "run_in_background" in object.keys(input.args)
}

_first(fields) := [value | some field in fields; value := input.args[field]; is_string(value); value != ""][0]

_present(fields_by_key) := {key: _first(fields) | some key, fields in fields_by_key}

# Of several targets the first stands for the call.
_target(fields) := _targets(fields)[0]

# Codex may write a name as a path from /root.
_targets(fields) := [regex.replace(value, `^/root/(.*/)?`, "") |
	some field in fields
	some value in array.flatten([input.args[field]])
	is_string(value)
	value != ""
]
