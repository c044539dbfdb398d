# METADATA
# description: |
#   The effect table, with a row for each set that a rule may define. Go reads it too, so it must stay a constant.
#   docs/architecture.md explains the columns, and how to add a row.
package tmpolicy.lib.effects

# Verdicts list their items in this order.
table := [
	{
		"name": "remove", "on": ["request", "compaction"], "failure": "deny",
		"merge": "tools", "key": ["tool"],
		"subject": "tool", "detail": "reason", "safe": ["tool"],
		"counter": "removals_decided", "shadow_counter": "shadow_removals",
		"diff": ["loses %s", "gains %s"],
	},
	{
		"name": "notes", "on": ["request", "compaction"], "failure": "report",
		"merge": "list", "key": ["id", "text"],
		"subject": "id", "detail": "text", "safe": ["placement"],
		"shadow_counter": "shadow_texts",
		"diff": ["gets note %s", "no longer gets note %s"],
	},
	{
		"name": "keep", "on": ["compaction"], "failure": "report",
		"merge": "list", "key": ["id", "text"],
		"subject": "id", "detail": "text", "safe": ["placement"],
		"shadow_counter": "shadow_texts",
		"diff": ["keeps line %s", "no longer keeps line %s"],
	},
	{
		"name": "advice", "failure": "report",
		"merge": "lines",
		"subject": "id", "detail": "text", "safe": ["placement"],
		"shadow_counter": "shadow_texts",
		"diff": ["gets advice %s", "no longer gets advice %s"],
	},
	{
		"name": "tell", "failure": "report",
		"merge": "list", "key": ["text"],
		"detail": "text",
		"diff": ["tells the user of %s", "no longer tells the user of %s"],
	},
	{
		"name": "deny", "on": ["tool.call"], "failure": "deny",
		"merge": "gate",
		"detail": "reason",
		"counter": "calls_denied", "shadow_counter": "shadow_calls_denied",
		"diff": ["is denied %s", "is no longer denied %s"],
	},
	{
		"name": "ask", "on": ["tool.call"], "failure": "deny",
		"merge": "gate",
		"detail": "reason",
		"counter": "calls_asked", "shadow_counter": "shadow_calls_asked",
		"diff": ["needs approval for %s", "is no longer asked about %s"],
	},
	{
		"name": "deny_prompt", "on": ["prompt"], "failure": "deny",
		"merge": "refusal", "key": ["reason"],
		"detail": "reason",
		"counter": "prompts_denied", "shadow_counter": "shadow_prompts_denied",
		"diff": ["has a prompt refused%.0s", "no longer has a prompt refused%.0s"],
	},
	{
		"name": "deny_stop", "on": ["stop"], "failure": "report",
		"merge": "refusal", "key": ["reason"],
		"detail": "reason",
		"counter": "stops_denied", "shadow_counter": "shadow_stops_denied",
		"diff": ["is sent back to work%.0s", "is no longer sent back to work%.0s"],
	},
	{
		"name": "rewrite", "on": ["tool.call"], "failure": "deny",
		"merge": "arguments",
		"detail": "reason", "masked": ["args"],
		"counter": "calls_rewritten", "shadow_counter": "shadow_calls_rewritten",
		"diff": ["has a call rewritten%.0s", "no longer has a call rewritten%.0s"],
	},
	{
		"name": "redact", "on": ["tool.result", "request", "compaction"], "failure": "deny",
		"merge": "patterns", "key": ["pattern", "unless"],
		"subject": "label",
		"counter": "secrets_found",
	},
	{
		"name": "delegation", "on": ["tool.call", "tool.result"], "failure": "deny",
		"merge": "agreement", "bookkeeping": true,
		"subject": "kind", "summary": ["agent_type", "name", "child", "status"],
		"safe": ["kind", "child", "background", "status"], "masked": ["agent_type"],
		"diff": ["is seen to %s", "is no longer seen to %s"],
	},
	{
		"name": "remember", "failure": "deny",
		"merge": "list", "bookkeeping": true, "private": true,
		"subject": "key", "summary": ["value"], "safe": ["for"], "masked": ["value"],
		"diff": ["remembers %s", "no longer remembers %s"],
	},
	{
		"name": "forget", "failure": "deny",
		"merge": "list", "bookkeeping": true, "private": true,
		"subject": "key",
		"diff": ["forgets %s", "no longer forgets %s"],
	},
	{
		"name": "tally", "failure": "report",
		"merge": "list", "key": ["name", "rule"], "bookkeeping": true, "private": true,
		"subject": "name", "safe": ["amount"],
	},
]

# The rows by name.
rows[row.name] := row if some row in table
