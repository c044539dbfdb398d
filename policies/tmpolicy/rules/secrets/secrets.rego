# METADATA
# title: Secrets
# description: Keeps tokens, keys and passwords in tools' output from the model. It is off unless the config enables it.
package tmpolicy.rules.secrets

import data.tmpolicy.lib.settings

redact contains kind if {
	input.type in {"tool.result", "request", "compaction"}
	settings.is_enabled("secrets")
	some kind in _kinds
}

_kinds contains object.union(row, {"unless": concat("|", array.concat([_example], _ordinary(row)))}) if {
	some row in array.concat(table, object.get(settings.config, ["secrets", "patterns"], []))
}

_ordinary(row) := array.flatten([
	object.get(row, "unless", []),
	object.get(settings.config, ["secrets", "allow"], []),
])

# Documentation marks its made-up keys like this.
_example := `EXAMPLE|XXXXXX|xxxxxx|00000000|\.\.\.|\*\*\*`
