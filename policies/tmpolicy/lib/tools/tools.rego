# METADATA
# description: One name for each tool, whichever host offers it.
package tmpolicy.lib.tools

import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.text

_by_spelling[spelling] := name if {
	some name, spellings in hosts.spellings
	some spelling in spellings
}

# A tool's canonical name. An MCP tool's is `<server>_<tool>`, from
# `mcp__<server>__<tool>` and `<server>-<tool>` alike.
canonical(tool) := object.get(_by_spelling, bare, joined) if {
	bare := regex.replace(lower(tool), hosts.namespaces, "$1")
	joined := replace(replace(trim_prefix(bare, "mcp__"), "__", "_"), "-", "_")
}

# Whether a wildcard key of a matrix covers a tool.
covers(pattern, tool) if text.matches(lower(pattern), lower(tool))

covers(pattern, tool) if {
	not _wants_mcp(pattern)
	text.matches(canonical(pattern), canonical(tool))
}

# Where both mark the end of the server's name, that name matches whole.
covers(pattern, tool) if {
	_wants_mcp(pattern)
	_wants_mcp(tool)
	text.matches(_marked(pattern), _marked(tool))
}

covers(pattern, tool) if {
	_wants_mcp(pattern)
	not _wants_mcp(tool)
	may_be_mcp(tool)
	text.matches(canonical(pattern), canonical(tool))
}

# Whether two names are of different MCP servers, though their canonical forms may be the same.
is_other_server(one, other) if {
	_wants_mcp(one)
	_wants_mcp(other)
	split(_marked(one), "__")[1] != split(_marked(other), "__")[1]
}

_marked(name) := replace(lower(name), "-", "_")

_wants_mcp(pattern) if startswith(lower(pattern), "mcp__")

# OpenCode and Copilot do not mark MCP tools, so any two-part name that is not the host's own may be one.
may_be_mcp(tool) if {
	contains(canonical(tool), "_")
	not regex.match(hosts.own_compound_names, canonical(tool))
}
