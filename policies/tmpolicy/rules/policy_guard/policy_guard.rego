# METADATA
# title: Policy guard
# description: Asks before any session changes the policy that governs it, or the settings that run the hooks.
package tmpolicy.rules.policy_guard

import data.tmpolicy.lib.actions
import data.tmpolicy.lib.hosts

# Reading is free. Any other use of a guarded path needs approval.
ask contains {"reason": "changing the policy or the hook settings needs approval"} if {
	input.type == "tool.call"
	_may_change_files
	regex.match(_guarded, lower(concat("\n", _touched)))
}

ask contains {"reason": "stopping or rewiring tmpolicy needs approval"} if {
	input.type == "tool.call"
	_has_commands
	some run in array.concat(actions.runs, actions.mentions)
	contains(concat(" ", run.argv), "tmpolicy")
	_rewires(run)
}

ask contains {"reason": "moving a session needs approval, since tmpolicy may not be installed there"} if {
	input.type == "tool.call"
	input.tool in hosts.moves
}

_has_commands if input.actions[_].kind in {"run", "unknown"}

_may_change_files if input.actions[_].kind in {"write", "delete", "unknown"}

_may_change_files if input.actions[_].mentions

_touched := array.flatten([
	[file.path | some file in actions.changes],
	[concat("/", [file.path, name]) | some file in actions.changes; some name in file.contents],
	[mention.path | some mention in actions.mentions],
	[command | some unknown in actions.unknowns; unknown.words == ["*"]; some command in input.commands],
])

# A project's policy; the organisation's, and the daemon's stored copy of it; the hosts' settings;
# and the folder in force.
_guarded := concat("|", array.concat(
	[
		`\.tmpolicy\b`,
		`(/etc|\.local/state|application support|programdata|appdata/local)/tmpolicy\b`,
		hosts.hook_settings,
	],
	[sprintf(`\Q%s\E(/|\s|$)`, [lower(input.policy)]) | input.policy],
))

_rewires(run) if {
	run.program == "tmpolicy"
	run.operands[0] in {"stop", "serve", "install", "uninstall", "init", "trust"}
	not run.help
}

_rewires(run) if run.program in {"kill", "pkill", "killall", "taskkill", "Stop-Process"}
