package tmpolicy.rules.tool_removal

import data.tmpolicy.lib.actions
import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.patterns
import data.tmpolicy.lib.tools

# The call's files and URLs as gates take them, by the entry that binds them.
_subjects["read"] := _as_subjects(actions.reads)

_subjects["edit"] := _as_subjects(array.concat(actions.changes, _contents))

_subjects["webfetch"] := [{"line": patterns.line(patterns.url_spellings(fetch.url)), "folds": false, "action": fetch} |
	some fetch in actions.fetches
]

_files := array.concat(_subjects.read, _subjects.edit)

# This is patterns.line written out, since a call may have thousands of files. No path holds a NUL.
_as_subjects(files) := [{"line": line, "folds": object.get(file, "folds_case", false), "action": file} |
	some file in files
	line := concat("\u0000", array.flatten(["", "", file.names, ""]))
]

# Deleting a folder deletes what is in it.
_contents := [object.union(object.remove(folder, {"contents"}), {"names": names}) |
	some folder in actions.changes
	some inner in folder.contents
	names := [concat("/", [trim_suffix(name, "/"), inner]) | some name in folder.names]
]

# A shell may use these unless a pattern names them.
_is_free(action) if {
	action.by
	action.zone in {"temp", "device"}
}

_is_free(action) if {
	action.by
	action.loopback
}

# An unknown tool's path argument is only a guess, unless the tool's name says that it uses files.
_is_guess(action) if {
	action.guessed
	action.path
	not _tool_uses_files
}

_tool_uses_files if regex.match(hosts.file_verbs, tools.canonical(input.tool))
