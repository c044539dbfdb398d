# METADATA
# title: Destructive commands
# description: Asks before what cannot be undone, as far as a call shows it. It is off unless the config enables it.
package tmpolicy.rules.destructive_commands

import data.tmpolicy.lib.actions
import data.tmpolicy.lib.git
import data.tmpolicy.lib.settings

ask contains {"reason": sprintf("%s, which cannot be undone", [harm])} if {
	input.type == "tool.call"
	settings.is_enabled("destructive_commands")
	_does_more_than_read
	some harm in _harms
}

ask contains {"reason": "this runs a script straight from the network, which nobody has read"} if {
	input.type == "tool.call"
	settings.is_enabled("destructive_commands")
	_does_more_than_read
	some run in actions.runs
	_runs_a_download(run)
}

_does_more_than_read if {
	some action in input.actions
	action.kind in {"run", "write", "delete", "unknown"}
}

# A command of the table. Inline code and unlisted programs may run the ones that they name.
_harms contains sprintf("%s %s", [command, row.harm]) if {
	some run in array.concat(actions.runs, actions.mentions)
	run.program in _programs
	not run.help
	not _is_for_tests(run)
	some length in [0, 1, 2]
	command := concat(" ", array.concat([run.program], array.slice(run.operands, 0, length)))
	some row in commands[command]
	_fits(row, run, array.slice(run.operands, length, count(run.operands)))
}

_harms contains sprintf("git checkout %s", [_discards]) if {
	some run in actions.runs
	git.restores_file(run)
	count({"--ours", "--theirs", "--patch"} & {option | some option in run.options}) == 0
}

_harms contains "this deletes files outside the workspace" if {
	some file in _deletions
	file.zone in {"home", "other"}
}

_harms contains "this deletes a whole workspace, home or temporary folder, or a repository's history" if {
	some file in _deletions
	file.recursive
	not file.partial
	_is_precious(file)
}

_harms contains "this deletes whole folders that the call does not show" if {
	some unknown in actions.unknowns
	unknown.access == "delete"
	unknown.recursive
	unknown.from_input
}

# When the variable is empty, `rm -rf "$DIR"/*` starts at the root.
_harms contains "this deletes all that is in a folder that the call does not show" if {
	some unknown in actions.unknowns
	unknown.access == "delete"
	some run in actions.runs
	run.program == "rm"
	some operand in run.operands
	regex.match(`^\$(\w+|\{\w+\})/\*?$`, operand)
}

# Such an rm has no actions of its own, since it runs elsewhere or is only named.
_harms contains "this deletes a folder outside the workspace" if {
	some run in array.concat([run | some run in actions.runs; run.remote], actions.mentions)
	run.program == "rm"
	"--recursive" in run.options
	some operand in run.operands
	regex.match(`^(/|~|\$HOME)`, operand)
	not regex.match(`^(/var)?/tmp/[^.]|/(node_modules|\.next|\.cache|dist|build|__pycache__|apt/lists)(/\*?)?$`, operand)
}

# A search so wide that it finds the repository itself.
_harms contains "this deletes a repository's history" if {
	some file in _deletions
	file.by in {"find", "rm"}
	".git" in file.contents
	"./" in file.names
}

_harms contains "this overwrites a disk" if {
	some file in actions.changes
	regex.match(`^/dev/(sd|hd|vd|xvd|nvme|mmcblk|r?disk|mapper/)`, file.path)
}

_programs contains split(command, " ")[0] if some command, _ in commands

# A test database is there to be emptied.
_is_for_tests(run) if {
	run.program in {"rails", "rake", "mix"}
	some name in ["RAILS_ENV", "MIX_ENV"]
	run.env[name] == "test"
}

_fits(row, run, operands) if {
	given := {option | some option in run.options}
	count(object.get(row, "options", set()) - given) == 0
	count((object.get(row, "unless", set()) | {"--dry-run", "--dryrun", "--help"}) & given) == 0
	regex.match(object.get(row, "operands", ""), concat(" ", operands))
	regex.match(object.get(row, "text", ""), concat(" ", array.concat(run.argv, [object.get(run, "stdin", "")])))
}

# What is moved is not lost.
_deletions := [file | some file in actions.changes; file.kind == "delete"; not file.moved]

_is_precious(file) if {
	some name in file.names
	regex.match(`^(\./|~/|(/private|/var)?/tmp|\./(.*/)?\.git(/objects|/refs)?)$`, name)
	not regex.match(`^\./(.*/)?(vendor|node_modules|third_party)/`, name)
}

# `rm -rf *` at the top of the workspace.
_is_precious(file) if {
	regex.match(`(^|/)\*$`, file.glob)
	some name in file.names
	regex.match(`^(\.|~|(/private|/var)?/tmp)/[^/]+$`, name)
}

# `git ls-files | xargs rm -rf` may take any of it.
_is_precious(file) if {
	file.computed
	"./*" in file.names
}

_downloaders := {"curl", "wget", "http", "https", "xh", "Invoke-WebRequest", "Invoke-RestMethod"}

_runs_a_download(run) if {
	run.code_from
	some program in run.fed_by
	program in _downloaders
}

_runs_a_download(run) if {
	run.script
	some file in actions.changes
	file.path == run.script
	_is_download(file)
}

_runs_a_download(run) if {
	run.program == "deno"
	"--allow-all" in run.options
	regex.match(`^run https?://`, concat(" ", run.operands))
}

_is_download(file) if file.by in _downloaders

# `curl … > install.sh` is written by the shell.
_is_download(file) if {
	file.by == "shell"
	some fetch in actions.fetches
	not fetch.loopback
}
