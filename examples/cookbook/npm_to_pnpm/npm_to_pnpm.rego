package tmpolicy.rules.npm_to_pnpm

import data.tmpolicy.lib.actions

rewrite contains {"args": {"command": line}, "reason": "this project uses pnpm, so npm became that"} if {
	input.type == "tool.call"
	count(actions.running("npm *")) > 0
	line := regex.replace(input.args.command, `(^|[;&|(]\s*)npm (install|i|add|run|test)\b`, "${1}pnpm $2")
}
