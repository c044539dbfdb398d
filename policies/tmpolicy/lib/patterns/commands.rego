package tmpolicy.lib.patterns

import data.tmpolicy.lib.text

# The spellings of a run that a pattern which denies or asks can fit.
command_spellings(run) := array.flatten([
	object.get(run, "text", []),
	concat(" ", run.argv),
	[concat(" ", array.concat([name], _arguments(run))) | some name in _program_names(run)],
])

# Those that a pattern which allows can fit. Another folder's program is not the one that its name stands for.
trusted_spellings(run) := [regex.replace(spelling, _harmless_options, "$1") | some spelling in command_spellings(run)] if {
	not run.foreign
}

trusted_spellings(run) := [concat(" ", run.argv) | regex.match(`[/\\]`, run.argv[0])] if run.foreign

# Options before a subcommand that change nothing but the folder, or the paging.
_harmless_options := `^(git)(?: -C \S+| --no-pager)+`

_arguments(run) := array.slice(run.argv, 1, count(run.argv))

_program_names(run) := array.concat([run.program], object.get(run, "aliases", []))

# A command pattern taken apart: its `program`, and the `words` after it. It is `open` if any further operand may follow.
parse_command(pattern) := {"program": words[0], "words": array.slice(words, 1, count(words)), "open": endswith(pattern, "*")} if {
	words := regex.find_n(`\S+`, replace(pattern, "*--", "* --"), -1)
}

# Whether a run is a parsed pattern's command, in any order and spelling of its options, and after any others.
fits_command(parsed, run) if {
	some name in _program_names(run)
	text.matches(_folded(parsed.program, run), _folded(name, run))
	every word in _options_in(parsed) {
		count(_options_meant(word, run)) > 0
	}
	_operands_fit(parsed, run)
}

# Whether a run has no option but those that a pattern names, so that it differs only in their order or spelling.
is_same_command(parsed, run) if {
	not run.foreign
	count(_options_in(parsed)) > 0
	fits_command(parsed, run)
	{option | some option in run.options} == union({_options_meant(word, run) | some word in _options_in(parsed)})
}

# Whether a command with "*" for its computed words could be a parsed pattern's.
could_be(parsed, words) if {
	wanted := array.concat([parsed.program], [word | some word in parsed.words; not _is_option(word)])
	true in {count(words) >= count([word | some word in wanted; word != "*"]), words[count(words) - 1] == "*"}
	every i, word in array.slice(words, 0, count(wanted)) {
		true in {text.overlap(word, wanted[i]), "*" in array.slice(wanted, 0, i)}
	}
}

_folded(word, run) := lower(word) if run.folds_case

_folded(word, run) := word if not run.folds_case

_is_option(word) if regex.match(`^--?[^-]`, word)

_options_in(parsed) := [word | some word in parsed.words; _is_option(word)]

# The run's options that a pattern's word stands for: "--force", "--output=x*", or each letter of "-rf".
_options_meant(word, run) := _options_named(word, run) | _options_clustered(word, run)

_options_named(word, run) := {option |
	parts := regex.find_all_string_submatch_n(`^([^=]*)(?:=(.*))?$`, word, 1)[0]
	some spelling, option in run.spellings
	text.matches(_folded(parts[1], run), _folded(spelling, run))
	true in {parts[2] in {"", "*"}, count(_values_fitting(parts[2], option, run)) > 0}
}

_options_clustered(word, run) := {run.spellings[short] | some short in shorts; every each in shorts { run.spellings[each] }} if {
	shorts := {concat("", ["-", letter]) |
		regex.match(`^-[A-Za-z0-9]+\*?$`, word)
		some letter in split(trim(word, "-*"), "")
	}
}

_values_fitting(glob, option, run) := [value | some value in run.values[option]; text.matches(glob, value)]

_operands_fit(parsed, run) if {
	wanted := concat(" ", [word | some i, word in parsed.words; _is_operand(parsed.words, i, run)])
	some operands in _operand_lists(run)
	some glob in _operand_globs(parsed, wanted)
	text.matches(_folded(glob, run), _folded(concat(" ", operands), run))
}

# A word after an option is that option's value, if the run gave it such a one.
_is_operand(words, i, run) if {
	not _is_option(words[i])
	words[i] != "--"
	not _is_value(words, i, run)
}

_is_operand(words, i, run) if {
	words[i] == "--"
	not run.dashes # so that the pattern does not fit
}

_is_value(words, i, run) if {
	some option in _options_meant(words[i - 1], run)
	count(_values_fitting(words[i], option, run)) > 0
}

_operand_globs(parsed, wanted) := {wanted, trim_suffix(wanted, " *")} | {trim_space(concat(" ", [wanted, "*"])) |
	true in {parsed.open, parsed.program == "*"}
}

# Nobody knows which options of an unlisted program take a value, so its first operands may be such values.
_operand_lists(run) := [array.slice(run.operands, skipped, count(run.operands)) |
	some skipped in numbers.range(0, min([count(run.operands), count([1 | run.unlisted; some _ in run.options])]))
]
