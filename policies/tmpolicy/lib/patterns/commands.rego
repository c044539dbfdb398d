package tmpolicy.lib.patterns

import data.tmpolicy.lib.text

# The spellings of a run that a pattern which denies or asks can fit.
command_spellings(run) := array.flatten([_own_spellings(run), _other_commands(run)])

_own_spellings(run) := array.flatten([object.get(run, "text", []), concat(" ", run.argv), renamed]) if {
	arguments := array.slice(run.argv, 1, count(run.argv))
	renamed := [concat(" ", array.concat([name], arguments)) | some name in program_names(run)]
}

# The commands that a run amounts to.
default _other_commands(_) := []

_other_commands(run) := [concat(" ", ["make", target]) | some target in run.operands] if {
	run.program == "make"
} else := [concat(" ", array.concat(["docker compose"], run.operands))] if {
	run.program == "docker-compose"
} else := [script, concat("", ["./", script])] if {
	run.script
	not run.foreign
	script := trim_prefix(concat(" ", run.operands), "./")
}

# Those that a pattern which allows can fit. It looks past options that change only git's folder or looks,
# and takes `npm run test` and `npm t` for `npm test`.
trusted_spellings(run) := [form |
	some spelling in _own_spellings(run)
	plain := regex.replace(spelling, _git_looks, "git")
	some form in {plain, regex.replace(plain, `^(npm|pnpm|yarn) (?:run test|t)( |$)`, "$1 test$2")}
] if {
	not run.foreign
}

# Another folder's program is not the one that its name stands for, so it has to be allowed by its path.
trusted_spellings(run) := [concat(" ", run.argv) | regex.match(`[/\\]`, run.argv[0])] if run.foreign

_git_looks := `^git(?: -C \S+| -P| --no-(?:pager|optional-locks)| -c (?:color\.\S+|core\.(?:pager=cat|quotepath=\S+)))+`

# A run's program, under each of its names.
program_names(run) := array.concat([run.program], object.get(run, "aliases", []))

# All of a run's words under all their names, with the program's first. command_hint is for this.
command_words(run) := concat(" ", array.flatten([
	run.program, object.get(run, "aliases", []),
	object.get(run, "text", []), run.argv, object.get(run, "operands", []), _other_commands(run),
]))

# A regular expression that asks only for the plain start of some pattern's program, and of its first other word.
command_hint(globs) := concat("|", {_nothing} | {hint |
	some pattern in globs
	parsed := parse_command(pattern)
	first := _plain_start(array.concat([word | some word in parsed.words; not startswith(word, "-")], [""])[0])
	hint := sprintf(`(?is:\Q%s\E.*\Q%s\E)`, [_plain_start(parsed.program), first])
})

_plain_start(word) := regex.replace(word, `(?s)[*?\\].*`, "")

# A command pattern taken apart into its `program`, the `words` after that, and the `options` among those.
# It is `open` if any further operand may follow.
parse_command(pattern) := {
	"program": words[0],
	"words": rest,
	"options": [word | some word in rest; _is_option(word)],
	"open": regex.match(`^\* |\*$`, pattern),
} if {
	words := regex.find_n(`\S+`, replace(pattern, "*--", "* --"), -1)
	rest := array.slice(words, 1, count(words))
}

# Whether a run is a parsed pattern's command, in any order and spelling of its options, and after any others.
fits_command(parsed, run) if {
	_program_fits(parsed, run)
	every word in parsed.options {
		count(_options_meant(word, run)) > 0
	}
	_operands_fit(parsed, run)
}

# Whether a run has no option but those that a pattern names, so that it differs only in their order or spelling.
is_same_command(parsed, run) if {
	not run.foreign
	count(parsed.options) > 0
	fits_command(parsed, run)
	{option | some option in run.options} == union({_options_meant(word, run) | some word in parsed.options})
}

# Whether a command with "*" for its computed words could be a parsed pattern's.
could_be(parsed, words) if {
	wanted := array.concat([parsed.program], [word | some word in parsed.words; not _is_option(word)])
	_is_long_enough(words, wanted)
	every i, word in array.slice(words, 0, count(wanted)) {
		_could_be_word(word, wanted, i)
	}
}

_is_long_enough(words, _) if words[count(words) - 1] == "*"

_is_long_enough(words, wanted) if count(words) >= count([word | some word in wanted; word != "*"])

_could_be_word(word, wanted, i) if text.matches(word, wanted[i])

_could_be_word(word, wanted, i) if text.matches(wanted[i], word)

_could_be_word(_, wanted, i) if "*" in array.slice(wanted, 0, i)

_is_option(word) if regex.match(`^--?[^-]`, word)

_fits(pattern, word, _) if text.matches(pattern, word)

_fits(pattern, word, run) if {
	run.folds_case
	text.matches(lower(pattern), lower(word))
}

_program_fits(parsed, run) if {
	some name in program_names(run)
	_fits(parsed.program, name, run)
}

# The run's options that a pattern's word stands for: "--force", "--output=x*", or each letter of "-rf".
_options_meant(word, run) := _options_named(word, run) | _options_clustered(word, run)

_options_named(word, run) := {option |
	[_, name, value] := regex.find_all_string_submatch_n(`^([^=]*)=?(.*)$`, word, 1)[0]
	some spelling, option in run.spellings
	_fits(name, spelling, run)
	_has_value(run, option, value)
}

_options_clustered(word, run) := {option |
	regex.match(`^-[A-Za-z0-9]+\*?$`, word)
	shorts := {concat("", ["-", letter]) | some letter in split(trim(word, "-*"), "")}
	given := object.filter(run.spellings, shorts)
	count(given) == count(shorts)
	some option in given
}

_has_value(_, _, pattern) if pattern in {"", "*"}

_has_value(run, option, pattern) if {
	some value in run.values[option]
	text.matches(pattern, value)
}

_operands_fit(parsed, run) if {
	wanted := concat(" ", [word | some i, word in parsed.words; _is_operand(parsed.words, i, run)])
	longer := {trim_space(concat(" ", [wanted, "*"])) | parsed.open}
	some pattern in ({wanted, trim_suffix(wanted, " *")} | longer)
	some operands in _operand_lists(run)
	_fits(pattern, concat(" ", operands), run)
}

_is_operand(words, i, run) if {
	not _is_option(words[i])
	not _is_taken(words, i, run)
}

# A word after an option is that option's value, if the run gave it such a one.
_is_taken(words, i, run) if {
	_is_option(words[i - 1])
	some option in _options_meant(words[i - 1], run)
	count(run.values[option]) > 0
	_has_value(run, option, words[i])
}

_is_taken(words, i, run) if {
	words[i] == "--"
	run.dashes
}

_operand_lists(run) := [run.operands] if not run.unlisted

# Nobody knows which options of an unlisted program take a value, so its first operands may be such values.
_operand_lists(run) := [array.slice(run.operands, skipped, count(run.operands)) |
	some skipped in numbers.range(0, min([count(run.operands), count(run.options)]))
] if {
	run.unlisted
}
