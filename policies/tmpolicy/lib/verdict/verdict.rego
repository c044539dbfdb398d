# METADATA
# description: Merges the rules' outputs into one verdict, in a stable order.
package tmpolicy.lib.verdict

import data.tmpolicy.lib.settings
import data.tmpolicy.lib.tools

# The verdict, given each rule's sets by rule name. For a rule that failed, the
# engine passes `failure` (its `message` and the `effects` it defines) instead.
merge(outputs) := {field: value |
	enabled := object.remove(outputs, settings.disabled_rules)
	enforced := object.remove(enabled, {name | some name, _ in enabled; settings.shadowed(name)})
	some fields in [_visible(enforced), _bookkeeping(enabled), _shadow(enabled, enforced)]
	some field, value in fields
	count(value) > 0
}

# What a model or a user can notice.
_visible(outputs) := {
	"remove": _removals(outputs),
	"notes": _on({"request", "compaction"}, _items(outputs, "notes")),
	"keep": _on({"compaction"}, _items(outputs, "keep")),
	"advice": _items(outputs, "advice"),
	"gate": _gate(outputs),
}

# Shadow mode leaves this in force, so that the graph and the facts stay true.
_bookkeeping(outputs) := {
	"delegation": _delegation(outputs),
	"remember": _items(outputs, "remember"),
	"forget": _items(outputs, "forget"),
	"tally": _items(outputs, "tally"),
	"errors": _errors(outputs),
}

_shadow(enabled, enforced) := {"shadow": shadow} if {
	count(enabled) > count(enforced)
	unshadowed := _visible(enabled)
	unshadowed != _visible(enforced)
	shadow := {field: value | some field, value in unshadowed; count(value) > 0}
} else := {}

_on(types, items) := items if {
	input.type in types
} else := []

_items(outputs, effect) := [object.union(object.remove(item, {"order"}), {"rule": name}) |
	some [name, _, item] in sort({[rule, object.get(found, "order", 0), found] |
		some rule, output in outputs
		some found in output[effect]
	})
]

_removals(outputs) := _offered_among(input.tools, by_rule) if {
	input.type in {"request", "compaction"}
	by_rule := {name: output.remove | some name, output in outputs; count(output.remove) > 0}
	count(by_rule) > 0
} else := []

# Each offered tool appears once, under the host's name for it and the first rule that removes it.
_offered_among(offered, by_rule) := [object.union(first[tools.canonical(tool)], {"tool": tool}) |
	some tool in offered
] if {
	rows := sort({[tools.canonical(item.tool), rule, item.reason] |
		some rule, items in by_rule
		some item in items
	})
	first := object.union_n([{name: {"rule": rule, "reason": reason}} | some [name, rule, reason] in array.reverse(rows)])
}

_gate(outputs) := {} if {
	input.type != "tool.call"
} else := _with_effect("deny", _denials(outputs)[0]) if {
	count(_denials(outputs)) > 0
} else := _question(_items(outputs, "ask")[0]) if {
	count(_items(outputs, "ask")) > 0
} else := {}

_denials(outputs) := array.flatten([
	_items(outputs, "deny"),
	[item | some item in _items(outputs, "refused"); tools.canonical(item.tool) == tools.canonical(input.tool)],
	[{"rule": failure.rule, "reason": sprintf("rule %s failed: %s", [failure.rule, failure.message])} |
		some failure in _errors(outputs)
		failure.grave
	],
])

_question(item) := _with_effect("deny", object.union(item, {"reason": reason})) if {
	input.cannot_ask
	reason := sprintf("%s, and this host cannot ask for approval", [item.reason])
} else := _with_effect("ask", item)

_with_effect(effect, item) := {"effect": effect, "rule": item.rule, "reason": item.reason}

_errors(outputs) := array.concat(failures, _disagreements(outputs)) if {
	failures := [{"rule": name, "message": output.failure.message, "grave": _is_grave(output.failure)} |
		some name, output in outputs
	]
}

# A rule that only adds text cannot have been about to stop the call.
default _is_grave(_) := false

_is_grave(failure) if {
	some effect in failure.effects
	not effect in {"notes", "keep", "advice", "tally"}
}

_claims(outputs) := [[name, claim] | some name, output in outputs; some claim in output.delegation]

_delegation(outputs) := object.union_n([claim | some [_, claim] in _claims(outputs)]) if {
	input.type in {"tool.call", "tool.result"}
	count(_disagreements(outputs)) == 0
} else := {}

_disagreements(outputs) := sort({{"rule": second, "message": message, "grave": true} |
	claims := _claims(outputs)
	some i, [first, one] in claims
	some j, [second, other] in claims
	i < j
	some field, value in one
	other[field] != value
	message := sprintf("it disagrees with %s about the delegation's %s", [first, field])
})
