package tmpolicy.rules.secrets_test

import data.tmpolicy.rules.secrets

_result := {"type": "tool.result", "session": "s"}

_on := {"rules": {"secrets": {"enabled": true}}}

test_it_is_off_until_it_is_enabled if {
	secrets.redact == set() with input as _result with data.config as {}
}

test_every_pattern_compiles if {
	found := secrets.redact with input as _result with data.config as _on
	count(found) == count(secrets.table)
	every item in found {
		regex.is_valid(item.pattern)
		regex.is_valid(item.unless)
	}
}

test_a_team_adds_patterns_and_exceptions if {
	own := {"secrets": {"patterns": [{"label": "badge", "pattern": `acme-\d+`}], "allow": ["^acme-1$"]}}
	found := secrets.redact with input as _result with data.config as object.union(_on, own)
	some item in found
	item.label == "badge"
	regex.match(item.unless, "acme-1")
	not regex.match(item.unless, "acme-2")
}
