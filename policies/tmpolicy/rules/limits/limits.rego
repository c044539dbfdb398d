# METADATA
# title: Limits
# description: Caps a tree's depth, a session's running children, and a tree's subagents and tokens, for every session.
package tmpolicy.rules.limits

import data.tmpolicy.lib.delegations
import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.lineage
import data.tmpolicy.lib.session
import data.tmpolicy.lib.settings
import data.tmpolicy.lib.tools

# At the depth limit the spawn tool is of no use.
remove contains {"tool": "subagent", "reason": _too_deep} if {
	input.type in {"request", "compaction"}
	_limit("depth") <= min(_depths)
	some tool in input.tools
	tools.canonical(tool) == "subagent"
}

# A spawn past any limit is refused. The engine commits a spawn only if these counts still hold.
deny contains {"reason": reason} if {
	input.type == "tool.call"
	count(delegations.dispatched) > 0
	some reason in _exceeded
}

# No hook can refuse the agents that a workflow starts.
ask contains {"reason": "a workflow needs approval, since its agents cannot be held to the limits"} if {
	input.type == "tool.call"
	count(settings.config.limits) > 0
	tools.canonical(input.tool) in hosts.workflows
}

_exceeded contains _too_deep if {
	_adds_child
	_limit("depth") <= max(_depths)
}

_exceeded contains sprintf("the limit of %d running subagents is reached; wait for one to end", [limit]) if {
	count(_started) > 0
	limit := _limit("running_children")
	count(session.running_children) + count(_started) > limit
}

_exceeded contains sprintf("the limit of %d subagents for one tree is reached; do this here", [limit]) if {
	_adds_child
	limit := _limit("tree_total")
	_slots_taken >= limit
}

_limit(name) := to_number(settings.config.limits[name])

_depths contains count(identity.ancestors) if some identity in lineage.identities

_too_deep := sprintf("the depth limit of %d is reached; do this here", [_limit("depth")])

# A child that has not started has a slot only in these states.
_holding := {"running", "completed"}

# The engine counts the tree, so that each of its sessions is neither read nor logged. A test's graph need not.
_slots_taken := counts.started + sum([counts.unstarted[status] | some status in _holding]) if {
	counts := data.graph.counts[session.node.root]
} else := count([id | some id in data.graph.descendants[session.node.root]; _took_slot(data.graph.sessions[id])])

_took_slot(child) if child.started

_took_slot(child) if child.status in _holding

# A host may report one call twice. Its child is counted already.
_new contains found if {
	not input.repeated
	some found in delegations.dispatched
}

_adds_child if {
	some found in _new
	found.kind == "spawn"
}

# OpenCode answers a resume of an unknown id with a new child.
_adds_child if {
	some found in _new
	found.agent_type
	count(delegations.addressed(found.id)) == 0
}

# Each needs a running slot. One message can wake several children.
_started contains "" if _adds_child

_started contains id if {
	some found in _new
	found.kind == "resume"
	some id in array.flatten([found.id, object.get(found, "others", [])])
	targets := delegations.addressed(id)
	count(targets) > 0
	every target in targets {
		target.status != "running"
	}
}
