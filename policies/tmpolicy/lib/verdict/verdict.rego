# METADATA
# description: Merges the rules' outputs into one verdict, in a stable order, as the effect table says.
package tmpolicy.lib.verdict

import data.tmpolicy.lib.effects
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
_visible(outputs) := object.union(fields, {"gate": _gate(outputs)}) if {
	fields := {row.name: _merged(row.merge, row.name, outputs) | some row in _rows_in(outputs); not row.bookkeeping}
}

# Shadow mode leaves this in force, so that the graph and the facts stay true.
_bookkeeping(outputs) := object.union(fields, {"errors": _errors(outputs)}) if {
	fields := {row.name: _merged(row.merge, row.name, outputs) | some row in _rows_in(outputs); row.bookkeeping}
}

_shadow(enabled, enforced) := {"shadow": shadow} if {
	count(enabled) > count(enforced)
	shadow := _without_empty(_visible(enabled))
	shadow != _without_empty(_visible(enforced))
} else := {}

_without_empty(fields) := {field: value | some field, value in fields; count(value) > 0}

# The rows of the effects that some rule has, and that count on this event.
_rows_in(outputs) := [row |
	some name in {effect | some output in outputs; some effect in _effects_of(output)}
	row := effects.rows[name]
	_counts_now(row)
]

_effects_of(output) := object.get(output, ["failure", "effects"], object.keys(output))

_counts_now(row) if not row.on

_counts_now(row) if input.type in row.on

# There is a clause for each word of the table's `merge` column, except for "gate", which takes in several effects.
_merged("list", effect, outputs) := _items(outputs, effect)

_merged("lines", effect, outputs) := _items(outputs, effect)

# Refusing text that the host made, such as a child's report, would lose it.
# A rule that might have refused, and failed, refuses, if the effect's row says so.
_merged("refusal", effect, outputs) := array.concat(_items(outputs, effect), failed) if {
	not input.synthetic
	failed := [{"rule": name, "reason": sprintf("rule %s failed: %s", [name, output.failure.message])} |
		effects.rows[effect].failure == "deny"
		some name, output in outputs
		effect in output.failure.effects
	]
}

# Nobody knows what a rule that failed would have redacted, so it redacts everything.
_merged("patterns", effect, outputs) := array.concat(_items(outputs, effect), failed) if {
	failed := [{"rule": name, "pattern": "(?s).+", "label": "a rule failed", "failed": true} |
		some name, output in outputs
		effect in output.failure.effects
	]
}

_merged("arguments", effect, outputs) := _items(outputs, effect) if count(_disagreements(outputs)) == 0

# Each offered tool appears once, under the host's name for it and the first rule that removes it.
_merged("tools", effect, outputs) := _offered_among(input.tools, {name: output[effect] | some name, output in outputs})

_merged("agreement", effect, outputs) := object.union_n([claim | some [_, claim] in _claims(outputs, effect)]) if {
	count(_disagreements(outputs)) == 0
}

_items(outputs, effect) := [object.union(object.remove(item, {"order"}), {"rule": name}) |
	some [name, _, item] in sort({[rule, object.get(found, "order", 0), found] |
		some rule, output in outputs
		some found in output[effect]
	})
]

_offered_among(offered, by_rule) := [object.union(first[tools.canonical(tool)], {"tool": tool}) |
	count(first) > 0
	some tool in offered
] if {
	rows := sort({[tools.canonical(item.tool), rule, item.reason] |
		some rule, items in by_rule
		some item in items
	})
	first := object.union_n([{name: {"rule": rule, "reason": reason}} | some [name, rule, reason] in array.reverse(rows)])
}

_errors(outputs) := array.concat(failures, _disagreements(outputs)) if {
	failures := [{"rule": name, "message": output.failure.message, "grave": _is_grave(output.failure)} |
		some name, output in outputs
	]
}

default _is_grave(_) := false

_is_grave(failure) if {
	some effect in failure.effects
	effects.rows[effect].failure == "deny"
}

# The objects whose fields must agree: an item itself, or a rewrite's arguments.
_claims(outputs, effect) := [[name, object.get(item, "args", item)] |
	some name, output in outputs
	some item in output[effect]
]

_disagreements(outputs) := sort({{"rule": second, "message": message, "grave": true} |
	some effect in _needing_agreement
	claims := _claims(outputs, effect)
	some i, [first, one] in claims
	some j, [second, other] in claims
	i < j
	some field, value in one
	other[field] != value
	message := sprintf("it disagrees with %s about the %s's %s", [first, effect, field])
})

_needing_agreement contains row.name if {
	some row in effects.table
	row.merge in {"agreement", "arguments"}
	_counts_now(row)
}
