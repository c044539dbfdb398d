package wire_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/adapters/wire"
)

// Tools a, b and deferred d, and a finished call, in each format.
const (
	msgA     = `{"name":"a"}`
	msgB     = `{"name":"b"}`
	msgD     = `{"name":"d","defer_loading":true}`
	msgCall  = `{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"a","input":{}}]}`
	msgReply = `{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"ok"}]}`

	chatA     = `{"type":"function","function":{"name":"a"}}`
	chatB     = `{"type":"custom","custom":{"name":"b"}}`
	chatCall  = `{"role":"assistant","content":null,"tool_calls":[{"id":"1"}]}`
	chatReply = `{"role":"tool","tool_call_id":"1","content":"ok"}`

	respA     = `{"type":"function","name":"a"}`
	respB     = `{"type":"custom","name":"b"}`
	respD     = `{"type":"function","name":"d","defer_loading":true}`
	respCall  = `{"type":"function_call","call_id":"1","name":"a"}`
	respReply = `{"type":"function_call_output","call_id":"1","output":"ok"}`

	hi    = `{"role":"user","content":"hi"}`
	hello = `{"role":"assistant","content":"hello"}`
)

func TestReportedBytesAreThoseThatLeftTheBody(t *testing.T) {
	body := `{"messages":[],"tools":[{"name":"Read"},{"name":"Workflow","description":"long","cache_control":{"type":"ephemeral"}}]}`
	got, applied := apply(t, parse(t, wire.Messages, body), remove("Workflow", "NotOffered"))

	require.Equal(t, `{"messages":[],"tools":[{"name":"Read","cache_control":{"type":"ephemeral"}}]}`, got, "body")
	require.Equal(t, removed(wire.Removed{Tool: "Workflow", Bytes: len(body) - len(got)}), applied, "applied")
}

func TestUneditedBytesStayAsTheyCame(t *testing.T) {
	body := " {\"x\" : 1.0e+0, \"\\u0074ools\": [\n  {\"name\": \"a\"} ,\n  { \"name\":\"\\u006b\\/\" },\n  {\"name\": \"b\"}\n ],\r\n\"messages\":[ ] }\n"
	got, _ := apply(t, parse(t, wire.Messages, body), remove("a", "b"))

	require.Equal(t, " {\"x\" : 1.0e+0, \"\\u0074ools\": [\n  { \"name\":\"\\u006b\\/\" }\n ],\r\n\"messages\":[ ] }\n", got, "body")
}

func TestNoEditsGiveTheBodyItself(t *testing.T) {
	body := []byte(` {"messages":[` + hi + `],"tools":[],"tool_choice":"auto"} `)
	r, err := wire.Parse(wire.Chat, body)
	require.Nil(t, err, "error")

	for _, edits := range []wire.Edits{{}, remove("absent"), {Notes: []string{" "}, Keep: []string{""}}} {
		pieces, applied, _ := r.Apply(edits)
		require.Equal(t, wire.Applied{}, applied, "applied")
		if len(pieces) != 1 || len(pieces[0]) != len(body) || &pieces[0][0] != &body[0] {
			t.Errorf("%+v gave %q", edits, pieces)
		}
	}
}

