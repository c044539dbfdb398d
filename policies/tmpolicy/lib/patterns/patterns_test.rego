package tmpolicy.lib.patterns_test

import data.tmpolicy.lib.actions_test
import data.tmpolicy.lib.patterns

_fits(domain, pattern, spellings) := regex.match(patterns.matcher(domain, [pattern])[false], patterns.line(spellings))

test_paths[pattern][names[0]] if {
	some [pattern, names, want] in [
		["./secrets/**", ["./secrets/a"], true],
		["secrets/**", ["./secrets"], true],
		["secrets/**", ["./x/secrets/a"], false],
		["config/", ["./x/config/a"], true],
		["config/", ["./configs"], false],
		["src/", ["./a", "/home/me/src/app/a"], false],
		[".env", ["/.env"], true],
		[".env", ["~/x/.env", "/home/me/x/.env"], true],
		["src/**/*.go", ["./src/a.go"], true],
		["src/**/*.go", ["./src/x/y/a.go"], true],
		["~/.ssh/", ["~/.ssh/id"], true],
		["$HOME/.ssh/*", ["~/.ssh/id"], true],
		["~/.ssh/", ["./.ssh/id", "/w/.ssh/id"], false],
		["./**", ["./"], true],
		["./**", ["/etc/hosts"], false],
		[`C:\code\*`, ["C:/code/a"], true],
		["a?c", ["./a(c"], true],
	]
	_fits("path", pattern, names) == want
}

test_urls[pattern][url] if {
	some [pattern, url, want] in [
		["example.org", "https://me@Example.org.:8443/a", true],
		["domain:example.org", "https://example.org/a", true],
		["*.example.org", "https://www.example.org/a", true],
		["example.org/docs/*", "http://example.org/docs/a", true],
		["https://example.org/*", "HTTPS://EXAMPLE.org/a", true],
		["example.org", "https://example.org@example.com/", false],
		["example.org", `https://example.com\@example.org/`, false],
	]
	_fits("url", pattern, patterns.url_spellings(url)) == want
}

test_no_patterns_fit_nothing if not regex.match(patterns.matcher("path", [])[false], patterns.line([""]))

test_a_nul_starts_no_spelling if not _fits("command", "ls *", ["rm\u0000ls a"])

test_within[domain][inner][outer] if {
	some [domain, inner, outer] in [
		["command", "git push", "git push *"],
		["command", "git push *", "git *"],
		["agent", "Explore", "ex*"],
		["path", ".env.example", ".env*"],
		["path", "./**", "*"],
		["path", "./**", "~/**"],
		["path", "*.md", "./**"],
		["path", "secrets/README.md", "secrets/"],
		["url", "docs.example.org", "*.example.org"],
		["url", "https://docs.example.org/*", "*.example.org"],
		["argument", "sql=DROP TABLE tmp*", "*DROP*"],
	]
	patterns.within(domain, inner, outer)
	not patterns.within(domain, outer, inner)
}

_rm := actions_test.run_with("rm --recursive --force a", {"spellings": {
	"-r": "--recursive", "--recursive": "--recursive",
	"-f": "--force", "--force": "--force",
}})

_curl := actions_test.run_with("curl -X", {"operands": ["u"], "values": {"-X": ["POST"]}})

test_commands_in_any_spelling[pattern] if {
	some [pattern, run, want] in [
		["rm -rf *", _rm, true],
		["rm -f -r a", _rm, true],
		["rm*--force*", _rm, true],
		["* --force", _rm, true],
		["rm -rf", _rm, false],
		["rm -rv *", _rm, false],
		["rm -rf b*", _rm, false],
		["rm -- *", _rm, false],
		["curl -X POST*", _curl, true],
		["curl -X=POST *", _curl, true],
		["curl -X GET*", _curl, false],
		["RI *", actions_test.run_with("Remove-Item a", {"aliases": ["ri"], "folds_case": true}), true],
		["cli deploy*", actions_test.run_with("cli --env prod deploy", {"unlisted": true}), true],
		["cli deploy", actions_test.run("cli --env prod deploy"), false],
	]
	fits := count([1 | patterns.fits_command(patterns.parse_command(pattern), run)]) == 1
	fits == want
}

test_the_same_command_has_no_other_option if {
	patterns.is_same_command(patterns.parse_command("rm -fr *"), _rm)
	not patterns.is_same_command(patterns.parse_command("rm -f *"), _rm)
}

test_what_an_allow_may_trust if {
	"git status" in patterns.trusted_spellings(actions_test.run("git -C x status"))
	patterns.trusted_spellings(actions_test.run_with("./git status", {"program": "git", "foreign": true})) == ["./git status"]
	patterns.trusted_spellings(actions_test.run_with("git status", {"foreign": true})) == []
}

test_could_be[concat(" ", words)] if {
	some [words, want] in [[["*"], true], [["*", "push"], true], [["git", "*", "x"], true], [["*", "a"], false], [["ls", "*"], false]]
	could := count([1 | patterns.could_be(patterns.parse_command("git push --force*"), words)]) == 1
	could == want
}
