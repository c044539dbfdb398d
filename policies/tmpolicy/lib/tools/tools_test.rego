package tmpolicy.lib.tools_test

import data.tmpolicy.lib.tools

test_canonical[name] if {
	some name, spellings in {
		"shell": ["bash", "Bash", "shell", "exec_command", "functions.exec_command"],
		"subagent": ["task", "Agent", "spawn_agent", "collaborationspawn_agent", "collaboration.spawn_agent"],
		"wait_agent": ["multi_agent_v1wait_agent"],
		"sleep": ["clocksleep"],
		"websearch": ["WebSearch", "webrun", "web_search_2025_08_26", "web_search_preview_2025_03_11"],
		"question": ["AskUserQuestion", "ask_user", "request_user_input_async"],
		"github_get_issue": ["mcp__github__get_issue", "github-get_issue", "github_get_issue"],
		"collaboration_list": ["mcp__collaboration__list", "collaboration-list", "collaboration_list"],
		"newtool": ["NewTool"],
	}
	{tools.canonical(spelling) | some spelling in spellings} == {name}
}

test_covers[pattern] if {
	offered := ["mcp__github__pr", "github-pr", "gitlab_pr", "read_agent", "Bash", "apply_patch"]
	some pattern, want in {
		"mcp__github__*": {"mcp__github__pr", "github-pr"},
		"github_*": {"mcp__github__pr", "github-pr"},
		"mcp__*": {"mcp__github__pr", "github-pr", "gitlab_pr"},
		"sh*": {"Bash"},
		"BA*": {"Bash"},
	}
	{tool | some tool in offered; tools.covers(pattern, tool)} == want
}
