package wire_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/adapters/wire"
)

func conversation(f wire.Format, entries ...string) string {
	if f == wire.Responses {
		return `{"input":[` + strings.Join(entries, ",") + `]}`
	}
	return `{"messages":[` + strings.Join(entries, ",") + `]}`
}

func TestFormatOf(t *testing.T) {
	for path, want := range map[string]wire.Format{
		"/v1/messages":                     wire.Messages,
		"/v1/messages?beta=true":           wire.Messages,
		"//base//V1/Messages/count_tokens": wire.Messages,
		"chat//completions/":               wire.Chat,
		"/v1/chat/x/../completions;a=b":    wire.Chat,
		"/backend/codex/responses":         wire.Responses,
		"/v1/responses/compact/.":          wire.Responses,
		"/v1/responses/input_tokens":       wire.Responses,
		"/v1/responses/resp_1":             0,
		"/v1/mymessages":                   0,
		"":                                 0,
	} {
		if got, ok := wire.FormatOf(path); got != want || ok != (want != 0) {
			t.Errorf("FormatOf(%q) = %v, %v; want %v", path, got, ok, want)
		}
	}
}

func TestErrorBody(t *testing.T) {
	for want, got := range map[string][]byte{
		`{"type":"error","error":{"type":"request_too_large","message":"\"m\""}}`:           wire.Messages.ErrorBody(413, `"m"`),
		`{"type":"error","error":{"type":"api_error","message":"m"}}`:                       wire.Messages.ErrorBody(502, "m"),
		`{"error":{"type":"invalid_request_error","message":"m","param":null,"code":null}}`: wire.Chat.ErrorBody(413, "m"),
		`{"error":{"type":"server_error","message":"m","param":null,"code":null}}`:          wire.Responses.ErrorBody(529, "m"),
	} {
		require.Equal(t, want, string(got), "body")
	}
}

func TestParseRefusesWhatCouldSlipPastPolicy(t *testing.T) {
	for _, c := range []struct {
		format     wire.Format
		body, want string
	}{
		{0, `{}`, "unknown format 0"},
		{wire.Chat, ``, "invalid JSON at offset 0"},
		{wire.Chat, `{"messages":[]}{"tools":[]}`, "invalid JSON at offset 15"},
		{wire.Chat, `{"messages":[],"x":"secret\q"}`, "invalid JSON at offset 26"},
		{wire.Chat, `[]`, "body has the wrong type at offset 0"},
		{wire.Responses, `null`, "body has the wrong type at offset 0"},
		{wire.Chat, `{}`, "body has no messages at offset 0"},
		{wire.Responses, `{"tools":null,"\u0074ools":[]}`, "tools appears twice at offset 14"},
		{wire.Responses, `{"Tools":[]}`, "tools is spelled in another case at offset 1"},
		{wire.Responses, `{"toolſ":[]}`, "tools is spelled in another case at offset 1"},
		{wire.Responses, `{"tools":{}}`, "tools has the wrong type at offset 1"},
		{wire.Responses, `{"tools":[null]}`, "tools[0] has the wrong type at offset 10"},
		{wire.Responses, `{"tools":[{"name":"a"},{"name":["b"]}]}`, "tools[1].name has the wrong type at offset 24"},
		{wire.Responses, `{"tools":[{"function":{"name":"a","name":"b"}}]}`, "tools[0].function.name appears twice at offset 34"},
		{wire.Responses, `{"tools":[{"name":"a","function":{"name":"b"}}]}`, "tools[0] does not name one tool at offset 10"},
		{wire.Responses, `{"tools":[{"type":"namespace","name":"` + strings.Repeat("n", 257) + `"}]}`, "tools[0] has too long a name at offset 10"},
		{wire.Messages, `{"messages":[{"role":"system","content":[{"type":"tool_addition"}]}]}`,
			"messages[0].content[0] does not name one tool at offset 41"},
		{wire.Messages, `{"messages":[{"role":"user","content":[{"type":"tool_addition"}]}]}`,
			"messages[0].content[0] changes tools outside a system message at offset 39"},
		{wire.Responses, `{"x":` + strings.Repeat("[", wire.MaxDepth), "nested deeper than 256 at offset 260"},
		{wire.Responses, `{"input":[` + strings.Repeat("{},", wire.MaxValues), "more than 1048576 values at offset 3145732"},
	} {
		_, err := wire.Parse(c.format, []byte(c.body))
		require.Equal(t, c.want, fmt.Sprint(err), "error")
	}
}

