package tmpolicy.lib.patterns

# A file's spellings are its `names`: from the workspace ("./a"), from home ("~/a"), and absolute.
# As in .gitignore, a pattern that fits a folder fits all that is in it, and a bare name is at any depth.
_path_alternatives(patterns) := union({
	_around(`\x00`, {stem | some [stem, true] in forms}, _or_below),
	_around(`\x00\./(?:[^\x00]*/)?`, names, _or_below),
	_around(`\x00\x00(?:[^.\x00][^\x00]*)?/`, names, _or_below),
}) if {
	forms := path_forms(patterns)
	names := {stem | some [stem, false] in forms}
}

_or_below := `(?:/[^\x00]*)?\x00`

# Each pattern as [stem, anchored]. The stem lacks any "/" or "/*" at the end. An anchored one starts as a file's names do.
path_forms(patterns) := {[regex.replace(full, `/\**$`, ""), anchored] |
	some pattern in patterns
	plain := regex.replace(replace(pattern, `\`, "/"), `^(\$HOME|\$\{HOME\}|~)(/|$)`, "~/")
	anchored := regex.match(`/.|^[.~]?/$|^\.$`, plain)
	full := concat("", [_start[[anchored, regex.match(`^([/*]|~/|\.(/|$)|[A-Za-z]:/)`, plain)]], plain])
}

# By whether a pattern is anchored, and whether it says where it starts.
_start := {[true, false]: "./", [true, true]: "", [false, false]: "", [false, true]: ""}

# "~/*" is there because the workspace counts as narrower than the whole of home.
_path_examples(pattern) := [example | some [stem, anchored] in path_forms([pattern]); some example in _examples_of(stem, anchored, pattern)]

_examples_of(stem, false, _) := [concat("", ["./*/", stem]), "~/*"]

_examples_of(stem, true, pattern) := array.concat([concat("", [stem, below])], ["~/*" | startswith(stem, ".")]) if {
	below := concat("", ["/*" | regex.match(`/\**$`, pattern)])
}
