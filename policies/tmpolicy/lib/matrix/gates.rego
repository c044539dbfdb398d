package tmpolicy.lib.matrix

import data.tmpolicy.lib.patterns

# The keys that can gate a call to a tool. A plain deny does not apply to a tool that is always offered.
gating_keys(source, tool) := _without_spared(source, keys_for(source, tool), tool)

# The same for the keys that bind other tools. The tool is "read", "edit" or "webfetch".
bound_keys(source, tool) := _without_spared(source, binding_keys(source, tool), tool)

_without_spared(source, keys, tool) := {[rank, key] |
	some [rank, key] in keys
	not _is_spared(entries(source)[key], tool)
}

_is_spared(entry, tool) if {
	lower(entry) == "deny"
	_always_offered(tool)
}

# What some keys deny or ask about, with their patterns read in a domain. Patterns that work alike share a gate:
#
#   effect, key, patterns   which entries it is made of
#   by_program              for commands, those patterns by their first word in lower case, or by "*"
#   fits                    a matcher for those patterns
#   lifted_by, unless       the laxer patterns that win over them, and a matcher for those
#   catch_all               whether it is for everything
#   spares_free             whether it leaves the temporary folder, /dev/null and loopback URLs alone
gates(source, keys, domain) := [object.union(traits, {
	"patterns": members,
	"by_program": _by_program(domain, members),
	"fits": patterns.matcher(domain, members),
	"unless": patterns.matcher(domain, _as_lifters(domain, traits)),
}) |
	some traits in {found | some [found, _] in traits_of}
	members := {pattern | some [found, pattern] in traits_of; found == traits}
] if {
	rules := [{"rank": rank, "key": key, "pattern": pattern, "effect": lower(effect)} |
		some [rank, key] in keys
		some pattern, effect in _patterns_of(entries(source)[key])
	]
	laxer := {
		"deny": [rule | some rule in rules; rule.effect != "deny"],
		"ask": [rule | some rule in rules; rule.effect == "allow"],
	}
	traits_of := [[traits, rule.pattern] |
		some rule in rules
		traits := {
			"effect": rule.effect, "key": rule.key,
			"lifted_by": {other.pattern | some other in laxer[rule.effect]; _lifts(domain, other, rule)},
			"catch_all": rule.pattern in patterns.catch_alls,
			"spares_free": true in {rule.pattern in patterns.catch_alls, [domain, regex.match(patterns.loopback, rule.pattern)] == ["url", false]},
		}
		rule.effect != "allow"
	]
}

_by_program(domain, members) := {program: {pattern | some [first, pattern] in firsts; first == program} | some [program, _] in firsts} if {
	firsts := [[regex.replace(lower(split(pattern, " ")[0]), `.*[*?].*`, "*"), pattern] | domain == "command"; some pattern in members]
}

_patterns_of(entry) := entry if is_object(entry)

_patterns_of(entry) := {"*": entry} if is_string(entry)

# A laxer pattern wins if its key has a higher rank, or if it is narrower. Where two merely overlap, the stricter wins.
_lifts(_, lax, strict) if lax.rank > strict.rank

_lifts(domain, lax, strict) if {
	lax.rank == strict.rank
	patterns.within(domain, lax.pattern, strict.pattern)
	not patterns.within(domain, strict.pattern, lax.pattern)
}

# Against "*", a bare name such as "docs/" is the workspace's, and not any folder of that name on the disk.
_as_lifters(domain, traits) := {regex.replace(pattern, `^[^*/~$\\][^/\\]*/?$`, "./**/$0") | some pattern in traits.lifted_by} if {
	[domain, traits.catch_all] == ["path", true]
} else := traits.lifted_by
