// Code generated from adapters.All by `go generate ./adapters`. DO NOT EDIT.

package dialect

var all = []Dialect{
	{Name: "opencode", GateHooks: []string{"tool.execute.before"}, GateReply: "{%[2]s:%[3]s}", PlainHooks: []string(nil), FailureReply: "{\"error\":%s}"},
	{Name: "claude-code", GateHooks: []string{"PreToolUse", "PreSkillShellCommand"}, GateReply: "{\"hookSpecificOutput\":{\"hookEventName\":%s,\"permissionDecision\":%s,\"permissionDecisionReason\":%s}}", PlainHooks: []string{"PreCompact", "PostCompact"}, FailureReply: ""},
	{Name: "copilot", GateHooks: []string{"preToolUse"}, GateReply: "{\"permissionDecision\":%[2]s,\"permissionDecisionReason\":%[3]s}", PlainHooks: []string(nil), FailureReply: ""},
	{Name: "codex", GateHooks: []string{"PreToolUse"}, GateReply: "{\"hookSpecificOutput\":{\"hookEventName\":%s,\"permissionDecision\":%s,\"permissionDecisionReason\":%s}}", PlainHooks: []string(nil), FailureReply: ""},
}
