package tmpolicy.lib.patterns

# A pattern may leave out a URL's scheme, or name only its host, which Claude Code writes as "domain:HOST".
url_spellings(url) := array.concat([url], [spelling |
	some [_, scheme, name, rest] in regex.find_all_string_submatch_n(_url_parts, url, 1)
	host := trim_suffix(lower(name), ".")
	some parts in [[host], ["domain:", host], [host, rest], [lower(scheme), host, rest]]
	spelling := concat("", parts)
])

_url_parts := `(?s)^(\w+://)(?:[^/\\?#]*@)?([^/\\?#:]+)(?::\d*)?(.*)`

_url_examples(pattern) := url_spellings(pattern) if contains(pattern, "://")

_url_examples(pattern) := url_spellings(concat("", ["https://", trim_prefix(pattern, "domain:")])) if {
	not contains(pattern, "://")
}

# What a URL pattern has if it is about this machine.
loopback := `(?i)localhost|127\.|::1|0\.0\.0\.0`
