package tmpolicy.rules.tool_removal

import data.tmpolicy.lib.actions
import data.tmpolicy.lib.delegations
import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.matrix
import data.tmpolicy.lib.patterns
import data.tmpolicy.lib.session
import data.tmpolicy.lib.text
import data.tmpolicy.lib.tools

# A call to a tool that a matrix removes.
_removals contains {"effect": "deny", "reason": matrix.removal(source, tool), "catch_all": false} if {
	some [source, tool] in _own_entries
}

# An entry with no patterns needs no arguments, so `tmpolicy diff` can replay such calls without them.
_own_findings contains _finding(source, gate, "agent", _hits(gate, [_blank])) if {
	some [source, tool] in _own_entries
	not matrix.has_patterns(source, tool)
	some gate in matrix.gates(source, matrix.gating_keys(source, tool), "agent")
}

# A pattern that names something is held against everything that the call has. "*" is held against its main part.
_own_findings contains _judge(source, gate, domain) if {
	some [source, keys] in _pattern_entries
	some domain in _call_domains
	some gate in matrix.gates(source, keys, domain)
	_applies(gate, domain)
	not _is_lifted_by_name(source, keys, gate)
}

_applies(gate, _) if not gate.catch_all

_applies(_, domain) if domain == _call_domains[0]

_own_entries contains [source, tool] if {
	some source in _sources
	some tool in _called
	count(matrix.keys_for(source, tool)) > 0
}

_pattern_entries contains [source, matrix.gating_keys(source, tool)] if {
	some [source, tool] in _own_entries
	matrix.has_patterns(source, tool)
}

_called contains input.tool

# Reading an MCP server's resources is a use of that server.
_called contains concat("__", ["mcp", _args.server, "read_resource"]) if {
	tools.canonical(input.tool) in hosts.resource_readers
	is_string(_args.server)
}

# The domains of the things that the call has, the main one first.
_call_domains := [domain | some domain in ["command", "path", "url", "agent", "argument"]; _has(domain)]

_has("command") if _has_commands

_has("path") if {
	not _has_commands
	count(_own_subjects.path) > 0
}

_has("url") if {
	tools.canonical(input.tool) != "shell"
	count(actions.fetches) > 0
}

_has("agent") if tools.canonical(input.tool) == "subagent"

# The text that a file tool writes, or the question about a page, is not what patterns are for.
_has("argument") if not _is_well_known

_has_commands if tools.canonical(input.tool) == "shell"

_has_commands if count(actions.runs) > 0

_is_well_known if tools.canonical(input.tool) in {"shell", "subagent"}

_is_well_known if {
	tools.canonical(input.tool) in hosts.file_tools
	count(_own_subjects.path) > 0
}

_is_well_known if {
	tools.canonical(input.tool) == "webfetch"
	count(actions.fetches) > 0
}

_judge(source, gate, "command") := _command_finding(source, gate)

_judge(source, gate, domain) := _finding(source, gate, domain, _hits(gate, _own_subjects[domain])) if {
	domain in {"path", "url", "agent"}
}

_judge(source, gate, "argument") := _finding(source, gate, "argument", _hits(gate, _arguments)) if not gate.catch_all

_judge(source, gate, "argument") := _finding(source, gate, "argument", _hits(gate, _main_arguments)) if gate.catch_all

_blank := {"line": patterns.line([""]), "folds": false}

_own_subjects["url"] := _subjects.webfetch

_own_subjects["path"] := _files if count(_files) > 0

# Listing a folder is no action, but a listing tool's own patterns are about that folder.
_own_subjects["path"] := [{"line": patterns.line(_names_of(path)), "folds": false} | some path in input.paths] if {
	count(_files) == 0
}

_own_subjects["agent"] := [{"line": patterns.line([text.normalize(name)]), "folds": false} | some name in _agent_types]

_names_of(path) := array.concat([concat("", ["./", trim_prefix(path, base)]) | startswith(path, base)], [path]) if {
	base := text.folder_prefix(session.workspace)
}

# A spawn's agent type, which the host may default, or else the one that an unrecognised call names.
_agent_types := [array.flatten([
	[found.agent_type | some found in delegations.dispatched],
	[_args[field] | some field in hosts.spawn_fields.agent_type; is_string(_args[field])],
	"",
])[0]]
