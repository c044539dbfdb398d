# METADATA
# description: What the hosts call things. A new host, or a renamed tool, is an edit to these tables.
package tmpolicy.lib.hosts

# Each canonical tool name, with its other spellings in lower case.
spellings := {
	"shell": {"bash", "powershell", "exec_command", "shell_command", "local_shell"},
	"subagent": {"task", "agent", "spawn_agent"},
	"read": {"view"},
	"edit": {"multiedit", "str_replace_editor", "str_replace_based_edit_tool"},
	"write": {"create"},
	"patch": {"apply_patch"},
	"grep": {"rg"},
	"list": {"ls", "list_dir"},
	"webfetch": {"web_fetch"},
	"websearch": {"web_search", "web_search_2025_08_26", "web_search_preview", "web_search_preview_2025_03_11", "webrun"},
	"computer": {"computer_use_preview", "computer_toolset_20260801"},
	"question": {"askuserquestion", "ask_user", "request_user_input", "request_user_input_async"},
	"send_message": {"sendmessage"},
	"list_agents": {"listagents"},
	"toolsearch": {"tool_search", "tool_search_tool", "tool_search_tool_bm25", "tool_search_tool_regex"},
}

# Tools whose calls are about their paths, whatever other arguments they take.
file_tools := {"read", "edit", "write", "patch", "notebookedit"}

# Words in an unknown tool's name which show that it reads or changes the file that it is given.
file_verbs := `(^|_)(read|view|open|write|edit|create|delete|remove|move|rename|replace|append|save|patch)(_|$)`

# Tools that read or list the resources of the MCP server in their `server` argument.
resource_readers := {
	"readmcpresourcetool", "listmcpresourcestool",
	"read_mcp_resource", "list_mcp_resources", "list_mcp_resource_templates",
}

# Hosts on which "@file" in a prompt's text attaches nothing. Copilot sends only the file's name, and OpenCode
# lists what it does attach. Go reads this constant.
leave_mentions_alone := ["codex", "copilot", "opencode"]

# How a prompt starts when the host has made it, to pass on a child's report or a refused stop. Go reads this constant.
made_prompts := `^\s*(<(task-notification|(system|subagent)_notification|teammate-message)|tmpolicy: do not stop)\b`

# Tools that run a script, which starts agents with no call for each.
workflows := {"workflow", "run_dynamic_workflow"}

# Patterns that a matrix key speaks for as well, unless a tool has a key of its own.
implied := {
	"browser": {"browser_*"},
	"edit": {"write", "patch", "notebookedit"},
	"shell": {"monitor"},
	"subagent": (workflows | {"execution_subagent", "search_code_subagent"}),
	"tm_join": {"tm_ledger"},
}

# Namespaces that Codex joins to the front of its own tools' names. The group is the name's first letter.
namespaces := `^(?:(?:collaboration|multi_agent_v1|clock)(?:\.|__)?|functions\.)([a-z])`

# The hosts' own tools whose canonical names look like an MCP tool's.
own_compound_names := concat("|", [
	`^(opencode|browser|plan)_`,
	`^(read|write|stop|list)_(bash|powershell|agents?)$`,
	`^(wait|resume|close|interrupt)_agent$`,
	`^(send_message|send_input|followup_task|write_stdin|update_plan|view_image|(get|create|update)_goal)$`,
	`^(read_mcp_resource|list_mcp_resources|list_mcp_resource_templates)$`,
	`^(report_intent|session_store_sql|fetch_copilot_cli_documentation)$`,
	`^(list_agent_models|send_message_to_user_async|curr_time|get_context_remaining|task_complete|update_todo)$`,
	`^(run_dynamic_workflow|execution_subagent|search_code_subagent|exit_plan_mode)$`,
])

# Tools that ask after a child, with the arguments that can name it.
polls := {"read_agent": ["agent_id"], "wait_agent": ["targets"]}

# Tools that give a child more work, with the arguments that can name it.
# Codex's send_message, which has a `target`, and its resume_agent start no turn, so no hook would end one.
follow_ups := {
	"send_message": ["to"],
	"write_agent": ["agent_id", "agent_ids"],
	"followup_task": ["target"],
	"send_input": ["target"],
}

# Tools that stop a child, with the arguments that can name it.
stops := {"taskstop": ["task_id", "shell_id"], "close_agent": ["target"], "interrupt_agent": ["target"]}

# The arguments of a spawn, by what they hold.
spawn_fields := {
	"agent_type": ["subagent_type", "agent_type", "agent"],
	"name": ["name", "task_name"],
	"id": ["agent_id"],
	"resumes": ["resume", "sessionID", "task_id"],
}

# The arguments of an edit that hold the text to be replaced.
search_fields := {"old_string", "oldString", "old_str", "oldText"}

# Claude Code gives a subagent a model only by one of these aliases, each of which is in its models' ids.
model_aliases := {"haiku", "sonnet", "opus", "fable"}

# The hosts' words for how a child is doing.
statuses := {
	"running": "running",
	"async_launched": "running",
	"completed": "completed",
	"idle": "completed",
	"failed": "failed",
	"error": "failed",
	"errored": "failed",
	"cancelled": "cancelled",
	"canceled": "cancelled",
	"interrupted": "cancelled",
	"shutdown": "cancelled",
}

# Claude Code's words, in a task's notification, for how a background child ended. Go reads this constant.
endings := {"completed": "completed", "failed": "failed", "killed": "cancelled", "stopped": "cancelled"}

# The main argument of a tool that takes no command or path: the first of these that it has.
subject_fields := ["url", "subagent_type", "agent_type", "agent", "sql", "query", "pattern", "skill", "name", "id"]

# Tools that take a session to another folder, whose own plugins it then runs under.
moves := {"opencode_session_move"}

# Files and folders that wire tmpolicy into a host.
hook_settings := concat("|", [
	`\.claude/settings[^/\s]*\.json`,
	`\.codex/(hooks\.json|([^/\s]*\.)?config\.toml)`,
	`\.github/(hooks\b|copilot/settings[^/\s]*\.json)`,
	`\.copilot/(hooks\b|(config|settings)\.json)`,
	`(\.|\.config/)opencode/plugins?\b|opencode/plugins?/tmpolicy`,
	`\bopencode\.jsonc?\b`,
	`(^|[\s/])\.(claude|codex|copilot|opencode)/?\*?(\s|$)`,
])
