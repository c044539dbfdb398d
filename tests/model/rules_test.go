package model_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/tests/model"
)

const (
	chatPath      = "/v1/chat/completions"
	responsesPath = "/v1/responses"
	messagesPath  = "/v1/messages"
)

// fragments shortens the request bodies in these tests.
var fragments = strings.NewReplacer(
	"USER", `{"role": "user", "content": "hi"}`,
	"ASSISTANT", `{"role": "assistant", "content": "hello"}`,
	"SYSTEM", `{"role": "system", "content": "be brief"}`,
	"MARKED", `{"type": "text", "text": "hi", "cache_control": {"type": "ephemeral"}}`,
	"HOUR", `{"type": "text", "text": "hi", "cache_control": {"type": "ephemeral", "ttl": "1h"}}`,
	"READ", `{"name": "read"}`,
	"FUNCTION", `{"type": "function", "function": {"name": "read"}}`,
	"DEFERRED", `{"name": "late", "defer_loading": true}`,
	"CALL", `{"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "read", "input": {}}]}`,
	"RESULT", `{"type": "tool_result", "tool_use_id": "c", "content": "text"}`,
	"REFERENCE", `{"role": "user", "content": [{"type": "tool_result", "content": [{"type": "tool_reference", "tool_name": "late"}]}]}`,
)

func parse(t *testing.T, path, body string) *model.Request {
	t.Helper()
	r, err := model.Parse(path, http.Header{}, []byte(fragments.Replace(body)))
	require.NoError(t, err)
	return r
}

// wantError wants no error if text is empty.
func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("error = %v, want %q", err, text)
	}
}

func TestCheck(t *testing.T) {
	// Each bad request has a good twin that differs as little as it can.
	for _, test := range []struct{ want, path, bad, good string }{
		{
			"5 cache markers", messagesPath,
			`{"tools": [{"name": "a", "cache_control": {}}], "system": [MARKED, MARKED], "messages": [{"role": "user", "content": [MARKED, MARKED]}]}`,
			`{"tools": [{"name": "a", "cache_control": {}}], "system": [MARKED, MARKED], "messages": [{"role": "user", "content": [MARKED]}]}`,
		},
		{
			"one-hour cache marker follows", messagesPath,
			`{"messages": [{"role": "user", "content": [HOUR]}], "system": [MARKED]}`,
			`{"messages": [{"role": "user", "content": [MARKED]}], "system": [HOUR]}`,
		},
		{
			`deferred tool "late" has a cache marker`, messagesPath,
			`{"tools": [READ, {"name": "late", "defer_loading": true, "cache_control": {}}]}`,
			`{"tools": [{"name": "read", "cache_control": {}}, DEFERRED]}`,
		},
		{"all tools are deferred", messagesPath, `{"tools": [DEFERRED]}`, `{"tools": [READ, DEFERRED]}`},
		{
			`tool_reference "late" has no definition`, messagesPath,
			`{"tools": [READ], "messages": [REFERENCE]}`,
			`{"tools": [READ, DEFERRED], "messages": [REFERENCE]}`,
		},
		{
			`tool_choice names "bash"`, messagesPath,
			`{"tools": [READ], "tool_choice": {"type": "tool", "name": "bash"}}`,
			`{"tools": [READ], "tool_choice": {"type": "tool", "name": "read"}}`,
		},
		{
			`tool_choice names "bash"`, chatPath,
			`{"tools": [FUNCTION], "tool_choice": {"type": "function", "function": {"name": "bash"}}}`,
			`{"tools": [FUNCTION], "tool_choice": FUNCTION}`,
		},
		{
			`tool_choice names "bash"`, chatPath,
			`{"tools": [FUNCTION], "tool_choice": {"allowed_tools": {"tools": [{"function": {"name": "bash"}}]}}}`,
			`{"tools": [FUNCTION], "tool_choice": {"allowed_tools": {"tools": [FUNCTION]}}}`,
		},
		{
			`tool_choice names "bash"`, responsesPath,
			`{"tools": [READ], "tool_choice": {"type": "allowed_tools", "tools": [{"name": "bash"}]}}`,
			`{"tools": [READ], "tool_choice": {"type": "allowed_tools", "tools": [READ]}}`,
		},
		{
			`function_call names "bash"`, chatPath,
			`{"functions": [READ], "function_call": {"name": "bash"}}`,
			`{"functions": [READ], "function_call": READ}`,
		},
		{
			"tool_choice is set but there are no tools", responsesPath,
			`{"tool_choice": "auto"}`,
			`{"tool_choice": "auto", "input": [{"type": "additional_tools", "tools": [READ]}]}`,
		},
		{"tools is an empty list", chatPath, `{"tools": [], "messages": [USER]}`, `{"messages": [USER]}`},
		{"parallel_tool_calls", chatPath, `{"parallel_tool_calls": false}`, `{"parallel_tool_calls": false, "tools": [FUNCTION]}`},
		{"no tool is defined", messagesPath, `{"messages": [USER, CALL]}`, `{"messages": [USER, CALL], "tools": [READ]}`},
		{
			"no tool is defined", chatPath,
			`{"messages": [{"role": "assistant", "tool_calls": [FUNCTION]}]}`,
			`{"messages": [{"role": "assistant", "tool_calls": [FUNCTION]}], "tools": [FUNCTION]}`,
		},
		{
			"no tool is defined", responsesPath,
			`{"input": [{"type": "function_call"}]}`,
			`{"input": [{"type": "function_call"}], "tools": [READ]}`,
		},
		{"2 system messages", chatPath, `{"messages": [SYSTEM, SYSTEM, USER]}`, `{"messages": [SYSTEM, USER]}`},
		{"system message is not first", chatPath, `{"messages": [USER, SYSTEM]}`, `{"messages": [SYSTEM, USER]}`},
		{"does not follow a user message", messagesPath, `{"messages": [SYSTEM]}`, `{"messages": [USER, SYSTEM]}`},
		{
			"does not follow a user message", messagesPath,
			`{"messages": [USER, ASSISTANT, SYSTEM]}`,
			`{"messages": [USER, ASSISTANT, USER, SYSTEM]}`,
		},
		{
			"just before a user message", messagesPath,
			`{"messages": [USER, SYSTEM, USER]}`,
			`{"messages": [USER, SYSTEM, ASSISTANT, USER]}`,
		},
		{
			"ahead of a tool_result", messagesPath,
			`{"tools": [READ], "messages": [USER, CALL, {"role": "user", "content": [MARKED, RESULT]}]}`,
			`{"tools": [READ], "messages": [USER, CALL, {"role": "user", "content": [RESULT, MARKED]}]}`,
		},
		{
			"compaction_trigger is not the last", responsesPath,
			`{"input": [{"type": "compaction_trigger"}, USER]}`,
			`{"input": [USER, {"type": "compaction_trigger"}]}`,
		},
	} {
		t.Run(test.want, func(t *testing.T) {
			wantError(t, model.Check(parse(t, test.path, test.bad)), test.want)
			wantError(t, model.Check(parse(t, test.path, test.good)), "")
		})
	}
}

