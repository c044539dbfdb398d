# METADATA
# description: Who the event's session is.
package tmpolicy.lib.session

import data.tmpolicy.lib.settings
import data.tmpolicy.lib.text

# The session's entry in the graph.
default node := {}

node := data.graph.sessions[input.session]

# The entry of the session with an id or an alias.
lookup(reference) := data.graph.sessions[reference]

lookup(reference) := data.graph.sessions[data.graph.aliases[reference]]

# The agent's normalized name, or "" while the host has not said.
agent := text.normalize(object.get(input, "agent", object.get(node, "agent", "")))

# The session's roles, as keys of `config.roles`.
roles := settings.roles_of(agent)

# Whether any role applies. Built-in rules leave other sessions' requests alone.
in_scope if count(roles) > 0

# Whether the session has a parent.
is_subagent if object.get(node, "parent", object.get(input, "parent", "")) != ""

# Whether the session has no known parent. An unknown session counts as main.
is_main if not is_subagent

# Whether the host has announced the session, and without a parent.
is_known_main if {
	is_main
	node.announced
}

# The folder that the tree started in, or the session's own if that is elsewhere.
# A child starts wherever its parent's shell happens to stand.
workspace := folder if {
	folder := data.graph.sessions[node.root].workspace
	startswith(text.folder_prefix(_own_folder), text.folder_prefix(folder))
} else := _own_folder

_own_folder := object.get(node, "workspace", object.get(input, "workspace", "."))

# The entries of the session's children.
children := [data.graph.sessions[id] | some id in data.graph.children[input.session]]

# Those that are still at work.
running_children := [child | some id in _likely_running; child := data.graph.sessions[id]; child.status == "running"]

# The engine lists them, so that the ended ones are neither read nor logged. A test's graph need not.
_likely_running := data.graph.running[input.session] if {
	data.graph.running[input.session]
} else := data.graph.children[input.session]
