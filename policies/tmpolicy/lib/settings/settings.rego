# METADATA
# description: The team's config, with defaults filled in.
package tmpolicy.lib.settings

import data.tmpolicy.lib.text

# A policy with no config at all governs every agent and restricts none.
default config := {"roles": {"*": {}}}

config := data.config if is_object(data.config)

# The keys of `roles` that name an agent, `*` included.
roles_of(agent) := {key |
	some key, _ in config.roles
	text.normalize(key) in ({agent, "*"} - {""})
}

# The rules that the team has switched off.
disabled_rules contains name if {
	some name, rule in config.rules
	is_off(rule.enabled)
}

# Whether the team has switched on a rule that is off by default.
is_enabled(name) if {
	count(config.rules[name]) > 0
	not name in disabled_rules
}

# Whether a rule is only recorded. Its own `mode` beats the policy's.
shadowed(name) if lower(config.rules[name].mode) == "shadow"

shadowed(name) if {
	lower(config.mode) == "shadow"
	not config.rules[name].mode
}

# Whether a switch is off, however it is spelt.
is_off(value) if text.normalize(sprintf("%v", [value])) in {"false", "off", "no", "0"}

# The whole number at a path of the config, held within a range.
bounded(path, fallback, [low, high]) := min([high, max([low, floor(to_number(object.get(config, path, fallback)))])])

# Settings that are valid but cost something, for the daemon's log and `doctor`.
warnings contains "split.placement is system: each advice changes the system prompt and loses the prompt cache" if {
	lower(config.split.placement) == "system"
}

warnings contains `no agent has a role, so compaction lines reach nobody: add roles: {"*": {}}` if {
	object.get(config, "roles", {}) in {{}, null}
	count(config.compaction.keep) > 0
}
