# Actions as the engine would report them, for the tests of every rule. tests/gates runs the real thing.
package tmpolicy.lib.actions_test

# A line of plain words, in which each option is written under its one name.
run(line) := {
	"kind": "run",
	"program": words[0],
	"argv": words,
	"operands": [word | some i, word in words; i > 0; not startswith(word, "-")],
	"options": options,
	"spellings": {option: option | some option in options},
} if {
	words := split(line, " ")
	options := [word | some word in words; startswith(word, "-")]
}

# A run with some more fields.
run_with(line, fields) := object.union(run(line), fields)

# A file of the workspace /w.
file(kind, name) := {"kind": kind, "path": path, "names": [concat("", ["./", name]), path], "zone": "workspace"} if {
	path := concat("", ["/w/", name])
}

# The same, when a program uses it.
file_with(kind, name, fields) := object.union_n([file(kind, name), {"by": "cat"}, fields])

# A file elsewhere, which a program uses.
outside(kind, path, zone) := {"kind": kind, "path": path, "names": [path], "zone": zone, "by": "rm"}
