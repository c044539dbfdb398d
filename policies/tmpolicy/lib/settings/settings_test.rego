package tmpolicy.lib.settings_test

import data.tmpolicy.lib.settings

test_no_config_governs_every_agent if {
	settings.config == {"roles": {"*": {}}}
	settings.config == {"roles": {"*": {}}} with data.config as null
}

test_roles_of if {
	config := {"roles": {" Team ": null, "*": {}, "": {}}}
	[settings.roles_of("team"), settings.roles_of("")] == [{" Team ", "*"}, {"*"}] with data.config as config
	settings.roles_of("team") == set() with data.config as {"roles": null}
}

test_disabled_rules if {
	rules := {"a": {"enabled": false}, "b": {"enabled": "off"}, "c": {"enabled": 0}, "d": {"enabled": true}, "e": {}}
	settings.disabled_rules == {"a", "b", "c"} with data.config as {"rules": rules}
}

_shadowed contains name if {
	some name in ["a", "b", "c"]
	settings.shadowed(name)
}

test_a_rules_mode_beats_the_policys if {
	rules := {"a": {"mode": "shadow"}, "b": {"mode": "enforce"}}
	_shadowed == {"a"} with data.config as {"rules": rules}
	_shadowed == {"a", "c"} with data.config as {"rules": rules, "mode": "shadow"}
}

test_bounded[section] if {
	some [section, want] in [[null, 3], [{}, 3], [{"n": 0}, 1], [{"n": 99}, 50], [{"n": 2.9}, 2], [{"n": "7"}, 7]]
	settings.bounded(["split", "n"], 3, [1, 50]) == want with data.config as {"split": section}
}

test_warnings if {
	settings.warnings == set() with data.config as {"roles": {"*": {}}, "compaction": {"keep": [{"id": "a", "text": "A"}]}}
	settings.warnings == {
		"split.placement is system: each advice changes the system prompt and loses the prompt cache",
		`no agent has a role, so compaction lines reach nobody: add roles: {"*": {}}`,
	} with data.config as {"split": {"placement": "system"}, "compaction": {"keep": [{"id": "a", "text": "A"}]}}
}
