package tmpolicy.rules.frozen_release

import data.tmpolicy.lib.actions

deny contains {"reason": sprintf("%s is a release branch; switch to another first", [input.signals.git.branch])} if {
	input.type == "tool.call"
	startswith(input.signals.git.branch, "release/")
	some file in actions.changes
	file.zone == "workspace"
	not _is_way_out(file)
}

_is_way_out(file) if [file.by, count(actions.running("git switch*"))] == ["git", 1]
