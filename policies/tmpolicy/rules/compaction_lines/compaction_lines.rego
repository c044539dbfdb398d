# METADATA
# title: Compaction lines
# description: Tells the summarizer what must survive, and gives back what the summary lost.
package tmpolicy.rules.compaction_lines

import data.tmpolicy.lib.session
import data.tmpolicy.lib.settings

# The built-in topics, then the team's lines, then each running child.
keep contains {"id": line.id, "text": line.text, "order": order} if {
	input.type == "compaction"
	session.in_scope
	some order, line in _lines
}

# When the summary cannot be read, every line counts as lost.
advice contains {"id": "restore", "text": concat("\n- ", array.concat([_heading], _lost))} if {
	input.type == "compacted"
	count(_lost) > 0
}

# Counts the lines given back. Shadow mode gives back none.
tally contains {"name": "lines_restored", "amount": count(_lost)} if {
	input.type == "compacted"
	count(_lost) > 0
	not settings.shadowed("compaction_lines")
}

_lost := [line.text | session.in_scope; some line in _lines; not _survived(line)]

_heading := "## After compaction\nThe summary may have dropped these points. They still hold:"

# These suit any project. A summary paraphrases, so a line counts as kept when any of its `signs` shows.
_topics := [
	{
		"id": "goal",
		"text": "Keep the user's goal and its acceptance criteria, in the user's own words.",
		"signs": ["goal", "objective", "intent", "acceptance"],
	},
	{
		"id": "children",
		"text": "Keep the id of each subagent whose result is not collected yet, and treat its work as open.",
		"signs": ["subagent", "sub-agent", "child"],
	},
	{
		"id": "sources",
		"text": "Keep each finding with its source (file and line, or URL) and how confident it is.",
		"signs": ["source", "confiden", "evidence"],
	},
	{
		"id": "todo",
		"text": "Keep what is left to do, with the state of each item.",
		"signs": ["todo", "to-do", "pending", "next step", "next move"],
	},
]

_lines := array.flatten([
	[topic | some topic in _topics; not _is_off(topic.id)],
	object.get(settings.config, ["compaction", "keep"], []),
	_children,
])

_is_off(id) if settings.config.compaction.builtin[id] == false

# Ids and agent names come from hosts and models, so they are quoted.
_children := [{"id": concat(":", ["child", child.id]), "text": line, "names": _names(child)} |
	not _is_off("running")
	some child in session.running_children
	line := sprintf(
		"Subagent %q (%q) is still running. Collect its result; do not send that work out again.",
		[child.id, object.get(child, "name", object.get(child, "agent", "unnamed"))],
	)
]

_names(child) := array.concat([child.id], object.get(child, "aliases", []))

_survived(line) if {
	some sign in line.signs
	contains(_summary, _flatten(sign))
}

_survived(line) if {
	some name in line.names
	name in _summary_words
}

_survived(line) if contains(_summary, trim_right(_flatten(line.text), "."))

_summary := _flatten(input.text)

_summary_words := {word | some word in regex.split(`[^\pL\pN_-]+`, input.text)}

_flatten(content) := lower(trim_space(regex.replace(content, `\s+`, " ")))
