package tmpolicy.lib.hosts_test

import data.tmpolicy.lib.hosts
import data.tmpolicy.lib.tools

test_no_spelling_has_two_meanings if {
	names := [spelling | some name, others in hosts.spellings; some spelling in (others | {name})]
	sort(names) == sort({lower(spelling) | some spelling in names})
}

test_tables_are_keyed_by_canonical_name if {
	names := object.keys(object.union_n([hosts.implied, hosts.polls, hosts.follow_ups, hosts.stops])) | hosts.file_tools
	{tools.canonical(name) | some name in names} == names
}

test_statuses_are_the_graphs if {
	{status | some status in hosts.statuses} == {"running", "completed", "failed", "cancelled"}
}

# The names with an underscore in real requests of Copilot CLI 1.0 and Codex CLI 0.177.
test_no_host_tool_is_taken_for_an_mcp_tool if {
	every tool in [
		"fetch_copilot_cli_documentation", "list_agents", "list_bash", "read_agent", "read_bash", "session_store_sql",
		"stop_bash", "write_agent", "tool_search_tool", "apply_patch", "followup_task", "interrupt_agent", "send_message",
		"spawn_agent", "wait_agent", "list_agent_models", "request_user_input_async", "send_message_to_user_async",
		"exec_command", "web_search", "clockcurr_time", "get_goal",
	] {
		not tools.covers("mcp__*", tool)
	}
}

test_hook_settings if {
	wiring := {
		"/w/.claude/settings.local.json", "/h/.codex/hooks.json", "/w/.github/hooks/a.json", "/h/.copilot/hooks/a.json",
		"/w/.opencode/plugins/a.js", "/w/opencode.jsonc", "rm -rf .claude", "/w/.github/copilot/settings.local.json",
		"/h/.codex/work.config.toml",
	}
	other := {"/w/.claude/agents/a.md", "/w/.github/workflows/ci.yml", "/w/.claude/worktrees/a"}
	{path | some path in (wiring | other); regex.match(hosts.hook_settings, path)} == wiring
}
