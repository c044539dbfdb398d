package tmpolicy.lib.matrix

import data.tmpolicy.lib.patterns

# The keys that can gate a call to a tool. A plain deny does not apply to a tool that is always offered.
gating_keys(source, tool) := _without_spared(source, keys_for(source, tool), tool)

# The same for the keys that bind other tools. The tool is "read", "edit" or "webfetch".
bound_keys(source, tool) := _without_spared(source, _binding_keys(source, tool), tool)

# What some keys deny or ask about, with their patterns read in a domain. Patterns that work alike share a gate:
#
#   effect, key, patterns   which entries it is made of
#   fits                    a matcher for those patterns
#   hint                    for commands, a quick test that every run which fits them passes
#   lifted_by, unless       the laxer patterns that win over them, and a matcher for those
#   catch_all               whether it is for everything
#   spares_free             whether it leaves the temporary folder, /dev/null and loopback URLs alone
gates(source, keys, domain) := [_gate(domain, traits, {pattern | some [found, pattern] in sorted; found == traits}) |
	some traits in {found | some [found, _] in sorted}
] if {
	sorted := _with_traits(domain, _rules(source, keys))
}

_without_spared(source, keys, tool) := {[rank, key] |
	some [rank, key] in keys
	not _is_spared(entries(source)[key], tool)
}

_is_spared(entry, tool) if {
	lower(entry) == "deny"
	_always_offered(tool)
}

_rules(source, keys) := [{"rank": rank, "key": key, "pattern": pattern, "effect": lower(effect)} |
	some [rank, key] in keys
	some pattern, effect in _patterns_of(entries(source)[key])
]

_patterns_of(entry) := entry if is_object(entry)

_patterns_of(entry) := {"*": entry} if is_string(entry)

# Each pattern that denies or asks, with all that decides which gate it belongs to.
_with_traits(domain, rules) := [[traits, rule.pattern] |
	some rule in rules
	rule.effect != "allow"
	traits := {
		"effect": rule.effect,
		"key": rule.key,
		"lifted_by": {other.pattern | some other in laxer[rule.effect]; _lifts(domain, other, rule)},
		"catch_all": rule.pattern in patterns.catch_alls,
		"spares_free": _spares_free(domain, rule.pattern),
	}
] if {
	laxer := {
		"deny": [rule | some rule in rules; rule.effect != "deny"],
		"ask": [rule | some rule in rules; rule.effect == "allow"],
	}
}

# A laxer pattern wins if its key has a higher rank, or if it is narrower. Where two merely overlap, the stricter wins.
_lifts(_, lax, strict) if lax.rank > strict.rank

_lifts(domain, lax, strict) if {
	lax.rank == strict.rank
	patterns.within(domain, lax.pattern, strict.pattern)
	not patterns.within(domain, strict.pattern, lax.pattern)
}

default _spares_free(_, _) := false

_spares_free(_, pattern) if pattern in patterns.catch_alls

_spares_free("url", pattern) if not regex.match(patterns.loopback, pattern)

_gate(domain, traits, members) := object.union(traits, {
	"patterns": members,
	"fits": patterns.matcher(domain, members),
	"hint": patterns.command_hint({pattern | domain == "command"; some pattern in members}),
	"unless": patterns.matcher(object.get({"url": "allowed url"}, domain, domain), _as_lifters(domain, traits)),
})

# Against "*", a bare name such as "docs/" is the workspace's, and not any folder of that name on the disk.
_as_lifters(domain, traits) := {regex.replace(pattern, `^[^*/~$.\\][^/\\]*/?$|^\.[^/\\]+/?$`, "./**/$0") |
	some pattern in traits.lifted_by
} if {
	domain == "path"
	traits.catch_all
} else := traits.lifted_by
