package tmpolicy.lib.text_test

import data.tmpolicy.lib.text

test_normalize_trims_what_javascript_trims if {
	text.normalize("\ufeff\u00a0 ÉCRIVAIN\t\n") == "écrivain"
	text.normalize("\u0085a") == "\u0085a"
}

test_tokens[content] if {
	some content, want in {"": 0, "a": 1, "abcd": 1, "abcde": 2, "拆分": 2, "🙂a": 2, "мир": 1}
	text.tokens(content) == want
}

test_is_pattern if {
	{key | some key in ["a*", "a?", "a.b", "[a]"]; text.is_pattern(key)} == {"a*", "a?"}
}

test_only_star_and_question_mark_are_special[pattern] if {
	subjects := ["a.b", "axb", "a/b\nc", "[a]", "a", `a\b`]
	some pattern, want in {"a.b": {"a.b"}, "a?b": {"a.b", "axb", `a\b`}, "a*c": {"a/b\nc"}, "[a]": {"[a]"}, `a\b`: {`a\b`}}
	{subject | some subject in subjects; text.matches(pattern, subject)} == want
}

test_digest_ignores_surrounding_space if {
	text.digest(" abc\n") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
}
