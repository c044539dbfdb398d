package wire_test

import (
	"testing"

	"github.com/tmpolicy/tmpolicy/adapters/wire"
)

func TestRemoteServerGoesByItsOwnName(t *testing.T) {
	const (
		gh, docs           = `{"name":"gh","url":"u"}`, `{"name":"docs","url":"u"}`
		ghTools, docsTools = `{"type":"mcp_toolset","mcp_server_name":"gh"}`, `{"type":"mcp_toolset","mcp_server_name":"docs"}`
		ghLabel, docsLabel = `{"type":"mcp","server_label":"gh"}`, `{"type":"mcp","server_label":"docs"}`
		withdraw           = `{"type":"tool_removal","tool":{"type":"mcp_tool_reference","server_name":"gh","name":"pr"}}`
	)
	runEditCases(t, []editCase{{
		name: "messages", format: wire.Messages, edits: remove("mcp__gh__*"),
		body: `{"mcp_servers":[` + gh + `,` + docs + `],"tools":[` + ghTools + `,` + docsTools + `],
			"messages":[` + hi + `,{"role":"system","content":[` + withdraw + `]}]}`,
		want:    `{"mcp_servers":[` + docs + `],"tools":[` + docsTools + `],"messages":[` + hi + `]}`,
		applied: removed(cut("mcp__gh__*", ghTools+","+withdraw+","+gh)),
	}, {
		name: "responses", format: wire.Responses, edits: remove("mcp__gh__*"),
		body:    `{"tools":[` + ghLabel + `,` + docsLabel + `],"tool_choice":{"type":"mcp","server_label":"gh","name":"pr"}}`,
		want:    `{"tools":[` + docsLabel + `],"tool_choice":"auto"}`,
		applied: relaxed(cut("mcp__gh__*", ghLabel)),
	}, {
		name: "another server stays chosen", format: wire.Responses, edits: remove("mcp__gh__*"),
		body:    `{"tools":[` + ghLabel + `,` + docsLabel + `],"tool_choice":` + docsLabel + `}`,
		want:    `{"tools":[` + docsLabel + `],"tool_choice":` + docsLabel + `}`,
		applied: removed(cut("mcp__gh__*", ghLabel)),
	}, {
		name: "all by their type", format: wire.Responses, edits: remove("mcp"),
		body:    `{"tools":[` + ghLabel + `,` + respA + `,` + docsLabel + `]}`,
		want:    `{"tools":[` + respA + `]}`,
		applied: removed(cut("mcp", ghLabel+","+docsLabel)),
	}})
}

func TestAllowedCallersNameOnlyToolsThatStay(t *testing.T) {
	const (
		code, program = `{"type":"code_execution_20260120","name":"code_execution"}`, `{"type":"programmatic_tool_calling"}`
		either        = `{"name":"a","allowed_callers":["direct","code_execution_20260120"]}`
		codeOnly      = `{"name":"b","allowed_callers":["code_execution_20260120"]}`
		direct        = `{"name":"a","allowed_callers":["direct"]}`
		found         = `{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":[{"type":"tool_reference","tool_name":"b"}]}]}`
		oldSearch     = `{"type":"web_search_20250305","name":"web_search"}`
		directFetch   = `{"type":"web_fetch_20260209","name":"web_fetch","allowed_callers":["direct"]}`
	)
	runEditCases(t, []editCase{{
		name: "messages", format: wire.Messages, edits: remove("code_execution"), applied: removed(cut("code_execution", code)),
		body: `{"messages":[],"tools":[` + code + `,` + either + `,` + codeOnly + `]}`,
		want: `{"messages":[],"tools":[` + direct + `]}`,
	}, {
		name: "responses", format: wire.Responses, edits: remove("programmatic_tool_calling"), applied: removed(cut("programmatic_tool_calling", program)),
		body: `{"tools":[` + program + `,{"name":"a","allowed_callers":["programmatic","direct"]},{"name":"b","allowed_callers":["programmatic"]}]}`,
		want: `{"tools":[` + direct + `]}`,
	}, {
		name: "another tool's removal changes none", format: wire.Messages, edits: remove("a"), applied: removed(cut("a", either)),
		body: `{"messages":[],"tools":[` + code + `,` + either + `,` + codeOnly + `]}`,
		want: `{"messages":[],"tools":[` + code + `,` + codeOnly + `]}`,
	}, {
		name: "a definition that the history needs", format: wire.Messages, edits: remove("code_execution"), applied: removed(cut("code_execution", code)),
		body: `{"messages":[` + msgCall + `,` + found + `],"tools":[` + code + `,` + msgA + `,` + codeOnly + `]}`,
		want: `{"messages":[` + msgCall + `,` + found + `],"tools":[` + msgA + `,{"name":"b","allowed_callers":["direct"]}]}`,
	}, {
		name: "a web tool loses the code that it brings", format: wire.Messages, edits: remove("code_execution"), applied: removed(wire.Removed{Tool: "code_execution"}),
		body: `{"messages":[],"tools":[{"type":"web_search_20260209","name":"web_search"}]}`,
		want: `{"messages":[],"tools":[{"type":"web_search_20260209","name":"web_search","allowed_callers":["direct"]}]}`,
	}, {
		name: "web tools that bring none", format: wire.Messages, edits: remove("code_execution"),
		body: `{"messages":[],"tools":[` + oldSearch + `,` + directFetch + `]}`,
	}})
}
