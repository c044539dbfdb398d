# METADATA
# description: |
#   Mistakes in a config that fits its schema. The loader asks once, and finds the line of each `at`.
#   An `error` stops the load, and a `warning` does not. With a `word` and the `known` ones, the loader
#   adds a suggestion, and takes a doubt for an error when the word is a plain slip. A `hunch` needs that suggestion.
package tmpolicy.lib.lint

import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.matrix
import data.tmpolicy.lib.settings
import data.tmpolicy.lib.text
import data.tmpolicy.lib.tools

# A note for an agent without a role reaches it only through the role "*".
findings contains {
	"level": _level_without_role,
	"at": ["notes", i, "agents", j],
	"message": sprintf("there is no role %q", [name]),
	"fix": "add it under roles",
	"word": text.normalize(name),
	"known": _roles,
} if {
	some i, note in settings.config.notes
	some j, name in note.agents
	not text.normalize(name) in (_roles | {"*"})
}

findings contains _error(["notes", i], "no session has a role, so none gets this note", `add "*": {} under roles`) if {
	count(_roles) == 0
	some i, note in settings.config.notes
	not note.agents
}

findings contains _error(["notes", i, "agents"], "the list is empty, so no session gets this note", "leave it out") if {
	some i, note in settings.config.notes
	note.agents == []
}

findings contains _error(["notes", i, "audience"], "no role is a lead", "set `lead: true` on one") if {
	not _has_lead
	some i, note in settings.config.notes
	lower(note.audience) == "lead"
}

findings contains _warning(["notes", i, "text"], "a host may cut a hook's text of this length short", "split it") if {
	some i, note in settings.config.notes
	count(note.text) > 9500
}

findings contains _error(array.concat(list, [j, "id"]), sprintf("%q is used twice", [id]), "rename one") if {
	some list in [["notes"], ["compaction", "keep"]]
	ids := [item.id | some item in object.get(settings.config, list, [])]
	some j, id in ids
	id in array.slice(ids, 0, j)
}

findings contains _error(at, "no tool has such a name", `a key is one tool or glob, as in shell: {"rm *": ask}`) if {
	some [at, key] in _tool_names
	_is_no_tool(key)
}

findings contains _error(["roles", name], "no agent has such a name", `a role is for one agent, or is "*" for all`) if {
	some name, _ in settings.config.roles
	_is_no_name(text.normalize(name))
}

findings contains _warning(["roles", name], "this fits only an agent whose name has the same punctuation", "") if {
	some name, _ in settings.config.roles
	text.normalize(name) != "*"
	not _is_no_name(text.normalize(name))
	regex.match(`^[.:!@'"]|[.:!'"]$|\p{Cf}`, text.normalize(name))
}

findings contains {
	"level": "hunch",
	"at": at,
	"message": "this is no well-known tool",
	"word": lower(key),
	"known": _well_known,
} if {
	some [at, key] in _tool_names
	not text.is_pattern(key)
	not _is_no_tool(key)
	not tools.canonical(key) in _well_known
}

findings contains _warning(at, message, "take it off that list") if {
	some name in settings.config.always_offered
	some [at, key, value] in _entries
	lower(value) == "deny"
	_names(key, name)
	message := sprintf("this deny does not apply to %s, which always_offered lists", [name])
}

_error(at, message, fix) := {"level": "error", "at": at, "message": message, "fix": fix}

_warning(at, message, fix) := {"level": "warning", "at": at, "message": message, "fix": fix}

# A list, a call, a regular expression, or a name with punctuation from the text around it.
_is_no_tool(key) if regex.match(`^$|[\s\pZ\p{Cf}(),;|"'\p{Pi}\p{Pf}\x{FF01}-\x{FF5E}]|\.$|_\.\*$`, key)

# A list, a glob, or a name in quotes that YAML did not take for quotes.
_is_no_name(name) if {
	name != "*"
	regex.match(`^$|[,;|*?]|^[\p{Pi}\p{Pf}„]`, name)
}

_roles contains text.normalize(name) if some name, _ in settings.config.roles

default _level_without_role := "error"

_level_without_role := "doubt" if "*" in _roles

_has_lead if {
	some role in settings.config.roles
	role.lead
}

_entries contains [["roles", name, field, key], key, value] if {
	some name, _ in settings.config.roles
	some field in ["permission", "descendants"]
	some key, value in matrix.entries([name, field])
}

_tool_names contains [at, key] if some [at, key, _] in _entries

_tool_names contains [["always_offered", i], name] if some i, name in settings.config.always_offered

_well_known := (object.keys(hosts.spellings) | object.keys(hosts.implied)) | (_aliases | {"glob", "skill"})

_aliases contains alias if {
	some aliases in hosts.spellings
	some alias in aliases
}

# A glob is left out: sparing some tools from `"*": deny` is what always_offered is for.
_names(key, tool) if tools.canonical(key) == tools.canonical(tool)

_names(key, tool) if {
	some pattern in hosts.implied[tools.canonical(key)]
	tools.covers(pattern, tool)
}
