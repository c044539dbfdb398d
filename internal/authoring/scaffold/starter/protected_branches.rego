# METADATA
# title: Protected branches
# description: |
#   An example rule, yours to change or delete. Any package under tmpolicy.rules is a rule.
#   This one does nothing until data.yaml lists `protected_branches`.
package tmpolicy.rules.protected_branches

import data.tmpolicy.lib.git

deny contains {"reason": sprintf("%s is protected; push a branch and open a pull request", [branch])} if {
	input.type == "tool.call"
	some branch in data.config.protected_branches
	_is_pushed(branch)
}

# That takes in a bare `git push` while the branch is checked out.
_is_pushed(branch) if branch in git.pushed

_is_pushed(_) if git.pushes_all