func TestToolsGoFromEveryPlace(t *testing.T) {
	const (
		defineB   = `{"type":"tool_addition","tool":{"type":"tool_definition","definition":` + msgB + `}}`
		addD      = `{"type":"tool_addition","tool":{"type":"tool_reference","name":"d"}}`
		withdrawD = `{"type":"tool_removal","tool":{"type":"tool_reference","name":"d"}}`
		toolset   = `{"type":"mcp_toolset","mcp_server_name":"s"}`
	)
	runEditCases(t, []editCase{{
		name: "custom tools and functions", format: wire.Chat, edits: remove("b"),
		body:    `{"messages":[],"tools":[` + chatB + `,` + chatA + `],"functions":[` + msgA + `,` + msgB + `]}`,
		want:    `{"messages":[],"tools":[` + chatA + `],"functions":[` + msgA + `]}`,
		applied: removed(cut("b", chatB+","+msgB)),
	}, {
		name: "namespaces and built-ins", format: wire.Responses, edits: remove("mcp__s__a", "b", "web_search"),
		body: `{"tools":[{"type":"web_search"},
			{"type":"namespace","name":"mcp__s","tools":[` + respA + `]},
			{"type":"namespace","name":"n","tools":[` + respA + `,` + respB + `]}]}`,
		want:    `{"tools":[{"type":"namespace","name":"n","tools":[` + respA + `]}]}`,
		applied: removed(cut("web_search", `{"type":"web_search"}`), cut("mcp__s__a", respA), cut("b", respB)),
	}, {
		name: "an emptied additional_tools item goes but a search output stays", format: wire.Responses, edits: remove("b"),
		body: `{"tools":[` + respA + `],"input":[
			{"type":"additional_tools","tools":[{"type":"namespace","name":"n","tools":[` + respB + `]}]},
			{"type":"tool_search_output","call_id":"1","tools":[` + respB + `]}]}`,
		want:    `{"tools":[` + respA + `],"input":[{"type":"tool_search_output","call_id":"1","tools":[]}]}`,
		applied: removed(cut("b", respB+","+respB)),
	}, {
		name: "tool changes in system messages", format: wire.Messages, edits: remove("b", "d"),
		body: `{"tools":[` + msgA + `,` + msgD + `],"messages":[` + hi + `,
			{"role":"system","content":[` + defineB + `]},
			{"role":"system","content":[` + addD + `],"output_config":{}},
			{"role":"system","content":[{"type":"text","text":"x"},` + withdrawD + `]}]}`,
		want: `{"tools":[` + msgA + `],"messages":[` + hi + `,
			{"role":"system","content":[],"output_config":{}},
			{"role":"system","content":[{"type":"text","text":"x"}]}]}`,
		applied: removed(cut("d", msgD+","+addD+","+withdrawD), cut("b", defineB)),
	}, {
		name: "remote servers go with their toolsets", format: wire.Messages, edits: remove("mcp_toolset"),
		body:    `{"messages":[],"mcp_servers":[{"name":"s"}],"tools":[` + msgA + `,` + toolset + `]}`,
		want:    `{"messages":[],"tools":[` + msgA + `]}`,
		applied: removed(cut("mcp_toolset", toolset+`,{"name":"s"}`)),
	}, {
		name: "remote servers that need no toolset", format: wire.Messages, edits: remove("mcp_toolset"),
		body:    `{"messages":[],"mcp_servers":[{"name":"s"}],"tools":[` + msgA + `]}`,
		want:    `{"messages":[],"tools":[` + msgA + `]}`,
		applied: removed(cut("mcp_toolset", `{"name":"s"}`)),
	}, {
		name: "a search that is an option", format: wire.Chat, edits: remove("web_search"),
		body:    `{"messages":[` + chatCall + `,` + chatReply + `],"web_search_options":{}}`,
		want:    `{"messages":[` + chatCall + `,` + chatReply + `]}`,
		applied: removed(cut("web_search", `"web_search_options":{}`)),
	}, {
		name: "subagents that the server runs", format: wire.Responses, edits: remove("spawn_agent"),
		body:    `{"tools":[` + respA + `],"multi_agent":{"enabled":true}}`,
		want:    `{"tools":[` + respA + `]}`,
		applied: removed(cut("spawn_agent", `"multi_agent":{"enabled":true}`)),
	}})
}

