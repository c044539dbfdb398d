# METADATA
# description: The entry point. It finds every rule by its package path and merges what they say.
package tmpolicy

import data.tmpolicy.lib.inputs
import data.tmpolicy.lib.settings
import data.tmpolicy.lib.text
import data.tmpolicy.lib.tools
import data.tmpolicy.lib.verdict

# METADATA
# description: The verdict for one event.
# entrypoint: true
decision := verdict.merge(_outputs)

# What the engine needs to know of the config. It asks once, when the policy loads.
setup := {
	"disabled_rules": settings.disabled_rules,
	"idle_seconds": to_number(object.get(settings.config, ["retention", "idle_days"], 30)) * 86400,
	"spawn_start_seconds": object.get(settings.config, ["spawns", "start_seconds"], 60),
	"spawn_late_start_seconds": object.get(settings.config, ["spawns", "late_start_seconds"], 600),
	"keep_heading": object.get(settings.config, ["compaction", "heading"], "The summary must preserve these points:"),
	"max_stop_refusals": object.get(settings.config, ["stops", "max_refusals"], 3),
	"labels": object.get(settings.config, "labels", {}),
	"log_text": object.get(settings.config, ["log", "text"], false),
	"warnings": settings.warnings,
}

# The roles and tools of the matrix in `tmpolicy ui`: the tools that the config names, and those in `input.tools`.
subjects := {
	"roles": _role_names,
	"tools": {tools.canonical(tool) | some tool in array.concat(_named_tools, input.tools)},
}

default _role_names := set()

_role_names := object.keys(settings.config.roles)

_named_tools := [key |
	some role in settings.config.roles
	some key, _ in role.permission
	not text.is_pattern(key)
]

# What each rule would take out of a request that offered the called tool.
# So a rule only has to remove a tool for calls to it to be refused as well.
refused[name] := removals if {
	input.type == "tool.call"
	offer := object.union(object.remove(inputs.recurring, {"tool"}), {"type": "request", "tools": [input.tool]})

	some name

	# regal ignore:with-outside-test-context
	removals := data.tmpolicy.rules[name].remove with input as offer
}

# Each effect is spelt out: with a variable in its place, a test that asks for the
# decision would depend on itself.
_effects := {
	"remove": {name: items | some name; items := data.tmpolicy.rules[name].remove},
	"notes": {name: items | some name; items := data.tmpolicy.rules[name].notes},
	"keep": {name: items | some name; items := data.tmpolicy.rules[name].keep},
	"advice": {name: items | some name; items := data.tmpolicy.rules[name].advice},
	"tell": {name: items | some name; items := data.tmpolicy.rules[name].tell},
	"deny": {name: items | some name; items := data.tmpolicy.rules[name].deny},
	"ask": {name: items | some name; items := data.tmpolicy.rules[name].ask},
	"deny_prompt": {name: items | some name; items := data.tmpolicy.rules[name].deny_prompt},
	"deny_stop": {name: items | some name; items := data.tmpolicy.rules[name].deny_stop},
	"rewrite": {name: items | some name; items := data.tmpolicy.rules[name].rewrite},
	"redact": {name: items | some name; items := data.tmpolicy.rules[name].redact},
	"remember": {name: items | some name; items := data.tmpolicy.rules[name].remember},
	"forget": {name: items | some name; items := data.tmpolicy.rules[name].forget},
	"delegation": {name: items | some name; items := data.tmpolicy.rules[name].delegation},
	"tally": {name: items | some name; items := data.tmpolicy.rules[name].tally},
	"refused": refused,
}

_outputs[name][effect] := items if {
	some effect, by_rule in _effects
	some name, items in by_rule
}
