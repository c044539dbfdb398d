# METADATA
# description: |
#   The input table, with a row for each field of `input`. Go reads it too, so it must stay a constant.
#   docs/architecture.md explains the columns.
package tmpolicy.lib.inputs

# A field with no row is a client's own. It reaches the rules, and stays out of the log.
table := {
	"type": {"from": "event", "recurs": true, "safe": true},
	"session": {"from": "event", "recurs": true, "safe": true},
	"agent": {"from": "event", "recurs": true, "safe": true},
	"parent": {"from": "event", "recurs": true, "safe": true},
	"root": {"from": "event", "recurs": true, "safe": true},
	"host": {"from": "event", "recurs": true, "safe": true},
	"workspace": {"from": "event", "recurs": true, "safe": true},
	"policy": {"from": "event", "recurs": true, "safe": true},
	"status": {"from": "event", "recurs": true, "safe": true},
	"tools": {"from": "event", "recurs": true, "safe": true},
	"tool": {"from": "event", "recurs": true, "safe": true},
	"error": {"from": "event", "recurs": true, "safe": true},
	"cannot_ask": {"from": "event", "recurs": true, "safe": true},
	"synthetic": {"from": "event", "on": ["prompt", "stop"], "recurs": true, "safe": true},
	"model": {"from": "event", "recurs": true, "safe": true},
	"input_tokens": {"from": "event", "safe": true},
	"output_tokens": {"from": "event", "safe": true},
	"cache_read_tokens": {"from": "event", "safe": true},
	"cache_write_tokens": {"from": "event", "safe": true},
	"call": {"from": "event", "safe": true},
	"text": {"from": "event"},
	"args": {"from": "event"},
	"signals": {"from": "engine", "recurs": true, "safe": true},
	"rewritten": {"from": "engine", "on": ["tool.call"], "recurs": true, "safe": true},
	"repeated": {"from": "engine", "on": ["tool.call"], "recurs": true, "safe": true},
	"actions": {"from": "engine", "on": ["tool.call", "prompt"]},
	"commands": {"from": "engine", "on": ["tool.call"]},
	"paths": {"from": "engine", "on": ["tool.call"]},
	"unparsed": {"from": "engine", "on": ["tool.call"], "recurs": true, "safe": true},
}

# The input without the fields that differ at each event. The engine can remember what is worked out from this alone.
recurring := object.remove(input, _one_off)

_one_off contains name if {
	some name, row in table
	not row.recurs
}
