package tmpolicy.rules.tool_removal

import data.tmpolicy.lib.actions
import data.tmpolicy.lib.patterns

# A pattern that names a command finds it inside any wrapper.
_command_finding(source, gate) := _finding_for(source, gate, _named_in(gate, actions.runs)) if not gate.catch_all

# "*" is for each command that matters. A line with none is judged as a blank one.
_command_finding(source, gate) := _finding_for(source, gate, min(gate.patterns)) if {
	gate.catch_all
	some run in _commands_that_matter
	not _is_lifted(gate, run)
}

# The longest of a gate's patterns that some of the runs fit.
_named_in(gate, runs) := max({[count(pattern), pattern] |
	some run in runs
	some pattern in _candidates(gate, run)
	actions.is_command(run, pattern)
	not _is_lifted(gate, run)
})[1]

# Taking a command apart is slow, so a gate's patterns are tried only on a run that has the words of one.
_candidates(gate, run) := gate.patterns if regex.match(gate.hint, patterns.command_words(run))

_is_lifted(gate, run) if {
	regex.match(gate.unless[actions.folds_case(run)], patterns.line(patterns.trusted_spellings(run)))
}

_is_lifted(gate, _) if "*" in gate.lifted_by

_is_lifted(gate, run) if {
	some pattern in gate.lifted_by
	contains(pattern, " -")
	patterns.is_same_command(patterns.parse_command(pattern), run)
}

# An allow-list need not name harmless wrappers, or the shell's own bookkeeping.
_commands_that_matter := _real_commands if count(_real_commands) > 0

_commands_that_matter := actions.runs if {
	count(_real_commands) == 0
	count(actions.runs) > 0
}

_commands_that_matter := [{"program": "", "argv": [""]}] if count(actions.runs) == 0

_real_commands := [run | some run in actions.runs; not run.wrapper; not run.builtin; not _is_part_of_parent(run)]

# Allowing `pnpm exec vitest` or `docker exec web ls` allows the one command that it names.
_is_part_of_parent(run) if input.actions[run.parent].runner

_is_part_of_parent(run) if run.remote
