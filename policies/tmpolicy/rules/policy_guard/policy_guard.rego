# METADATA
# title: Policy guard
# description: Asks before any session changes the policy that governs it, or the settings that run the hooks.
package tmpolicy.rules.policy_guard

import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.tools

# Reading is free. Any other use of a guarded path needs approval.
ask contains {"reason": "changing the policy or the hook settings needs approval"} if {
	input.type == "tool.call"
	some subject in _touched
	_guarded(subject)
}

ask contains {"reason": "stopping or rewiring tmpolicy needs approval"} if {
	input.type == "tool.call"
	some command in input.commands
	contains(command, "tmpolicy")
	some pattern in [`tmpolicy(\.exe)? (-\S+ (\S+ )?)*(stop|serve|install|uninstall|init)\b`, `(pkill|killall) .*tmpolicy`]
	regex.match(concat("", [`^(\S*/)?`, pattern]), command)
}

ask contains {"reason": "moving a session needs approval, since tmpolicy may not be installed there"} if {
	input.type == "tool.call"
	input.tool in hosts.moves
}

_touched contains path if {
	count(input.paths) > 0
	not tools.canonical(input.tool) in {"read", "grep", "glob", "list", "lsp", "view_image"}
	some path in input.paths
}

_touched contains command if {
	some command in input.commands
	not _only_reads(command)
}

# A shell that stands in a guarded folder reaches its files by bare names.
_touched contains input.workspace if {
	some command in input.commands
	not _only_reads(command)
}

_only_reads(command) if {
	not input.unparsed
	regex.match(
		concat("|", [
			`^(cat|head|tail|ls|grep|rg|nl|wc|diff|stat|echo|printf|pwd|test|find)( |$)`,
			`^git (diff|log|show|status|blame|add|commit)( |$)`,
			`^(tmpolicy (check|test|eval|diff|doctor)|opa (check|test|eval)|regal lint)( |$)`,
		]),
		command,
	)
	not regex.match(` (--output|--pre|-delete|-exec|-execdir|-ok|-okdir|-fls|-fprint\w*)\b`, command)
}

default _guarded(_) := false

_guarded(subject) if regex.match(_guarded_names, lower(subject))

_guarded(subject) if {
	contains(subject, _folder_name)
	_in_policy_folder(subject)
}

# A project's policy; the organisation's, and the daemon's stored copy of it; and the hosts' settings.
_guarded_names := concat("|", [
	`\.tmpolicy\b`,
	`(/etc|\.local/state|application support|programdata|appdata/local)/tmpolicy\b`,
	hosts.hook_settings,
])

_folder_name := regex.replace(input.policy, `^.*/`, "")

_in_policy_folder(subject) if {
	some word in split(subject, " ")
	startswith(concat("", [_absolute(word), "/"]), concat("", [input.policy, "/"]))
}

_in_policy_folder(subject) if contains(subject, concat("", [input.policy, "/"]))

_absolute(word) := concat("/", [input.workspace, trim_prefix(word, "./")]) if {
	not startswith(word, "/")
} else := word