func TestURLSourcesNameOnlyToolsThatStay(t *testing.T) {
	fetch := func(client, server string) string {
		return `{"name":"web_fetch","url_sources":{"client_tool_results":` + client + `,"server_tool_results":` + server + `}}`
	}
	filter := func(kind, tools string) string { return `{"type":"` + kind + `","tools":[` + tools + `]}` }
	runEditCases(t, []editCase{{
		name: "narrowed", format: wire.Messages, edits: remove("a"), applied: removed(cut("a", msgA)),
		body: `{"messages":[],"tools":[` + msgA + `,` + msgB + `,` + fetch(filter("only", msgA+","+msgB), filter("except", msgB)) + `]}`,
		want: `{"messages":[],"tools":[` + msgB + `,` + fetch(filter("only", msgB), filter("except", msgB)) + `]}`,
	}, {
		name: "emptied", format: wire.Messages, edits: remove("a"), applied: removed(cut("a", msgA)),
		body: `{"messages":[],"tools":[` + msgA + `,` + fetch(filter("only", msgA), filter("except", msgA)) + `]}`,
		want: `{"messages":[],"tools":[` + fetch(`{"type":"none"}`, `{"type":"all"}`) + `]}`,
	}})
}

func TestEmptiedListGoesWithItsCompanions(t *testing.T) {
	runEditCases(t, []editCase{{
		name: "messages", format: wire.Messages, edits: remove("a"),
		body: `{"tool_choice":{"type":"any"},"messages":[],"tools":[` + msgA + `]}`,
		want: `{"messages":[]}`, applied: relaxed(cut("a", msgA)),
	}, {
		name: "chat", format: wire.Chat, edits: remove("a", "b"),
		body: `{"tools":[` + chatA + `,` + chatB + `],"tool_choice":"auto","messages":[],"parallel_tool_calls":null,"n":1}`,
		want: `{"messages":[],"n":1}`, applied: removed(cut("a", chatA), cut("b", chatB)),
	}, {
		name: "functions", format: wire.Chat, edits: remove("b"),
		body: `{"messages":[],"tools":[` + chatA + `],"tool_choice":"required","functions":[` + msgB + `],"function_call":"auto"}`,
		want: `{"messages":[],"tools":[` + chatA + `],"tool_choice":"required"}`, applied: removed(cut("b", msgB)),
	}, {
		name: "responses", format: wire.Responses, edits: remove("a"),
		body: `{"input":[{"type":"additional_tools","tools":[` + respA + `]},` + hi + `],"tool_choice":"auto","parallel_tool_calls":false}`,
		want: `{"input":[` + hi + `]}`, applied: removed(cut("a", respA)),
	}, {
		name: "companions stay for tools in the input", format: wire.Responses, edits: remove("a"),
		body:    `{"tools":[` + respA + `],"input":[{"type":"additional_tools","tools":[` + respB + `]}],"tool_choice":"required"}`,
		want:    `{"input":[{"type":"additional_tools","tools":[` + respB + `]}],"tool_choice":"required"}`,
		applied: removed(cut("a", respA)),
	}})
}

func TestToolHistoryKeepsADefinitionAndForbidsCalls(t *testing.T) {
	runEditCases(t, []editCase{{
		name: "messages", format: wire.Messages, edits: remove("a", "d"),
		body:    `{"tools":[` + msgD + `,` + msgA + `],"messages":[` + msgCall + `,` + msgReply + `]}`,
		want:    `{"tools":[` + msgA + `],"messages":[` + msgCall + `,` + msgReply + `],"tool_choice":{"type":"none"}}`,
		applied: wire.Applied{Removed: []wire.Removed{cut("d", msgD)}, Retained: []string{"a"}},
	}, {
		name: "chat", format: wire.Chat, edits: remove("a", "b"),
		body:    `{"tools":[` + chatA + `,` + chatB + `],"tool_choice":"required","messages":[` + chatCall + `,` + chatReply + `]}`,
		want:    `{"tools":[` + chatA + `],"tool_choice":"none","messages":[` + chatCall + `,` + chatReply + `]}`,
		applied: wire.Applied{Removed: []wire.Removed{cut("b", chatB)}, Retained: []string{"a"}, ChoiceRelaxed: true},
	}, {
		name: "chained responses", format: wire.Responses, edits: remove("a"),
		body:    `{"previous_response_id":"r","tools":[` + respA + `],"tool_choice":null,"input":[` + respReply + `]}`,
		want:    `{"previous_response_id":"r","tools":[` + respA + `],"tool_choice":"none","input":[` + respReply + `]}`,
		applied: wire.Applied{Retained: []string{"a"}},
	}})
}