func TestFieldsThatAreNotReadMayBeAnything(t *testing.T) {
	r := parse(t, wire.Messages, js(`{"x":1,"x":2,"tools":[{"name":"a","input_schema":{"name":1,"Name":2,"tools":3}}],
		"messages":[{"role":"assistant","content":[{"type":"tool_use","input":{"type":1,"type":2}},{"type":"new","content":[1]}]}]}`))
	require.Equal(t, []string{"a"}, r.Tools(), "tools")
}

func TestToolsAreListedOnceInOrder(t *testing.T) {
	r := parse(t, wire.Responses, js(`{"tools":[`+respB+`,{"type":"web_search"},{"type":"mcp","server_label":"s"},
			{"type":"namespace","name":"mcp__x","tools":[`+respA+`]},
			{"type":"namespace","name":"mcp__y__","tools":[`+respA+`]},
			{"type":"namespace","name":"plain","tools":[`+respA+`,`+respB+`]}],
		"input":[{"type":"tool_search_output","tools":[`+respD+`]}]}`))
	require.Equal(t, []string{"b", "web_search", "mcp", "mcp__s__*", "mcp__x__a", "mcp__y__a", "a", "d"}, r.Tools(), "tools")
}

func TestTailIsWhereTextMayGo(t *testing.T) {
	const (
		none         = -1
		reminder     = `{"role":"system","content":"s"}`
		serverCall   = `{"role":"assistant","content":[{"type":"server_tool_use","id":"s"},{"type":"tool_use","id":"1"}]}`
		serverResult = `{"role":"assistant","content":[{"type":"web_search_tool_result","tool_use_id":"s","content":[]}]}`
		programCall  = `{"role":"assistant","content":[{"type":"tool_use","id":"1","caller":{"type":"code_execution_20260120"}}]}`
		twoCalls     = `{"role":"assistant","tool_calls":[{"id":"1"},{"id":"2"}]}`
	)
	for name, c := range map[string]struct {
		format  wire.Format
		entries []string
		want    int
	}{
		"empty":                 {wire.Chat, nil, none},
		"only system text":      {wire.Chat, []string{reminder}, none},
		"prefill":               {wire.Messages, []string{hi, hello}, none},
		"before system entries": {wire.Messages, []string{hi, reminder}, 0},
		"after them on chat":    {wire.Chat, []string{hi, reminder}, 1},
		"server tool pending":   {wire.Messages, []string{hi, serverCall, msgReply}, none},
		"server tool done":      {wire.Messages, []string{hi, serverCall, msgReply, serverResult, hi}, 4},
		"programmatic call":     {wire.Messages, []string{hi, programCall, msgReply}, none},
		"one of two answered":   {wire.Chat, []string{hi, twoCalls, chatReply}, none},
		"both answered":         {wire.Chat, []string{hi, twoCalls, chatReply, chatReply}, 3},
		"legacy function":       {wire.Chat, []string{`{"role":"assistant","function_call":{}}`, `{"role":"function"}`}, 1},
		"parallel items":        {wire.Responses, []string{hi, respCall, respCall, respReply}, none},
		"call long abandoned":   {wire.Responses, []string{respCall, hi, respCall, respReply}, 3},
		"unknown item":          {wire.Responses, []string{hi, `{"type":"future"}`}, none},
	} {
		r, want := parse(t, c.format, conversation(c.format, c.entries...)), ""
		if c.want != none {
			want = r.Anchors()[c.want]
		}
		require.Equal(t, want, r.Tail(), name)
	}
}

func TestAnchorsTellHistoriesApart(t *testing.T) {
	long := func(end string) string { return `{"role":"user","content":"` + strings.Repeat("x", 500) + end + `"}` }
	var tails []string
	for _, body := range []string{
		conversation(wire.Responses, hi),
		conversation(wire.Responses, hi, hi),
		conversation(wire.Responses, long("a"), hi),
		conversation(wire.Responses, long("b"), hi),
		conversation(wire.Responses, hi, respCall, respReply),
		strings.ReplaceAll(conversation(wire.Responses, hi, respCall, respReply), `"1"`, `"2"`),
		`{"previous_response_id":"r","input":"hi"}`,
	} {
		tail := parse(t, wire.Responses, body).Tail()
		if tail == "" || slices.Contains(tails, tail) {
			t.Errorf("tail %q of %s is not new", tail, body)
		}
		tails = append(tails, tail)
	}
}

