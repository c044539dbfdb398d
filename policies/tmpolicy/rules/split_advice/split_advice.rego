# METADATA
# title: Split advice
# description: Tells a session, once, that a brief it sent was too big. It never blocks or rewrites the call.
package tmpolicy.rules.split_advice

import data.tmpolicy.lib.delegations
import data.tmpolicy.lib.session
import data.tmpolicy.lib.settings
import data.tmpolicy.lib.text
import data.tmpolicy.lib.tools

# A brief is too big when it is too long, or lists too many criteria.
advice contains object.union({"id": "split", "text": message}, _placement) if {
	input.type == "tool.call"
	some brief in _briefs
	tokens := text.tokens(brief)
	criteria := _criteria(brief)
	true in {tokens > _max_tokens, criteria > _max_criteria}
	message := sprintf(
		concat(" ", [
			"## Team Split\nA brief you sent came to about %d tokens (limit %d) and listed %d criteria (limit %d).",
			"This blocks nothing. From here on, give each subagent one deliverable that can be checked by itself,",
			"and split anything larger into several briefs. The team can turn this off with split.enabled: false.",
		]),
		[tokens, _max_tokens, criteria, _max_criteria],
	)
}

# Counts the briefs that were measured, of any size.
tally contains {"name": "briefs_measured"} if {
	input.type == "tool.call"
	count(_briefs) > 0
}

_max_tokens := settings.bounded(["split", "brief_tokens"], 4000, [200, 200000])

_max_criteria := settings.bounded(["split", "max_criteria"], 3, [1, 50])

_placement["placement"] := "system" if lower(settings.config.split.placement) == "system"

_briefs contains brief if {
	count(_sent) > 0
	session.in_scope
	not settings.is_off(object.get(settings.config, ["split", "enabled"], true))
	some brief in _sent
}

_sent := briefs if {
	briefs := {found.brief | some found in delegations.dispatched}
	count(briefs) > 0
} else := {input.args.description} if {
	tools.canonical(input.tool) == "subagent"
	is_string(input.args.description)
	input.args.description != ""
}

# Code and logs in fences list nothing. Under a heading that names criteria, only its own list counts.
_criteria(brief) := max([_items(section), _numbered(section)]) if {
	prose := regex.replace(brief, `(?s)\x60{3}.*?(\x60{3}|$)`, "")
	section := _section(prose)
}

_section(prose) := regex.split(`(?m)^(#|[^\s*+\d-][^\n]*:\**\s*$)`, parts[1])[0] if {
	titles := `acceptance( criteria)?|(success )?criteria|deliverables|done when|definition of done`
	parts := regex.split(concat("", [`(?im)^[#* \t]*(`, titles, `)[* \t\r]*(:|$)`]), prose)
	count(parts) > 1
} else := prose

# A bare word in a list is a file or a name, not something to check.
_items(section) := count(regex.find_n(`(?m)^( ?[-*+•][ \t]+\S+[ \t]+\S| ?\d{1,3}[.)][ \t]+\S)`, section, -1))

# Lists inside a sentence, such as "(1) parse it, (2) test it": how far the numbers run from 1.
_numbered(section) := min({n | some n in numbers.range(0, count(found)); not (n + 1) in found}) if {
	found := {to_number(number) |
		some [_, number] in regex.find_all_string_submatch_n(`(?:^|\s)\(?([1-9]\d?)[.)]\s`, section, 1000)
	}
}
