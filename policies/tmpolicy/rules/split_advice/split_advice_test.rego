package tmpolicy.rules.split_advice_test

import data.tmpolicy.rules.split_advice

_filler(characters) := concat("", ["x" | some _ in numbers.range(1, characters)])

_call(args) := {"type": "tool.call", "session": "s", "agent": "boss", "tool": "Agent", "args": args}

_config(settings) := {"roles": {"boss": {}}, "split": settings}

_too_long := {"id": "split", "text": concat(" ", [
	"## Team Split\nA brief you sent came to about 201 tokens (limit 200) and listed 0 criteria (limit 3).",
	"This blocks nothing. From here on, give each subagent one deliverable that can be checked by itself,",
	"and split anything larger into several briefs. The team can turn this off with split.enabled: false.",
])}

test_only_a_brief_above_the_limit_is_too_long if {
	split_advice.advice == set()
		with input as _call({"prompt": _filler(800)})
		with data.config as _config({"brief_tokens": 200})
	split_advice.advice == {_too_long}
		with input as _call({"prompt": _filler(801)})
		with data.config as _config({"brief_tokens": 200})
}

test_the_description_stands_in_for_a_missing_prompt if {
	split_advice.advice == {_too_long}
		with input as _call({"prompt": "", "description": _filler(801)})
		with data.config as _config({"brief_tokens": 1})
	split_advice.advice == set()
		with input as _call({"prompt": "p", "description": _filler(801)})
		with data.config as _config({"brief_tokens": 1})
}

test_placement if {
	split_advice.advice == {object.union(_too_long, {"placement": "system"})}
		with input as _call({"prompt": _filler(801)})
		with data.config as _config({"brief_tokens": 200, "placement": "system"})
}

test_criteria[name] if {
	some name, [brief, want] in {
		"bullets": ["- parse it\n* test it\n+ ship it", ["3"]],
		"numbered lines": ["1. parse\n2) test", ["2"]],
		"inline": ["Do (1) a, (2) b, (3) c, (4) d, (5) e and (6) f.", ["6"]],
		"under a heading": ["- some context\n- more context\n## Acceptance\n- a b\n- c d\n## Notes\n- e f", ["2"]],
		"file names": ["Read:\n- a.go\n- b.go", []],
		"a fenced log": ["Fix it.\n```\n1. error\n2. error\n```", []],
		"stray numbers": ["See page 7. Then page 9. Done.", []],
	}
	[regex.find_all_string_submatch_n(`listed (\d+)`, item.text, 1)[0][1] |
		some item in split_advice.advice
	] == want
		with input as _call({"prompt": brief})
		with data.config as _config({"max_criteria": 1})
}

test_a_brief_of_any_size_is_counted if {
	split_advice.tally == {{"name": "briefs_measured"}} with input as _call({"prompt": "p"})
}

test_off_or_out_of_scope_nothing_is_measured[config] if {
	some config in [{"roles": {"*": {}}, "split": {"enabled": false}}, {"roles": {"other": {}}}]
	[split_advice.advice, split_advice.tally] == [set(), set()]
		with input as _call({"prompt": "1) a 2) b 3) c 4) d"})
		with data.config as config
}
