package tmpolicy.rules.tool_removal

import data.tmpolicy.lib.actions
import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.patterns
import data.tmpolicy.lib.tools

# The call's files and URLs, as gates take them. One is `free` if a shell may use it unless a pattern names it.
# It is `sure` unless it comes from an argument of an unknown tool, whose name does not say that it uses files.
_files := [{
	"line": concat("\u0000", array.flatten(["", "", file.names, ""])),
	"folds": object.get(file, "folds_case", false),
	"free": _is_free[[file.zone, object.get(file, "by", "") != ""]],
	"entry": _entries[file.kind],
	"sure": true in {object.get(file, "guessed", false) == false, _name_says_so},
} |
	some file in array.concat(input.actions, _contents)
]

_entries := {"read": "read", "write": "edit", "delete": "edit"}

# By zone, and by whether a shell does it.
_is_free[[zone, in_shell]] := [zone in {"temp", "device"}, in_shell] == [true, true] if {
	some zone in {"workspace", "home", "temp", "device", "other", "unknown"}
	some in_shell in {true, false}
}

# Deleting a folder deletes what is in it.
_contents := [object.union(object.remove(folder, {"contents"}), {"names": names}) |
	some folder in actions.changes
	some inner in folder.contents
	names := [concat("/", [trim_suffix(name, "/"), inner]) | some name in folder.names]
]

default _name_says_so := false

_name_says_so if regex.match(hosts.file_verbs, tools.canonical(input.tool))

_urls := [{
	"line": patterns.line(patterns.url_spellings(fetch.url)),
	"folds": false,
	"free": [object.get(fetch, "by", "") != "", object.get(fetch, "loopback", false)] == [true, true],
	"entry": "webfetch",
	"sure": true,
} |
	some fetch in actions.fetches
]
