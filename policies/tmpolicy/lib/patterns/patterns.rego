# METADATA
# description: |
#   Patterns for commands, paths, URLs and arguments. Each of those is a `domain`, with its own file here.
#   A thing has several spellings, and a pattern may fit any. So that hundreds of patterns cost one match,
#   the spellings are joined into a line, and the patterns into one regular expression for such lines.
package tmpolicy.lib.patterns

# Joins spellings into a line. Two NULs start it, and one ends each spelling.
line(spellings) := concat("\u0000", array.flatten(["", "", clean, ""])) if {
	clean := [replace(spelling, "\u0000", " ") | some spelling in spellings]
}

# Two regular expressions for the lines that fit any of some patterns, by whether they ignore case.
matcher(domain, patterns) := {false: expression, true: concat("", ["(?i)", expression])} if {
	expression := concat("|", _alternatives(domain, patterns) | {_nothing})
}

# The patterns that stand for everything.
catch_alls := {"*", "**", "**/*", "/*", "/**"}

# Whether all that one pattern fits is fitted by another.
within(_, _, outer) if outer in catch_alls

within(domain, inner, outer) if {
	not inner in catch_alls
	not outer in catch_alls
	regex.match(matcher(domain, [outer])[false], example(domain, inner))
}

# A line that stands for all that a pattern fits: its wildcards are left in, where only wildcards can match them.
example("command", pattern) := line([pattern])

example("agent", pattern) := line([lower(pattern)])

example("path", pattern) := line(_path_examples(pattern))

example("url", pattern) := line(_url_examples(pattern))

example("argument", pattern) := line([regex.replace(pattern, _argument_name, ""), pattern])

# As in OpenCode, "git push *" covers a bare "git push".
_alternatives("command", patterns) := _any_spelling([form |
	some pattern in patterns
	some form in {pattern, trim_suffix(pattern, " *")}
])

_alternatives("agent", patterns) := _any_spelling([lower(pattern) | some pattern in patterns])

_alternatives("url", patterns) := _any_spelling(patterns)

_alternatives("allowed url", patterns) := _any_spelling([_with_bounded_host(pattern) | some pattern in patterns])

_alternatives("path", patterns) := _path_alternatives(patterns)

# An argument's line has its value, and then NAME=VALUE. A pattern with a name is only for the second.
_alternatives("argument", patterns) := plain | named if {
	with_name := {pattern | some pattern in patterns; regex.match(_argument_name, pattern)}
	plain := _around(`^\x00\x00`, [pattern | some pattern in patterns; not pattern in with_name], `\x00`)
	named := _around(`^\x00\x00[^\x00]*\x00`, with_name, `\x00`)
}

_argument_name := `^[A-Za-z_][\w.-]*=`

_any_spelling(globs) := _around(`\x00`, globs, `\x00`)

# A set of one regular expression that has any of the globs between two others. Without globs it is empty.
_around(before, globs, after) := {concat("", [before, "(?:", choice, ")", after]) |
	count(globs) > 0
	escaped := regex.replace(concat("\u0000", sort(globs)), `[\\.+^$(){}|\[\]]`, `\$0`)
	choice := strings.replace_n(_wildcards, regex.replace(replace(escaped, "/**/", "/\u0001"), `\*+`, "*"))
}

# U+0001 stands for "**/", which may be no folder at all, and U+0002 for a part of a host.
_wildcards := {
	"*": `[^\x00]*`, "?": `[^\x00]`, "\u0000": "|",
	"\u0001": `(?:[^\x00]*/)?`, "\u0002": `[^\x00/\\?#@]*`,
}

_nothing := `[^\x00-\x{10FFFF}]`
