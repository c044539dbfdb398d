package tmpolicy_test

import data.tmpolicy

_presets := data.presets

test_with_no_config_and_no_graph_there_is_no_opinion[kind] if {
	some kind in ["session.created", "session.ended", "prompt", "request", "tool.call", "tool.result"]
	event := {"type": kind, "session": "s", "tool": "Bash", "tools": ["Bash"]}
	tmpolicy.decision == {} with input as event
	tmpolicy.decision == {} with input as event with data.config as _presets["default"].config
}

# A key with nothing after it is null in YAML.
test_null_settings_drop_no_deny_and_no_advice if {
	config := {
		"roles": {"r": {"permission": {"task": "deny"}, "descendants": null}, "*": null},
		"always_offered": null, "notes": null, "compaction": null, "split": null, "limits": null, "rules": null,
	}
	call := {"type": "tool.call", "session": "s", "agent": "r", "tool": "task", "args": {"prompt": "1) a 2) b 3) c 4) d"}}
	decision := tmpolicy.decision with input as call with data.config as config
	decision.gate == {"effect": "deny", "rule": "tool_removal", "reason": "role r denies task"}
	[item.id | some item in decision.advice] == ["split"]

	summary := tmpolicy.decision with input as {"type": "compaction", "session": "s"} with data.config as config
	[line.id | some line in summary.keep] == ["goal", "children", "sources", "todo"]
}

test_what_a_rule_would_remove_is_refused if {
	tmpolicy.refused == {
		"limits": {{"tool": "subagent", "reason": "the depth limit of 0 is reached; do this here"}},
		"tool_removal": set(),
	}
		with input as {"type": "tool.call", "session": "s", "tool": "Agent"}
		with data.config.limits as {"depth": 0}
}

test_cast if {
	permission := {"bash": "deny", "edit": "deny", "mcp__*": "ask"}
	found := tmpolicy.subjects with input as {"tools": ["Bash", "Read"]}
		with data.config as {"roles": {"*": null, "reviewer": {"permission": permission}}}

	found == {"roles": {"*", "reviewer"}, "tools": {"edit", "read", "shell"}}
}

test_setup if {
	_setup == {"disabled_rules": set(), "idle_seconds": 2592000, "log_text": false, "warnings": set()}
		with data.config as null
	_setup == {"disabled_rules": {"limits"}, "idle_seconds": 172800, "log_text": false, "warnings": set()}
		with data.config as {"retention": {"idle_days": 2}, "rules": {"limits": {"enabled": false}}}
}

_team_tools := {
	"read", "grep", "glob", "list", "edit", "write", "patch", "shell", "subagent", "question", "skill", "lsp",
	"webfetch", "websearch", "browser_click", "execute", "tm_fetch", "tm_memory", "tm_stats", "tm_board_write",
	"tm_goal", "tm_webfetch", "tm_search", "tm_dispatch", "tm_join", "tm_ledger",
}

_nobody := {"list", "lsp", "skill", "tm_dispatch"}

_specialist := _nobody | {"subagent", "question", "tm_join", "tm_ledger"}

_web := {"webfetch", "websearch", "tm_webfetch", "tm_search"}

_offline := _specialist | _web

test_team_preset[agent] if {
	some agent, want in {
		"Team": {"removed": _nobody, "asked": _web},
		"architect": {"removed": (_offline | {"edit", "write", "patch", "shell", "browser_click"}), "asked": set()},
		"implementer": {"removed": (_offline | {"browser_click"}), "asked": set()},
		"reviewer": {"removed": (_offline | {"edit", "write", "patch", "browser_click"}), "asked": set()},
		"tester": {"removed": _offline, "asked": set()},
		"researcher": {"removed": (_specialist | {"edit", "write", "patch", "shell"}), "asked": _web},
		"build": {"removed": set(), "asked": set()},
	}
	{item.tool | some item in tmpolicy.decision.remove} == want.removed
		with input as {"type": "request", "session": "s", "agent": agent, "tools": sort(_team_tools)}
		with data.config as _presets.team.config

	want.asked == {tool |
		some tool in (_web - want.removed)
		count(tmpolicy.rules.tool_removal.ask) == 1
			with input as {"type": "tool.call", "session": "s", "agent": agent, "tool": tool}
			with data.config as _presets.team.config
	}
}

test_team_notes[agent] if {
	some [agent, parent, want] in [["Team", "", ["board", "handoff"]], ["tester", "p", ["report"]], ["build", "", []]]
	[note.id | some note in tmpolicy.decision.notes] == want
		with input as {"type": "request", "session": "s", "agent": agent, "parent": parent}
		with data.config as _presets.team.config
}

_setup := object.filter(tmpolicy.setup, {"disabled_rules", "idle_seconds", "log_text", "warnings"})
