package proxy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/adapters/copilot"
	"github.com/tmpolicy/tmpolicy/adapters/proxy/proxytest"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
	"github.com/tmpolicy/tmpolicy/engine"
)

const (
	asAnyone   = "read grep edit bash | Be brief. For all."
	asLead     = "read grep bash | Be brief. For all."
	asReviewer = "read edit | Be brief. For all. For reviewers."
	asScout    = "read bash | Be brief. For all."

	claudeLead   = "X-Claude-Code-Session-Id: s"
	copilotChild = "X-Interaction-Type: conversation-subagent"
)

func (s strict) graph(t *testing.T) string {
	sessions, err := s.Engine.Sessions(t.Context())
	require.NoError(t, err)
	var nodes []string
	for _, session := range sessions {
		id, _, _ := strings.Cut(session.ID, "_")
		nodes = append(nodes, strings.Repeat(">", session.Depth)+id+":"+session.Agent)
	}
	return strings.Join(nodes, " ")
}

func TestIdentityComesFromHeaders(t *testing.T) {
	for _, c := range []struct {
		name        string
		headers     []string
		seen, graph string
	}{
		{"nobody", nil, asAnyone, "anonymous:"},
		{"any client", []string{"X-Tmpolicy-Session: c", "X-Tmpolicy-Parent: s", "X-Tmpolicy-Agent: reviewer"}, asReviewer, "s: >c:reviewer"},
		{"an agent alone", []string{"X-Tmpolicy-Agent: scout"}, asScout, "anonymous:scout"},
		{"Claude Code's lead", []string{claudeLead}, asLead, "s:main"},
		{"its built-in child", []string{claudeLead, "X-Claude-Code-Agent-Id: c", "X-Claude-Code-Agent-Type: Scout"}, asScout, "s: >c:Scout"},
		{"its custom child", []string{claudeLead, "X-Claude-Code-Agent-Id: c", "X-Claude-Code-Agent-Type: custom"}, asAnyone, "s: >c:"},
		{"its helper", []string{claudeLead, "X-Claude-Code-Agent-Id: c", "X-Claude-Code-Request-Class: auxiliary"}, "read grep edit bash | Be brief.", "s:"},
		{"Codex's lead", []string{"Session-Id: s", "Thread-Id: s"}, asLead, "s:main"},
		{"its child", []string{"Session-Id: s", "Thread-Id: c", "X-Codex-Parent-Thread-Id: s"}, asAnyone, "s: >c:"},
		{"OpenCode's child", []string{"X-Opencode-Session-Id: c", "X-Opencode-Parent-Session-Id: s", "X-Session-Id: s"}, asAnyone, "s: >c:"},
		{"a host's lead, named", []string{claudeLead, "X-Tmpolicy-Agent: reviewer"}, asReviewer, "s:reviewer"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newStrict(t, config)
			s.Send(talk(wire.Messages, "Hi."), c.headers...)
			assert.Equal(t, c.seen, s.seen(), "the request")
			assert.Equal(t, c.graph, s.graph(t), "the graph")
		})
	}
}

func TestHooksNameTheAgentAndTheWireNamesTheParent(t *testing.T) {
	s := newStrict(t, config)
	s.Decide(engine.Event{Type: engine.SessionCreated, Session: "s", Agent: "team"})
	s.Decide(engine.Event{Type: engine.SessionCreated, Session: "a", Root: "s", Agent: "scout"})
	s.Decide(engine.Event{Type: engine.SessionCreated, Session: "b", Root: "s", Agent: "reviewer"})

	s.Send(talk(wire.Messages, "Hi."), claudeLead)
	s.Send(talk(wire.Messages, "Hi."), claudeLead, "X-Claude-Code-Agent-Id: b", "X-Claude-Code-Parent-Agent-Id: a", "X-Claude-Code-Agent-Type: custom")

	assert.Equal(t, asReviewer, s.seen(), "the request")
	assert.Equal(t, "s:team >a:scout >>b:reviewer", s.graph(t), "the graph")
}

