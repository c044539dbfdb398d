package wire_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/adapters/wire"
)

const trigger = `{"type":"compaction_trigger"}`

func block(text string) string { return `{"type":"text","text":"` + text + `"}` }

func item(role, text string) string {
	return `{"type":"message","role":"` + role + `","content":[{"type":"input_text","text":"` + text + `"}]}`
}

func TestNotesEndTheSystemText(t *testing.T) {
	const attribution = `x-anthropic-billing-header: cc_version=2;`
	const marked = `{"type":"text","text":"s","cache_control":{"type":"ephemeral"}}`
	const toolbox = `{"type":"additional_tools","role":"developer","tools":[` + respA + `]}`
	notes := block(`n\n\nm`)
	cases := []editCase{{
		name: "after the last block, with no marker", format: wire.Messages,
		body: `{"messages":[],"system":[` + block(attribution) + `,` + marked + `]}`,
		want: `{"messages":[],"system":[` + block(attribution) + `,` + marked + `,` + notes + `]}`,
	}, {
		name: "apart from an attribution string", format: wire.Messages,
		body: `{"messages":[],"system":"` + attribution + `"}`,
		want: `{"messages":[],"system":[` + block(attribution) + `,` + notes + `]}`,
	}, {
		name: "with no empty block", format: wire.Messages,
		body: `{"messages":[],"system":""}`, want: `{"messages":[],"system":[` + notes + `]}`,
	}, {
		name: "in a new system field", format: wire.Messages,
		body: `{"messages":[]}`, want: `{"messages":[],"system":[` + notes + `]}`,
	}, {
		name: "in the instructions", format: wire.Responses,
		body: `{"instructions":"s","input":[` + item("developer", "d") + `]}`,
		want: `{"instructions":"s\n\nn\n\nm","input":[` + item("developer", "d") + `]}`,
	}, {
		name: "in new instructions", format: wire.Responses,
		body: `{"input":"hi"}`, want: `{"input":"hi","instructions":"n\n\nm"}`,
	}, {
		name: "after the leading developer messages", format: wire.Responses,
		body: `{"input":[` + toolbox + `,` + item("developer", "d") + `,` + hi + `,` + item("developer", "e") + `]}`,
		want: `{"input":[` + toolbox + `,` + item("developer", "d") + `,` + item("developer", `n\n\nm`) + `,` + hi + `,` + item("developer", "e") + `]}`,
	}, {
		name: "not in a history that the server keeps", format: wire.Responses,
		body: `{"conversation":"c","input":[` + item("developer", "d") + `]}`,
		want: `{"conversation":"c","input":[` + item("developer", "d") + `],"instructions":"n\n\nm"}`,
	}}
	runEditCases(t, withNotes(cases))
}

func TestChatKeepsOneSystemMessage(t *testing.T) {
	runEditCases(t, withNotes([]editCase{{
		name: "string", format: wire.Chat,
		body: `{"messages":[{"role":"system","content":"s"},` + hi + `]}`,
		want: `{"messages":[{"role":"system","content":"s\n\nn\n\nm"},` + hi + `]}`,
	}, {
		name: "parts", format: wire.Chat,
		body: `{"messages":[{"role":"developer","content":[` + block("s") + `]},` + hi + `]}`,
		want: `{"messages":[{"role":"developer","content":[` + block(`s\n\nn\n\nm`) + `]},` + hi + `]}`,
	}, {
		name: "no parts", format: wire.Chat,
		body: `{"messages":[{"role":"system","content":[]}]}`,
		want: `{"messages":[{"role":"system","content":[` + block(`n\n\nm`) + `]}]}`,
	}, {
		name: "none yet", format: wire.Chat,
		body: `{"messages":[` + hi + `]}`,
		want: `{"messages":[{"role":"system","content":"n\n\nm"},` + hi + `]}`,
	}}))
}

func withNotes(cases []editCase) []editCase {
	for i := range cases {
		cases[i].edits.Notes, cases[i].applied.Notes = []string{"n", "", "m"}, 2
	}
	return cases
}

