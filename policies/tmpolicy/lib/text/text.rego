# METADATA
# description: Names, wildcards and sizes of text.
package tmpolicy.lib.text

_whitespace := concat("", [
	"\t\n\u000b\f\r \u00a0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff",
	"\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a",
])

# A name as it is compared, trimmed and in lower case.
normalize(name) := lower(trim(name, _whitespace))

# Estimated tokens. A CJK character or an emoji is one, any other character a quarter.
tokens(content) := ceil(wide + (narrow / 4)) if {
	narrow := count(regex.replace(content, `[\x{2E80}-\x{10FFFF}]+`, ""))
	wide := count(content) - narrow
}

# Whether a pattern holds a wildcard.
is_pattern(pattern) if strings.count(pattern, "*") + strings.count(pattern, "?") > 0

# Whether the whole subject fits a pattern in which `*` is any text and `?` any character.
matches(pattern, subject) if regex.match(as_regex(pattern), subject)

# The regular expression for such a pattern.
as_regex(pattern) := concat("", ["(?s)^", strings.replace_n({"*": ".*", "?": "."}, escaped), "$"]) if {
	escaped := regex.replace(pattern, `[\\.+^$(){}|\[\]]`, `\$0`)
}

# What each of `input.paths` starts with, if it is in a folder. Without a workspace, paths start from the root.
folder_prefix(folder) := concat("", [regex.replace(replace(folder, `\`, "/"), `^\.$|/+$`, ""), "/"])

# A brief's digest, as `data.graph.sessions[id].brief_digest` holds it.
digest(brief) := crypto.sha256(trim_space(brief))
