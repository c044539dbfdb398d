# METADATA
# description: |
#   Reads permission matrices. A source is `[role, "permission"]` or `[role, "descendants"]`.
#   These functions read only the config, so the engine works each answer out once.
package tmpolicy.lib.matrix

import data.tmpolicy.lib.settings
import data.tmpolicy.lib.tools

# The matrices that bind an agent under ancestors with the given names.
sources(agent, above) := own | inherited if {
	own := {[role, "permission"] |
		some role in settings.roles_of(agent)
		count(settings.config.roles[role].permission) > 0
	}
	inherited := {[role, "descendants"] |
		some ancestor in above
		some role in settings.roles_of(ancestor)
		count(settings.config.roles[role].descendants) > 0
	}
}

# A matrix as it is written.
entries(source) := settings.config.roles[source[0]][source[1]]

# Why a matrix takes a tool away. Undefined when it does not. Of the keys with the highest rank, the strictest counts.
removal(source, tool) := reason(source, "deny", key, "*") if {
	[_, _, key] := max({[rank, _strictness(entries(source)[name]), name] | some [rank, name] in keys_for(source, tool)})
	lower(entries(source)[key]) == "deny"
	not _always_offered(tool)
}

# Whether a key that speaks for a tool has the object form.
has_patterns(source, tool) if {
	some [_, key] in keys_for(source, tool)
	is_object(entries(source)[key])
}

# Says which entry had an effect.
reason([role, field], effect, key, pattern) := concat("", [
	sprintf("role %s %s %s", [role, _verbs[effect], key]),
	concat("", [sprintf(" %q", [pattern]) | pattern != "*"]),
	_whom[field],
])

_verbs := {"deny": "denies", "ask": "needs approval for"}

_whom := {"permission": "", "descendants": " in its descendants"}

# An entry with patterns comes between ask and deny, since it leaves the tool offered.
_strictness(entry) := {"allow": 0, "ask": 1, "deny": 3}[lower(entry)] if is_string(entry)

_strictness(entry) := 2 if is_object(entry)

_always_offered(tool) if {
	some name in settings.config.always_offered
	tools.canonical(name) == tools.canonical(tool)
}
