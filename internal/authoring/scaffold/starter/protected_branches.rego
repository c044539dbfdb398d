# METADATA
# title: Protected branches
# description: |
#   An example rule, yours to change or delete. Any package under tmpolicy.rules is a rule.
#   This one does nothing until data.yaml lists `protected_branches`.
package tmpolicy.rules.protected_branches

import data.tmpolicy.lib.actions

# A push names its target last, as in `main`, `+main` or `HEAD:refs/heads/main`.
deny contains {"reason": sprintf("%s is protected; push a branch and open a pull request", [branch])} if {
	input.type == "tool.call"
	some branch in data.config.protected_branches
	some push in actions.running("git push*")
	branch == regex.replace(push.operands[_], `^\+?(.*:)?(refs/heads/)?`, "")
}
