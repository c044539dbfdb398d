# METADATA
# description: What the call does, for rules. The patterns are those of the matrix.
package tmpolicy.lib.actions

import data.tmpolicy.lib.patterns

# Each simple command, wrappers and the commands inside them alike.
runs := [action | some action in input.actions; action.kind == "run"]

# The files that are read.
reads := [action | some action in input.actions; action.kind == "read"]

# The files that are written or deleted.
changes := [action | some action in input.actions; action.kind in {"write", "delete"}]

# The URLs that are fetched.
fetches := [action | some action in input.actions; action.kind == "fetch"]

# What the call does not show.
unknowns := [action | some action in input.actions; action.kind == "unknown"]

# The paths and commands that an unlisted program or inline code names, and so may use.
mentions := [mention | some action in input.actions; some mention in action.mentions]

# The runs that fit a pattern such as "git push*", in any order and spelling of their options.
running(pattern) := [run | some run in runs; is_command(run, pattern)]

# Whether a run fits such a pattern.
is_command(run, pattern) if {
	regex.match(patterns.matcher("command", [pattern])[folds_case(run)], patterns.line(patterns.command_spellings(run)))
}

is_command(run, pattern) if patterns.fits_command(patterns.parse_command(pattern), run)

# The reads that fit a pattern such as ".env" or "~/.ssh/".
reading(pattern) := _fitting(reads, pattern)

# The writes and deletes that fit such a pattern.
changing(pattern) := _fitting(changes, pattern)

_fitting(files, pattern) := [file |
	some file in files
	regex.match(patterns.matcher("path", [pattern])[folds_case(file)], patterns.line(file.names))
]

# Whether an action's names ignore case, as on Windows.
folds_case(action) := object.get(action, "folds_case", false)
