// Code generated from adapters.All by `go generate ./adapters`. DO NOT EDIT.

package dialect

var all = []Dialect{
	{Name: "opencode", GateHooks: []string{"tool.execute.before"}, PlainHooks: []string(nil), Layout: Layout{Hook: "", Effect: "", DenyReason: "deny", AskReason: "ask", Block: "", BlockReason: "deny", Args: "args", Result: "", ArgsEffect: "", Text: "", Failure: "error", Tell: "tell", TellLine: ""}},
	{Name: "claude-code", GateHooks: []string{"PreToolUse", "PreSkillShellCommand"}, PlainHooks: []string{"PreCompact", "PostCompact"}, Layout: Layout{Hook: "hookSpecificOutput.hookEventName", Effect: "hookSpecificOutput.permissionDecision", DenyReason: "hookSpecificOutput.permissionDecisionReason", AskReason: "hookSpecificOutput.permissionDecisionReason", Block: "decision", BlockReason: "reason", Args: "hookSpecificOutput.updatedInput", Result: "hookSpecificOutput.updatedToolOutput", ArgsEffect: "", Text: "hookSpecificOutput.additionalContext", Failure: "", Tell: "systemMessage", TellLine: ""}},
	{Name: "copilot", GateHooks: []string{"preToolUse"}, PlainHooks: []string(nil), Layout: Layout{Hook: "", Effect: "permissionDecision", DenyReason: "permissionDecisionReason", AskReason: "permissionDecisionReason", Block: "decision", BlockReason: "reason", Args: "modifiedArgs", Result: "modifiedResult", ArgsEffect: "", Text: "additionalContext", Failure: "", Tell: "message", TellLine: "{\"type\":\"progress\"}"}},
	{Name: "codex", GateHooks: []string{"PreToolUse"}, PlainHooks: []string(nil), Layout: Layout{Hook: "hookSpecificOutput.hookEventName", Effect: "hookSpecificOutput.permissionDecision", DenyReason: "hookSpecificOutput.permissionDecisionReason", AskReason: "hookSpecificOutput.permissionDecisionReason", Block: "decision", BlockReason: "reason", Args: "hookSpecificOutput.updatedInput", Result: "", ArgsEffect: "allow", Text: "hookSpecificOutput.additionalContext", Failure: "", Tell: "systemMessage", TellLine: ""}},
}
