package tmpolicy.lib.patterns

# A file's spellings are its `names`: from the workspace ("./a"), from home ("~/a"), and absolute.
# As in .gitignore, a pattern that fits a folder fits all that is in it, and a bare name is at any depth.
# For a file of the workspace, the folders above the workspace do not count.
_path_alternatives(globs) := union({
	_around(`\x00`, {stem | some [stem, true] in forms}, or_below),
	_around(`\x00\./(?:[^\x00]*/)?`, names, or_below),
	_around(`\x00\x00(?:[^.\x00][^\x00]*)?/`, names, or_below),
}) if {
	forms := path_forms(globs)
	names := {stem | some [stem, false] in forms}
	or_below := `(?:/[^\x00]*)?\x00`
}

# Each pattern as [stem, anchored]. The stem lacks any "/" or "/*" at the end.
# Only a bare name is not anchored. The others start as a file's names do.
path_forms(globs) := {[regex.replace(concat("", [start, plain]), `/\**$`, ""), anchored] |
	some pattern in globs
	plain := regex.replace(replace(pattern, `\`, "/"), `^(\$HOME|\$\{HOME\}|~)(/|$)`, "~/")
	anchored := regex.match(`/.|^[.~]?/$|^\.$`, plain)
	start := concat("", ["./" | anchored; not regex.match(`^([/*]|~/|\.(/|$)|[A-Za-z]:/)`, plain)])
}

_path_examples(pattern) := _examples_of(min(path_forms([pattern])), pattern)

# "~/*" is there because the workspace counts as narrower than the whole of home.
_examples_of([stem, false], _) := [concat("", ["./*/", stem]), "~/*"]

_examples_of([stem, true], pattern) := array.concat([concat("", [stem, below])], ["~/*" | startswith(stem, ".")]) if {
	below := concat("", ["/*" | regex.match(`/\**$`, pattern)])
}