func TestDefinitionsThatHistoryRefersToStay(t *testing.T) {
	const reference = `[{"type":"tool_reference","tool_name":"d"}]`
	runEditCases(t, []editCase{{
		name: "client search", format: wire.Messages, edits: remove("d"),
		body: `{"tools":[` + msgA + `,` + msgD + `],"messages":[` + msgCall + `,
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":` + reference + `}]}]}`,
		applied: wire.Applied{Retained: []string{"d"}},
	}, {
		name: "changes in a compaction block", format: wire.Messages, edits: remove("b", "d"),
		body: `{"tools":[` + msgA + `,` + msgD + `],"messages":[{"role":"assistant","content":[{"type":"compaction","tool_changes":[
			{"type":"tool_addition","tool":{"type":"tool_definition","definition":` + msgB + `}},
			{"type":"tool_addition","tool":{"type":"tool_reference","name":"d"}}]}]}]}`,
		applied: wire.Applied{Retained: []string{"d", "b"}},
	}, {
		name: "server search", format: wire.Messages, edits: remove("d"),
		body: `{"tools":[` + msgA + `,` + msgD + `],"messages":[{"role":"assistant","content":[
			{"type":"tool_search_tool_result","tool_use_id":"1","content":{"tool_references":` + reference + `}}]}]}`,
		applied: wire.Applied{Retained: []string{"d"}},
	}})
}

func TestDeferredToolsStayLoadable(t *testing.T) {
	const hosted, client = `{"type":"tool_search"}`, `{"type":"tool_search","execution":"client"}`
	runEditCases(t, []editCase{{
		name: "one tool is not deferred", format: wire.Messages, edits: remove("a", "b"),
		body:    `{"messages":[],"tools":[` + msgA + `,` + msgB + `,` + msgD + `]}`,
		want:    `{"messages":[],"tools":[` + msgA + `,` + msgD + `]}`,
		applied: wire.Applied{Removed: []wire.Removed{cut("b", msgB)}, Retained: []string{"a"}},
	}, {
		name: "the search stays with a deferred tool", format: wire.Responses, edits: remove("tool_search"),
		body: `{"tools":[` + hosted + `,` + respD + `]}`, applied: wire.Applied{Retained: []string{"tool_search"}},
	}, {
		name: "a hosted search goes with the last one", format: wire.Responses, edits: remove("d"),
		body: `{"tools":[` + respA + `,` + hosted + `,` + respD + `]}`,
		want: `{"tools":[` + respA + `]}`, applied: removed(cut("d", respD)),
	}, {
		name: "a client's search does not", format: wire.Responses, edits: remove("d"),
		body: `{"tools":[` + client + `,` + respD + `]}`,
		want: `{"tools":[` + client + `]}`, applied: removed(cut("d", respD)),
	}})
}

