// Code generated from adapters.All by `go generate ./adapters`. DO NOT EDIT.

package dialect

var all = []Dialect{
	{Name: "opencode", GateHook: "tool.execute.before", GateReply: "{%s:%s}", PlainHooks: []string(nil), FailureReply: "{\"error\":%s}"},
	{Name: "claude-code", GateHook: "PreToolUse", GateReply: "{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",\"permissionDecision\":%s,\"permissionDecisionReason\":%s}}", PlainHooks: []string{"PreCompact", "PostCompact"}, FailureReply: ""},
	{Name: "copilot", GateHook: "preToolUse", GateReply: "{\"permissionDecision\":%s,\"permissionDecisionReason\":%s}", PlainHooks: []string(nil), FailureReply: ""},
	{Name: "codex", GateHook: "PreToolUse", GateReply: "{\"hookSpecificOutput\":{\"hookEventName\":\"PreToolUse\",\"permissionDecision\":%s,\"permissionDecisionReason\":%s}}", PlainHooks: []string(nil), FailureReply: ""},
}
