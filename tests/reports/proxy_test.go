package reports_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/adapters/proxy/proxytest"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

// proxied is the session "root", whose requests go through the proxy to the strict model server.
type proxied struct {
	*proxytest.Rig
	t      *testing.T
	server *model.Server
}

func newProxied(t *testing.T, config string) proxied {
	server := model.Start(t)
	return proxied{proxytest.Start(t, server.URL, config), t, server}
}

func denying(matrix string) string {
	return `{roles: {"*": {permission: {` + matrix + `}}}, notes: [{id: z, text: Zebra.}, {id: a, text: Ant.}], split: {brief_tokens: 200}}`
}

func opening(format wire.Format, tools ...string) proxytest.Talk {
	return proxytest.Talk{Format: format, Tools: tools}.Say("user", "[[root]] Start.")
}

// post returns what the model server received.
func (p proxied) post(path, body string, headers ...string) *model.Request {
	p.t.Helper()
	p.Post(path, body, append(headers, "X-Tmpolicy-Session: root", "X-Tmpolicy-Agent: lead")...)
	requests := p.server.Requests()
	return requests[len(requests)-1]
}

func (p proxied) send(talk proxytest.Talk, fields ...string) *model.Request {
	p.t.Helper()
	return p.post(talk.Path(), talk.Body(fields...))
}

func (p proxied) spawn(call, brief string) {
	args := model.Tool("Agent", map[string]string{"subagent_type": "worker", "prompt": brief}).Args
	p.Decide(engine.Event{Type: engine.ToolCall, Session: "root", Call: call, Tool: "Agent", Args: jsontext.Value(args)})
}