func TestAdviceFollowsItsMessage(t *testing.T) {
	const reminder = `{"role":"system","content":"reminder"}`
	runEditCases(t, []editCase{{
		name: "after results, before trailing system entries", format: wire.Messages, advice: []string{"x", "y"},
		body: `{"messages":[` + msgCall + `,` + msgReply + `,` + reminder + `]}`,
		want: `{"messages":[` + msgCall + `,{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"ok"},
			` + block("x") + `,` + block("y") + `]},` + reminder + `]}`,
	}, {
		name: "string content, and text that stays text", format: wire.Messages, advice: []string{"\"}],\\\x00\xff"},
		body: `{"messages":[` + hi + `]}`,
		want: `{"messages":[{"role":"user","content":[` + block("hi") + `,` + block(`\"}],\\\u0000`+"\ufffd") + `]}]}`,
	}, {
		name: "chat", format: wire.Chat, advice: []string{"x"},
		body: `{"messages":[` + chatCall + `,` + chatReply + `]}`,
		want: `{"messages":[` + chatCall + `,` + chatReply + `,{"role":"user","content":"x"}]}`,
	}, {
		name: "string input", format: wire.Responses, advice: []string{"x"},
		body: `{"input":"hi"}`, want: `{"input":[` + item("user", "hi") + `,` + item("user", "x") + `]}`,
	}, {
		name: "before a compaction trigger", format: wire.Responses, advice: []string{"x"},
		body: `{"input":[` + hi + `,` + trigger + `]}`, want: `{"input":[` + hi + `,` + item("user", "x") + `,` + trigger + `]}`,
	}})
}

func TestAdviceWithNoPlaceIsSkipped(t *testing.T) {
	body := `{"messages":[` + hi + `,` + chatCall + `,` + chatReply + `]}`
	r := parse(t, wire.Chat, body)
	got, applied := apply(t, r, wire.Edits{Advice: []wire.Advice{
		{Anchor: "absent", Text: "x"},
		{Anchor: "", Text: "x"},
		{Anchor: r.Anchors()[1], Text: "between a call and its result"},
		{Anchor: r.Tail(), Text: " "},
	}})
	require.Equal(t, body, got, "body")
	require.Equal(t, wire.Applied{}, applied, "applied")
}

func TestKeepLinesGoWithTheSummarizersInstruction(t *testing.T) {
	const server = `"context_management":{"edits":[{"type":"compact_20260112"`
	lines, kept := item("user", `k\nl`), wire.Applied{Keep: 2}
	hiAndLines := `{"role":"user","content":[` + block("hi") + `,` + block(`k\nl`) + `]}`
	cases := []editCase{{
		name: "before a prefill", format: wire.Messages, applied: kept,
		body: `{"messages":[` + hi + `,` + hello + `]}`, want: `{"messages":[` + hiAndLines + `,` + hello + `]}`,
	}, {
		name: "in the server's instructions", format: wire.Messages, applied: kept,
		body: `{"messages":[` + hi + `],` + server + `,"instructions":"i"}]}}`,
		want: `{"messages":[` + hi + `],` + server + `,"instructions":"i\n\nk\nl"}]}}`,
	}, {
		name: "in the instructions of a compaction parameter", format: wire.Messages, applied: kept,
		body: `{"messages":[` + hi + `],"compaction":{"instructions":"i"}}`,
		want: `{"messages":[` + hi + `],"compaction":{"instructions":"i\n\nk\nl"}}`,
	}, {
		name: "not in blank instructions, which count as none", format: wire.Messages, applied: kept,
		body: `{"messages":[` + hi + `],"compaction":{"instructions":" "}}`,
		want: `{"messages":[` + hiAndLines + `],"compaction":{"instructions":" "}}`,
	}, {
		name: "never in place of the server's default prompt", format: wire.Messages, applied: kept,
		body: `{"messages":[` + hi + `],` + server + `}]}}`, want: `{"messages":[` + hiAndLines + `],` + server + `}]}}`,
	}, {
		name: "after advice", format: wire.Chat, advice: []string{"x"}, applied: kept,
		body: `{"messages":[` + hi + `]}`,
		want: `{"messages":[` + hi + `,{"role":"user","content":"x"},{"role":"user","content":"k\nl"}]}`,
	}, {
		name: "between the model's turn and a trigger", format: wire.Responses, applied: kept,
		body: `{"input":[` + hello + `,` + trigger + `]}`, want: `{"input":[` + hello + `,` + lines + `,` + trigger + `]}`,
	}, {
		name: "before a lone trigger", format: wire.Responses, applied: kept,
		body: `{"input":[` + trigger + `]}`, want: `{"input":[` + lines + `,` + trigger + `]}`,
	}, {
		name: "as the only input", format: wire.Responses, applied: kept,
		body: `{"previous_response_id":"r"}`, want: `{"previous_response_id":"r","input":[` + lines + `]}`,
	}, {
		name: "not after an unanswered call", format: wire.Responses, body: `{"input":[` + hi + `,` + respCall + `]}`,
	}, {
		name: "not before one either", format: wire.Messages, body: `{"messages":[` + hi + `,` + msgCall + `]}`,
	}}
	for i := range cases {
		cases[i].edits.Keep = []string{"k", "l"}
	}
	runEditCases(t, cases)
}
