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
covers(pattern, tool) if {
	some [form, expression] in tests(pattern)
	regex.match(expression, forms(tool)[form])
}

# The names under which a wildcard key can cover a tool.
forms(tool) := {"plain": lower(tool), "canonical": canonical(tool), "mcp": canonical(tool)} if {
	_may_be_mcp(tool)
} else := {"plain": lower(tool), "canonical": canonical(tool)}

# The regular expressions of a wildcard key, each with the form that it is for.
tests(pattern) := {["plain", text.as_regex(lower(pattern))], [_form_for(pattern), text.as_regex(canonical(pattern))]}

default _form_for(_) := "canonical"

_form_for(pattern) := "mcp" if _wants_mcp(pattern)

_wants_mcp(pattern) if startswith(lower(pattern), "mcp__")

# OpenCode and Copilot do not mark MCP tools, so any two-part name that is not the host's own may be one.
_may_be_mcp(tool) if _wants_mcp(tool)

_may_be_mcp(tool) if {
	contains(canonical(tool), "_")
	not regex.match(hosts.own_compound_names, canonical(tool))
}