// Callers store anchors, so a new release must give the same ones.
func TestAnchorsDoNotChangeBetweenReleases(t *testing.T) {
	r := parse(t, wire.Messages, conversation(wire.Messages, hi, msgCall, msgReply))
	require.Equal(t, []string{"fe55bd3eb4ea3860", "8f7dd95ad568e025", "48234bbda71abfe3"}, r.Anchors(), "anchors")
	require.Equal(t, r.Anchors()[:1], parse(t, wire.Responses, `{"input":"hi"}`).Anchors(), "string input")
}

func TestUserText(t *testing.T) {
	r := parse(t, wire.Messages, conversation(wire.Messages,
		`{"role":"user","content":[`+block(`a\n\u00e9\ud83d\ude00`)+`,{"type":"image"}]}`, hi, msgCall,
		`{"role":"user","content":[{"type":"tool_result","content":"result"},`+block("one")+`,`+block(`\u003ctwo>`)+`]}`,
		`{"role":"system","content":"reminder"}`))

	require.Equal(t, []string{"a\né😀", "hi"}, r.UserTexts(), "first")
	require.Equal(t, "one\n<two>", r.LastUserText(), "last")
	for prefix, want := range map[string]bool{"on": true, "<two>": true, "<two>!": false, "result": false, "hi": false} {
		require.Equal(t, want, r.LastUserTextStartsWith(prefix), prefix)
	}
}

func TestSystemText(t *testing.T) {
	const text, late = `in\nstate\/1234 end`, `{"role":"system","content":"late"}`
	for _, r := range []*wire.Request{
		parse(t, wire.Messages, `{"system":[`+block("first")+`,`+block(text)+`],"messages":[`+hi+`,`+late+`]}`),
		parse(t, wire.Chat, conversation(wire.Chat, `{"role":"system","content":"`+text+`"}`, hi, late)),
		parse(t, wire.Responses, `{"instructions":"`+text+`","input":"hi"}`),
		parse(t, wire.Responses, conversation(wire.Responses, item("developer", text), hi, late)),
	} {
		after, found := r.SystemAfter("state/", 4)
		require.Equal(t, "1234 true", fmt.Sprint(after, " ", found), "after the marker")
		for s, want := range map[string]bool{"in\nstate/": true, "nstate": false, "hi": false, "late": false} {
			_, found := r.SystemAfter(s, 0)
			require.Equal(t, want, found, s)
		}
	}
}

func TestChainingAndCompaction(t *testing.T) {
	type traits struct{ chained, compacts bool }
	for body, want := range map[string]traits{
		`{"previous_response_id":null,"conversation":null}`: {},
		`{"previous_response_id":"r"}`:                      {chained: true},
		`{"conversation":{"id":"c"}}`:                       {chained: true},
		conversation(wire.Responses, hi, trigger):           {compacts: true},
	} {
		r := parse(t, wire.Responses, body)
		require.Equal(t, want, traits{r.Chained(), r.Compacts()}, body)
	}
	for thread, want := range map[string]bool{`{"type":"create"}`: false, `{"type":"continue","previous_message_id":"m"}`: true} {
		require.Equal(t, want, parse(t, wire.Messages, `{"messages":[],"thread":`+thread+`}`).Chained(), thread)
	}
	require.True(t, parse(t, wire.Messages, `{"messages":[],"compaction":{"type":"summarize"}}`).Compacts(), "a compaction parameter")
	for edit, want := range map[string]bool{
		`{"type":"compact_20260112","instructions":"i"}`: true,
		`{"type":"compact_20260112"}`:                    false,
	} {
		r := parse(t, wire.Messages, `{"messages":[],"context_management":{"edits":[`+edit+`]}}`)
		require.Equal(t, want, r.HasCompactionPrompt(), edit)
	}
}
