package tmpolicy.rules.allowed_packages

import data.tmpolicy.lib.actions

ask contains {"reason": sprintf("%s is not an approved package", [name])} if {
	input.type == "tool.call"
	some run in actions.runs
	run.program in {"npm", "pnpm", "yarn", "bun", "pip", "pip3", "uv", "cargo"}
	run.operands[0] in {"install", "add"}
	some spec in array.slice(run.operands, 1, count(run.operands))
	name := regex.replace(spec, `(.)[@=<>~][\d^~=.]*$`, "$1")
	not name in data.config.packages
}
