package tmpolicy.rules.tool_removal

import data.tmpolicy.lib.delegations
import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.session
import data.tmpolicy.lib.text
import data.tmpolicy.lib.tools

# What the object form matches, each in all its spellings. A file tool's `command`, such as "create", is no shell line.
_subjects := {{command} | some command in input.commands} if {
	count(input.commands) > 0
	not tools.canonical(input.tool) in hosts.file_tools
} else := {_path_spellings(path) | some path in input.paths} if {
	count(input.paths) > 0
	tools.canonical(input.tool) != "shell"
} else := {{trim_space(found.agent_type)} | some found in delegations.dispatched} if {
	tools.canonical(input.tool) == "subagent"
	some found in delegations.dispatched
	found.agent_type
} else := {union({{values[0]}, _url_spellings(values[0])})} if {
	values := [value | some field in hosts.subject_fields; value := _args[field]; is_string(value)]
} else := {{value} | some value in _args; is_string(value)} if {
	not tools.canonical(input.tool) in {"shell", "subagent"}
}

# OpenAI's API gives the arguments inside a string.
_args := json.unmarshal(input.args) if {
	is_string(input.args)
} else := input.args

_path_spellings(path) := {path, regex.replace(path, hosts.worktree, "")} | relative if {
	relative := {trim_prefix(path, base) | some base in _bases}
}

# A relative pattern starts from the workspace, or from the project that holds the policy.
_bases contains text.folder_prefix(session.workspace)

# A home folder is no project: from there, "src/*": allow would cover every checkout in ~/src.
_bases contains trim_suffix(input.policy, ".tmpolicy") if {
	endswith(input.policy, "/.tmpolicy")
	not regex.match(`(/(home|Users)/[^/]+|^/root)/\.tmpolicy$`, input.policy)
}

# A pattern may leave out a URL's scheme, or name only its host, which Claude Code writes as "domain:HOST".
_url_spellings(url) := {spelling |
	some [_, name, rest] in regex.find_all_string_submatch_n(`(?s)^\w+://(?:[^/\\?#]*@)?([^/\\?#:]+)(?::\d*)?(.*)`, url, 1)
	host := trim_suffix(lower(name), ".")
	some spelling in {host, concat("", ["domain:", host]), concat("", [host, rest])}
}
