# METADATA
# title: Role models
# description: Gives a subagent the model of its role, whichever one its parent asks for.
package tmpolicy.rules.role_models

import data.tmpolicy.lib.delegations
import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.settings
import data.tmpolicy.lib.text

rewrite contains {"args": {"model": _as_host_takes(model)}, "reason": sprintf("role %s runs on %s", [role, model])} if {
	input.type == "tool.call"
	_has_models
	some [role, model] in _wanted
}

# The spawn would fail on a name that the host cannot take, so it is left as it is.
tell contains {"text": sprintf("%s has no model %q; name one for it in role %s", [_host, model, role])} if {
	input.type == "tool.call"
	_has_models
	some [role, model] in _wanted
	not _as_host_takes(model)
}

_wanted contains _choice(text.normalize(object.get(found, "agent_type", ""))) if {
	some found in delegations.dispatched
	found.kind == "spawn"
}

_has_models if count(_models) > 0

# The agent's own role comes before "*".
_choice(agent) := max({[role != "*", [role, _models[role]]] | some role in settings.roles_of(agent)})[1]

_models[name] := role.model if {
	some name, role in settings.config.roles
	is_string(role.model)
}

_models[name] := role.model[_host] if some name, role in settings.config.roles

_host := object.get(input, "host", "")

_as_host_takes(model) := min({alias | some alias in hosts.model_aliases; contains(model, alias)}) if {
	_host == "claude-code"
}

_as_host_takes(model) := model if {
	_host == "opencode"
	contains(model, "/")
}

_as_host_takes(model) := model if not _host in {"claude-code", "opencode"}
