package tmpolicy.rules.tool_removal

import data.tmpolicy.lib.actions
import data.tmpolicy.lib.matrix
import data.tmpolicy.lib.patterns
import data.tmpolicy.lib.settings

# The entries under read, edit and webfetch bind whatever reads, edits or fetches.
_bound_findings contains _finding(source, gate, domain, hits) if {
	some entry, gates in _reached_gates
	domain := _domains[entry]
	some [source, gate] in gates
	hits := [hit | some hit in _hits(gate, _subjects[entry]); not _is_exempt(gate, hit.action)]
}

# Deleting or copying a folder reaches a gated path below it, whether or not that is on the disk now.
_bound_findings contains _finding_for(source, gate, pattern) if {
	some entry, gates in _reached_gates
	some folder in _whole_folders[entry]
	some [source, gate] in gates
	some pattern in gate.patterns
	some [stem, true] in patterns.path_forms([pattern])
	some name in folder.names
	startswith(stem, concat("", [trim_suffix(name, "/"), "/"]))
}

# The gates of the entries that this call has anything to do with.
_reached_gates := object.filter(_bound_gates, {_entry_of[action.kind] |
	count(_bound_gates) > 0
	some action in input.actions
})

_entry_of := {"read": "read", "write": "edit", "delete": "edit", "fetch": "webfetch"}

_domains := {"read": "path", "edit": "path", "webfetch": "url"}

# An entry that speaks for the called tool is left to own_entry.rego, where a key of the tool's own can win over it.
_bound_gates[entry] contains [source, gate] if {
	some source in _sources
	some entry, domain in _domains
	keys := matrix.bound_keys(source, entry)
	count(keys) > 0
	not _is_own(source, keys)
	some gate in matrix.gates(source, keys, domain)
}

_is_own(source, keys) if {
	some [_, key] in keys
	some [_, own] in matrix.keys_for(source, input.tool)
	key == own
}

_is_exempt(gate, action) if {
	gate.spares_free
	_is_free(action)
}

_is_exempt(_, action) if _is_guess(action)

_is_exempt(_, action) if {
	action.quiet
	_is_usable(action)
}

# A copy is as well kept as the original if it has such a name too.
_is_exempt(_, action) if {
	action.kind == "read"
	action.by in {"cp", "mv"}
	_is_usable(action)
	_copies_stay_hidden
}

_is_usable(file) if regex.match(_usable[actions.folds_case(file)], patterns.line(file.names))

_usable := patterns.matcher("path", settings.config.quiet_reads)

_copies_stay_hidden if {
	copies := [file | some file in actions.changes; file.kind == "write"; file.by in {"cp", "mv"}]
	count(copies) > 0
	every file in copies {
		_is_usable(file)
	}
}

_whole_folders.edit := [file | some file in actions.changes; file.recursive; file.kind == "delete"; not file.partial]

# A search of a whole folder passes.
_whole_folders.read := [file | some file in actions.reads; file.recursive; file.by in _copiers]

_copiers := {"cp", "tar", "zip", "7z", "rsync", "scp", "Copy-Item", "Compress-Archive"}
