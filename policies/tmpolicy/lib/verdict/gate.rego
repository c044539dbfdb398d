package tmpolicy.lib.verdict

import data.tmpolicy.lib.tools

# A call has one gate: the first denial, or else the first question.
default _gate(_) := {}

_gate(outputs) := array.concat(denials, questions)[0] if {
	input.type == "tool.call"
	denials := [_with_effect("deny", item) | some item in _denials(outputs)]
	questions := [_question(item) | some item in _items(outputs, "ask")]
}

# A call is denied by a rule's own word, because a rule removes its tool, or because such a rule failed.
_denials(outputs) := array.flatten([
	_items(outputs, "deny"),
	[item | some item in _items(outputs, "refused"); tools.canonical(item.tool) == tools.canonical(input.tool)],
	[{"rule": failure.rule, "reason": sprintf("rule %s failed: %s", [failure.rule, failure.message])} |
		some failure in _errors(outputs)
		failure.grave
	],
])

_question(item) := _with_effect("ask", item) if not input.cannot_ask

_question(item) := _with_effect("deny", object.union(item, {"reason": reason})) if {
	input.cannot_ask
	reason := sprintf("%s, and this host cannot ask for approval", [item.reason])
}

_with_effect(effect, item) := {"effect": effect, "rule": item.rule, "reason": item.reason}
