package tmpolicy.rules.role_models_test

import data.tmpolicy.rules.role_models

_config := {"roles": {
	"*": {"model": "claude-sonnet-5"},
	"Scout": {"model": {"claude-code": "haiku", "opencode": "acme/small"}},
}}

_spawn(host, agent) := {
	"type": "tool.call", "session": "s", "host": host, "tool": "task",
	"args": {"subagent_type": agent, "prompt": "Look.", "description": "Look"},
}

test_a_spawn_gets_its_roles_model[[host, agent]] if {
	some [host, agent, want] in [
		["claude-code", "scout", "haiku"],
		["opencode", "scout", "acme/small"],
		["copilot", "scout", "claude-sonnet-5"],
		["claude-code", "other", "sonnet"],
	]
	found := role_models.rewrite with input as _spawn(host, agent) with data.config as _config
	{item.args | some item in found} == {{"model": want}}
}

test_a_name_that_the_host_cannot_take_is_told_and_not_used if {
	spawn := _spawn("opencode", "other")
	role_models.rewrite == set() with input as spawn with data.config as _config
	role_models.tell == {{"text": `opencode has no model "claude-sonnet-5"; name one for it in role *`}}
		with input as spawn
		with data.config as _config
}
