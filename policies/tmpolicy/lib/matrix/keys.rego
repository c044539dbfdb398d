package tmpolicy.lib.matrix

import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.text
import data.tmpolicy.lib.tools

# The keys that speak for a tool, as [rank, key]. An exact key has rank 2, and one that implies the tool has 1.
# A glob has 0, less one for each narrower glob that covers the tool too.
keys_for(source, tool) := (exact | implied) | wide if {
	index := _index(source)
	exact := {[2, key] | some key, _ in index.names[tools.canonical(tool)]; not tools.is_other_server(key, tool)}
	implied := {[1, key] | some key, _ in index.implied[tools.canonical(tool)]} | {[1, key] |
		some [key, pattern] in index.implied_globs
		tools.covers(pattern, tool)
	}
	globs := {[key, pattern] | some [key, pattern] in index.globs; tools.covers(pattern, tool)}
	wide := {[0 - count(narrower), key] |
		some [key, pattern] in globs
		narrower := [other | some [_, other] in globs; _is_narrower_key(other, pattern)]
	}
}

# The keys that bind every tool that reads, edits or fetches. A plain `read` speaks for its tool only.
_binding_keys(source, tool) := {[2, key] | some key, _ in _index(source).names[tool]} if tool != "read"

_binding_keys(source, "read") := {[2, key] | some key, _ in _index(source).names.read; is_object(entries(source)[key])}

_index(source) := {"names": names, "implied": implied_names, "implied_globs": implied_globs, "globs": globs} if {
	keys := object.keys(entries(source))
	names := object.union_n([{tools.canonical(key): {key: true}} | some key in keys; not text.is_pattern(key)])
	implied := {[key, pattern] | some key in keys; some pattern in hosts.implied[tools.canonical(key)]}
	implied_names := object.union_n([{tools.canonical(name): {key: true}} | some [key, name] in implied])
	implied_globs := {[key, pattern] | some [key, pattern] in implied; text.is_pattern(pattern)}
	globs := {[key, _glob_of(key)] | some key in keys}
}

_glob_of(key) := key if text.is_pattern(key)

# Claude Code names a whole MCP server as mcp__<server>.
_glob_of(key) := concat("", [key, "__*"]) if {
	not text.is_pattern(key)
	["mcp", _] = split(lower(key), "__")
}

_is_narrower_key(inner, outer) if {
	tools.covers(outer, inner)
	not tools.covers(inner, outer)
}