func (p proxied) want(what string, got, want any) {
	p.t.Helper()
	if !reflect.DeepEqual(got, want) {
		p.t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func onEachFormat(t *testing.T, config string, test func(proxied, wire.Format)) {
	for _, format := range proxytest.Formats {
		t.Run(format.String(), func(t *testing.T) { test(newProxied(t, config), format) })
	}
}

// https://github.com/anthropics/claude-code/issues/90059
func TestDeniedSchemaLeavesTheBodyAndItsBytesAreCounted(t *testing.T) {
	onEachFormat(t, `{roles: {lead: {permission: {Workflow: deny, Absent: deny}}}}`, func(p proxied, format wire.Format) {
		talk := opening(format, "Read", "Workflow")
		received := p.send(talk)

		p.want("the tools", received.Tools, []string{"Read"})
		counted := slices.DeleteFunc(p.Engine.Report().Counters, func(c counters.Counter) bool { return !strings.HasSuffix(c.Name, "_removed") })
		p.want("the counters", counted, []counters.Counter{
			{Label: counters.Label{Name: counters.BytesRemoved, Rule: "tool_removal", Role: "lead"}, Value: len(talk.Body()) - len(received.Body)},
			{Label: counters.Label{Name: counters.ToolsRemoved, Rule: "tool_removal", Role: "lead"}, Value: 1},
		})
	})
}

// https://github.com/anthropics/claude-code/issues/92554
func TestAllowListDropsAToolThatItNeverHeardOf(t *testing.T) {
	onEachFormat(t, denying(`"*": deny, Read: allow`), func(p proxied, format wire.Format) {
		p.want("the tools", p.send(opening(format, "Read", "NewTool")).Tools, []string{"Read"})
	})
	onEachFormat(t, denying(`"*": deny`), func(p proxied, format wire.Format) {
		p.want("the tools of an empty list", len(p.send(opening(format, "Read", "NewTool")).Tools), 0)
	})
}

// https://github.com/rohitg00/agentmemory/issues/720
func TestSystemAndToolsStayTheSameAsChildrenComeAndGo(t *testing.T) {
	const census = "package tmpolicy.rules.census\n\nimport data.tmpolicy.lib.session\n\n" +
		`notes contains {"id": "census", "text": sprintf("%d children.", [count(session.children)])} if input.type == "request"`
	p := newProxied(t, denying("Edit: deny"))
	p.WritePolicy("census.rego", census)
	talk := opening(wire.Messages, "Read", "Edit")
	first := p.send(talk)

	for children := 1; children <= 2; children++ {
		p.spawn(fmt.Sprint(children), "Look.")
		talk = talk.Use("Read", "ok")
		received := p.send(talk)
		p.want("the system text", received.Get("system").Raw, first.Get("system").Raw)
		p.want("the tools", received.Get("tools").Raw, first.Get("tools").Raw)
		p.want("the news", received.Messages[len(received.Messages)-1].Text, fmt.Sprint(children, " children."))
	}
	p.want("the notes", first.Get("system.1.text").Str, "0 children.\n\nAnt.\n\nZebra.")
}

// https://github.com/anomalyco/opencode/issues/48637
func TestAdviceStaysInPlaceThroughAReloadAndARestart(t *testing.T) {
	onEachFormat(t, denying("Edit: deny"), func(p proxied, format wire.Format) {
		p.Hook("root")
		talk := opening(format, "Read", "Edit", "Agent")
		p.send(talk)
		p.spawn("1", strings.Repeat("Check one more item. ", 100))
		talk = talk.Use("Agent", "ok")
		second := p.send(talk)

		p.Configure(`{roles: {"*": {permission: {Read: deny}}}}`)
		p.Restart()
		third := p.send(talk.Use("Read", "ok"))

		p.want("the advice", strings.HasPrefix(second.Messages[len(second.Messages)-1].Text, "## Team Split"), true)
		p.want("the history", third.Messages[:len(second.Messages)], second.Messages)
		p.want("the advice's count", strings.Count(third.Text(), "## Team Split"), 1)
	})
}

// https://github.com/anomalyco/opencode/issues/47003
func TestNotesExtendTheOneSystemMessageOnChat(t *testing.T) {
	p := newProxied(t, denying(""))
	p.want("the messages", p.send(opening(wire.Chat)).Get("messages").Raw,
		`[{"role":"system","content":"Be brief.\n\nAnt.\n\nZebra."},{"role":"user","content":"[[root]] Start."}]`)
}

// https://github.com/router-for-me/CLIProxyAPI/issues/339
func TestCacheMarkerMovesOffARemovedToolAndNoneIsAdded(t *testing.T) {
	const marker = `"cache_control":{"type":"ephemeral"}`
	const block = `{"type":"text","text":"x",` + marker + `}`
	p := newProxied(t, denying("Edit: deny"))

	received := p.post("/v1/messages", `{"tools":[{"name":"Read"},{"name":"Edit",`+marker+`}],"system":[`+block+`,`+block+`],"messages":[{"role":"user","content":[`+block+`]}]}`)

	p.want("the tools", received.Get("tools").Raw, `[{"name":"Read",`+marker+`}]`)
	p.want("the markers", bytes.Count(received.Body, []byte(marker)), 4)
}

// https://github.com/BerriAI/litellm/pull/34198
func TestChoiceOfARemovedToolIsRelaxedAndLogged(t *testing.T) {
	choices := map[wire.Format]string{
		wire.Messages:  `{"type":"tool","name":"bash"}`,
		wire.Chat:      `{"type":"function","function":{"name":"bash"}}`,
		wire.Responses: `{"type":"function","name":"bash"}`,
	}
	onEachFormat(t, denying("bash: deny"), func(p proxied, format wire.Format) {
		choice := p.send(opening(format, "read", "bash"), `"tool_choice":`+choices[format]).Get("tool_choice")
		p.want("the choice", choice.Str+choice.Get("type").Str, "auto")
		p.want("the log's mentions", strings.Count(p.Log(), "relaxed a tool_choice"), 1)
	})
}

// https://github.com/MiniMax-AI/minimax-code/issues/194
func TestEmptiedToolListGoesWithItsCompanions(t *testing.T) {
	onEachFormat(t, denying(`"*": deny`), func(p proxied, format wire.Format) {
		companions := `"tool_choice":"auto","parallel_tool_calls":true`
		if format == wire.Messages {
			companions = `"tool_choice":{"type":"auto"}`
		}
		received := p.send(opening(format, "read", "bash"), companions)
		p.want("the fields left", received.Get("[tools,tool_choice,parallel_tool_calls]").Raw, "[]")
	})
}

// https://github.com/anomalyco/opencode/issues/34089
func TestToolHistoryKeepsOneDefinitionThatCannotBeCalled(t *testing.T) {
	onEachFormat(t, denying(`"*": deny`), func(p proxied, format wire.Format) {
		received := p.send(opening(format, "read", "bash").Use("read", "ok"))
		choice := received.Get("tool_choice")
		p.want("the tools left", len(received.Tools), 1)
		p.want("the choice", choice.Str+choice.Get("type").Str, "none")
	})
}

// https://github.com/anthropics/claude-code/issues/79970
func TestToolThatHistoryRefersToStaysDefinedAndIsRefused(t *testing.T) {
	p := newProxied(t, denying("X: deny, Y: deny"))

	received := p.post("/v1/messages", `{"tools":[{"name":"ToolSearch"},{"name":"X","defer_loading":true},{"name":"Y","defer_loading":true}],"messages":[
		{"role":"user","content":"Find X."},
		{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"ToolSearch","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":[{"type":"tool_reference","tool_name":"X"}]}]}]}`)

	p.want("the tools", received.Tools, []string{"ToolSearch", "X"})
	p.want("the tools counted as removed", p.Engine.Report().Total(counters.ToolsRemoved), 1)
	p.want("the call", p.Decide(engine.Event{Type: engine.ToolCall, Session: "root", Tool: "X"}).Gate.Effect, "deny")
}

// https://github.com/sozercan/vekil/pull/6
func TestCompressedBodyGetsTheSameEdits(t *testing.T) {
	onEachFormat(t, denying("bash: deny"), func(p proxied, format wire.Format) {
		talk := opening(format, "read", "bash")
		plain := p.send(talk)
		p.want("the tools", plain.Tools, []string{"read"})
		for _, encoding := range []string{"gzip", "zstd"} {
			received := p.post(talk.Path(), proxytest.Compress(encoding, talk.Body()), "Content-Encoding: "+encoding)
			p.want("the body from "+encoding, string(received.Body), string(plain.Body))
		}
	})
}
