package tmpolicy.lib.patterns

# A pattern may leave out a URL's scheme, or name only its host, which Claude Code writes as "domain:HOST".
url_spellings(url) := array.concat([url], [spelling |
	some [_, scheme, name, rest] in regex.find_all_string_submatch_n(_url_parts, url, 1)
	host := trim_suffix(lower(name), ".")
	path := regex.replace(rest, `^([?#]|$)`, "/$1")
	some parts in [[host], ["domain:", host], [host, path], [lower(scheme), host, path]]
	spelling := concat("", parts)
])

_url_parts := `(?s)^(\w+://)(?:[^/\\?#]*@)?([^/\\?#:]+)(?::\d*)?(.*)`

# In a pattern that allows, a wildcard in the host stays in the host.
# Otherwise "*.github.com" would allow "https://example.com/?u=api.github.com".
_with_bounded_host(pattern) := concat("", [scheme, replace(host, "*", "\u0002"), rest]) if {
	[_, scheme, host, rest] := regex.find_all_string_submatch_n(_pattern_parts, pattern, 1)[0]
} else := pattern

_pattern_parts := `^(\w+://|\*://)?([^/]*\.[^/]*[^/*])(/.*|)$`

_url_examples(pattern) := url_spellings(pattern) if contains(pattern, "://")

_url_examples(pattern) := url_spellings(concat("", ["https://", trim_prefix(pattern, "domain:")])) if {
	not contains(pattern, "://")
}

# What a URL pattern has if it is about this machine.
loopback := `(?i)localhost|127\.|::1|0\.0\.0\.0`