func TestChoiceAgreesWithWhatIsLeft(t *testing.T) {
	const namespace = `{"type":"namespace","name":"mcp__s__","tools":[` + respB + `]}`
	tools := map[wire.Format]string{
		wire.Messages:  `"messages":[],"tools":[` + msgA + `,` + msgB + `]`,
		wire.Chat:      `"messages":[],"tools":[` + chatA + `,` + chatB + `],"functions":[` + msgA + `,` + msgB + `]`,
		wire.Responses: `"tools":[` + respA + `,{"type":"shell"},` + namespace + `]`,
	}
	left := map[wire.Format]string{
		wire.Messages:  `"messages":[],"tools":[` + msgA + `]`,
		wire.Chat:      `"messages":[],"tools":[` + chatA + `],"functions":[` + msgA + `]`,
		wire.Responses: `"tools":[` + respA + `]`,
	}
	for _, c := range []struct {
		format       wire.Format
		choice, want string
		relaxed      bool
	}{
		{wire.Messages, `"tool_choice":{"name":"b","type":"tool","disable_parallel_tool_use":true}`,
			`"tool_choice":{"type":"auto","disable_parallel_tool_use":true}`, true},
		{wire.Messages, `"tool_choice":{"type":"tool","name":"a"}`, `"tool_choice":{"type":"tool","name":"a"}`, false},
		{wire.Messages, `"tool_choice":{"type":"any"}`, `"tool_choice":{"type":"any"}`, false},
		{wire.Chat, `"tool_choice":` + chatB, `"tool_choice":"auto"`, true},
		{wire.Chat, `"function_call":` + msgB, `"function_call":"auto"`, true},
		{wire.Chat, `"tool_choice":{"type":"allowed_tools","allowed_tools":{"mode":"required","tools":[` + chatB + `,` + chatA + `]}}`,
			`"tool_choice":{"type":"allowed_tools","allowed_tools":{"mode":"required","tools":[` + chatA + `]}}`, false},
		{wire.Responses, `"tool_choice":{"type":"shell"}`, `"tool_choice":"auto"`, true},
		{wire.Responses, `"tool_choice":` + respB, `"tool_choice":"auto"`, true},
		{wire.Responses, `"tool_choice":{"type":"allowed_tools","mode":"auto","tools":[{"type":"namespace","name":"mcp__s__"}]}`,
			`"tool_choice":"none"`, false},
		{wire.Responses, `"tool_choice":{"type":"allowed_tools","mode":"required","tools":[` + respB + `]}`, `"tool_choice":"none"`, true},
	} {
		r := parse(t, c.format, `{`+c.choice+`,`+tools[c.format]+`}`)
		got, applied := apply(t, r, remove("b", "shell", "mcp__s__b"))
		require.Equal(t, `{`+c.want+`,`+left[c.format]+`}`, got, c.choice)
		require.Equal(t, c.relaxed, applied.ChoiceRelaxed, c.choice+" relaxed")
	}
}

func TestCacheMarkersMoveAndNeverMultiply(t *testing.T) {
	const hour, short = `,"cache_control":{"type":"ephemeral","ttl":"1h"}`, `,"cache_control":{"type":"ephemeral"}`
	const threeMore = `"system":[{"type":"text","text":"s"` + short + `},{"type":"text","text":"t"` + short + `}],` +
		`"messages":[{"role":"user","content":[{"type":"text","text":"u"` + short + `}]}]`
	for name, c := range map[string]struct{ tools, want string }{
		"to the tool before":       {msgA + `,` + msgB + `,{"name":"x"` + short + `}`, msgA + `,{"name":"b"` + short + `}`},
		"past a deferred tool":     {msgA + `,` + msgD + `,{"name":"x"` + short + `}`, `{"name":"a"` + short + `},` + msgD},
		"forward if none is first": {`{"name":"x"` + hour + `},` + msgD + `,` + msgA, msgD + `,{"name":"a"` + hour + `}`},
		"not onto another":         {`{"name":"a"` + hour + `},{"name":"x"` + short + `}`, `{"name":"a"` + hour + `}`},
		"in place of null":         {`{"name":"a","cache_control":null},{"name":"x"` + short + `}`, `{"name":"a"` + short + `}`},
		"the longer life wins":     {msgA + `,{"name":"x"` + hour + `},{"name":"y"` + short + `}`, `{"name":"a"` + hour + `}`},
		"in order": {
			msgA + `,{"name":"x"` + hour + `},` + msgB + `,{"name":"y"` + short + `}`,
			`{"name":"a"` + hour + `},{"name":"b"` + short + `}`,
		},
	} {
		got, _ := apply(t, parse(t, wire.Messages, `{"tools":[`+c.tools+`],`+threeMore+`}`), remove("x", "y"))
		require.Equal(t, `{"tools":[`+c.want+`],`+threeMore+`}`, got, name)
	}
}
