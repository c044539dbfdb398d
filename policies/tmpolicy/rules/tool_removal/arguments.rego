package tmpolicy.rules.tool_removal

import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.matrix
import data.tmpolicy.lib.patterns

# OpenAI's API gives the arguments inside a string.
_args := json.unmarshal(input.args) if is_string(input.args)

_args := input.args if not is_string(input.args)

# Each value in the arguments, at any depth, with the `name` of the nearest key.
_values contains {"name": name, "value": sprintf("%v", [value]), "is_text": is_string(value)} if {
	walk(_args, [path, value])
	type_name(value) in {"string", "number", "boolean"}
	name := array.reverse(array.concat([""], [key | some key in path; is_string(key)]))[0]
}

# A plain pattern sees every string, and NAME=PATTERN the numbers and booleans too.
_arguments := [_argument(concat("", [found.value | found.is_text]), found) | some found in _values]

_argument(plain, found) := {"line": patterns.line([plain, concat("=", [found.name, found.value])]), "folds": false}

# What a plain allow has to fit to lift "*": the main argument if there is one, or else every string.
_main_arguments := [_argument(found.value, found) | some found in _main_values] if count(_main_values) > 0

_main_arguments := [_blank] if count(_main_values) == 0

_main_values := [found | some found in _values; found.is_text; _is_main(found.name)]

_is_main(name) if name == _main_field

_is_main(_) if not _main_field

_main_field := [field | some field in hosts.subject_fields; is_string(_args[field])][0]

# NAME=PATTERN lifts "*" when it fits every value of that argument.
_is_lifted_by_name(source, keys, gate) if {
	gate.catch_all
	some by_name in matrix.gates(source, keys, "argument")
	[by_name.catch_all, by_name.key, by_name.effect] == [true, gate.key, gate.effect]
	some subjects in _arguments_by_name
	count(_hits(by_name, subjects)) == 0
}

_arguments_by_name[found.name] contains _argument("", found) if {
	"argument" in _call_domains
	some found in _values
}
