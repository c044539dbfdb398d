# METADATA
# title: Placeholder guard
# description: Denies a call that would write a redaction's placeholder to a file, where the real value would be lost.
package tmpolicy.rules.placeholder_guard

import data.tmpolicy.lib.hosts

deny contains {"reason": _reason} if {
	input.type == "tool.call"
	_may_write
	walk(input.args, [path, text])
	contains(text, "[redacted by tmpolicy: ")
	not _is_searched_for(path)
}

_reason := concat(" ", [
	"this would write a redaction's placeholder over the real value;",
	"change only the other lines, or copy the value with a command that does not show it",
])

_may_write if input.actions[_].kind == "write"

_may_write if input.actions[_].why in {"code", "target"}

# Such text is taken out of the file, and not put in.
_is_searched_for(path) if path[count(path) - 1] in hosts.search_fields
