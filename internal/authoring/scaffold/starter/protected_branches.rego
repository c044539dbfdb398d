# METADATA
# title: Protected branches
# description: |
#   An example rule, yours to change or delete. Any package under tmpolicy.rules is a rule.
#   This one does nothing until data.yaml lists `protected_branches`.
package tmpolicy.rules.protected_branches

# input.commands holds each simple command of a shell line, so `make && git push` gives two.
deny contains {"reason": sprintf("%s is protected; push a branch and open a pull request", [branch])} if {
	input.type == "tool.call"
	some command in input.commands
	startswith(command, "git push ")
	some branch in data.config.protected_branches
	branch in split(command, " ")
}