func TestChildInDoubtLosesWhatAllItsCandidatesLose(t *testing.T) {
	s := newStrict(t, config)
	s.spawn(engine.Event{Session: "s", Call: "1"}, "reviewer", "Look.")
	s.spawn(engine.Event{Session: "s", Call: "2"}, "scout", "Look.")

	s.Send(talk(wire.Messages, "Look."), claudeLead, "X-Claude-Code-Agent-Id: c", "X-Claude-Code-Agent-Type: custom")

	assert.Equal(t, []string{"read", "edit", "bash"}, s.last().Tools, "the tools")
	for _, tool := range []string{"edit", "bash"} {
		assert.True(t, s.Decide(engine.Event{Type: engine.ToolCall, Session: "c", Tool: tool}).Gate != nil, tool+" is refused")
	}
}

func TestCopilotChildIsKnownByItsMarkerOrItsBrief(t *testing.T) {
	s := newStrict(t, config)
	for i, child := range []struct{ agent, brief string }{{"reviewer", "Look."}, {"scout", "Look."}, {"scout", "Search."}} {
		id := fmt.Sprint("c", i)
		s.Decide(engine.Event{Type: engine.Prompt, Host: "copilot", Session: id, Parent: "s", Agent: child.agent, Text: child.brief})
	}
	opening := func(text string) proxytest.Talk {
		return talk(wire.Chat, "<current_datetime>now</current_datetime>\n\n"+text)
	}
	marked := opening("Look.\n\n<system_reminder>\n"+copilot.Marker+"c0\n</system_reminder>").Use("read", "ok")
	summarized := talk(wire.Chat, "Summarized.\n<user_message>\nLook.\n</user_message>\n<summary>Looked.</summary>")
	for _, step := range []struct {
		name         string
		talk         proxytest.Talk
		header, want string
	}{
		{"by its brief", opening("Search."), copilotChild, asScout},
		{"twins with no marker", opening("Look."), copilotChild, "read edit bash | Be brief. For all."},
		{"by its marker", marked, copilotChild, asReviewer},
		{"its summarizer", marked.Say("user", "Summarize."), "X-Interaction-Type: conversation-compaction", asReviewer},
		{"as the one that was compacting", summarized, copilotChild, asReviewer},
		{"by its new opening", summarized.Use("read", "ok"), copilotChild, asReviewer},
	} {
		s.Restart()
		s.Send(step.talk, step.header)
		assert.Equal(t, step.want, s.seen(), step.name)
	}
	assert.Equal(t, "s: >c0:reviewer >c1:scout >c2:scout", s.graph(t), "the graph")
}

func TestUnnamedConversationsEachKeepTheirPrefix(t *testing.T) {
	eachFormat(t, func(t *testing.T, format wire.Format) {
		s := newStrict(t, config)
		s.Send(talk(format, "[[first]]"))
		s.Configure(strings.Replace(config, "For all.", "Reworded.", 1))

		s.Send(talk(format, "[[second]]"))
		assert.Equal(t, "read grep edit bash | Be brief. Reworded.", s.seen(), "a new conversation")
		s.Send(talk(format, "[[first]]").Use("read", "ok"))
		assert.Equal(t, asAnyone, s.seen(), "the old one")
		s.server.ResetPrefix("first")
		s.Send(talk(format, "[[first]]"))
		assert.Equal(t, "read grep edit bash | Be brief. Reworded.", s.seen(), "a new one that starts alike")
	})
}

func TestFirstMessageIsThePromptOfAClientWithNoHooks(t *testing.T) {
	s := newStrict(t, "\n  roles: {\"*\": {}}\n  notes: [{id: g, opt_in: +graph, text: Use the graph.}]\n")
	for session, want := range map[string]string{"+graph": " Use the graph.", "plain": ""} {
		s.Send(talk(wire.Messages, "Find it. "+session), "X-Tmpolicy-Session: "+session, "X-Tmpolicy-Parent: lead")
		assert.Equal(t, "read grep edit bash webfetch | Be brief."+want, s.seen(), session)
	}
}