func TestExtends(t *testing.T) {
	const (
		before     = `{"system": "hi", "tools": [READ], "messages": [USER, ASSISTANT, USER]}`
		summarizer = `{"role": "user", "content": "You MUST summarize"}`
	)
	for name, test := range map[string]struct{ before, after, want string }{
		"added messages": {before, `{"system": "hi", "tools": [READ], "messages": [USER, ASSISTANT, USER, ASSISTANT]}`, ""},
		"only the spelling": {before, `{"tool_choice": {"type": "none"}, "system": [MARKED], "tools": [{"cache_control": {}, "name": "read"}],
			"messages": [{"content": [MARKED], "role": "user"}, ASSISTANT, USER]}`, ""},
		"a new deferred tool": {before, `{"system": "hi", "tools": [READ, DEFERRED], "messages": [USER, ASSISTANT, USER]}`, ""},
		"a summary of a part": {before, `{"system": "hi", "tools": [READ], "messages": [USER, ` + summarizer + `]}`, ""},

		"other system text":      {before, `{"system": "ho", "tools": [READ], "messages": [USER, ASSISTANT, USER]}`, "system block 0"},
		"an added system block":  {before, `{"system": [MARKED, MARKED], "tools": [READ], "messages": [USER, ASSISTANT, USER]}`, "system block 1"},
		"a removed tool":         {before, `{"system": "hi", "messages": [USER, ASSISTANT, USER]}`, "tool 0"},
		"an added tool":          {before, `{"system": "hi", "tools": [READ, {"name": "b"}], "messages": [USER, ASSISTANT, USER]}`, "tool 1"},
		"a dropped message":      {before, `{"system": "hi", "tools": [READ], "messages": [USER, ASSISTANT]}`, "message 2"},
		"a summary without tool": {before, `{"system": "hi", "messages": [USER, ` + summarizer + `]}`, "tool 0"},
		"a summary of an edit":   {before, `{"system": "hi", "tools": [READ], "messages": [USER, CALL, ` + summarizer + `]}`, "message 1"},
		"an extended message": {
			`{"messages": [USER]}`, `{"messages": [{"role": "user", "content": [MARKED, MARKED]}]}`, "message 0",
		},
		"a deferred tool in use": {
			`{"tools": [READ, DEFERRED], "messages": [REFERENCE]}`, `{"tools": [READ], "messages": [REFERENCE]}`, "tool 1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			err := model.Extends(parse(t, messagesPath, test.before), parse(t, messagesPath, test.after))
			wantError(t, err, test.want)
		})
	}
}

func TestParseResponses(t *testing.T) {
	r := parse(t, responsesPath, `{"instructions": "first", "tools": [{"type": "web_search"}], "input": [
		{"type": "additional_tools", "role": "developer", "tools": [{"type": "namespace", "name": "n", "tools": [READ]}]},
		{"role": "developer", "content": [{"type": "input_text", "text": "second"}]},
		USER,
		{"role": "developer", "content": "late advice"},
		{"type": "tool_search_output", "tools": [{"name": "found"}]},
		{"type": "custom_tool_call", "call_id": "c", "name": "read", "input": "code"},
		{"type": "custom_tool_call_output", "call_id": "c", "output": [{"type": "input_text", "text": "printed"}]}]}`)

	assert.Equal(t, "first\nsecond", r.System, "system")
	assert.Equal(t, "web_search read found", strings.Join(r.Tools, " "), "tools")
	assert.Equal(t, "first\nsecond\nhi\nlate advice\ncode\nprinted", r.Text(), "text")
	assert.Equal(t, model.Result{CallID: "c", Text: "printed"}, r.LastResult(), "result")
}
