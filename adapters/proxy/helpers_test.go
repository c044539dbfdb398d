package proxy_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/adapters/proxy/proxytest"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

// config takes one tool from everyone and another from each role, and gives each a note.
const config = `
  roles:
    "*": {permission: {webfetch: deny}}
    main: {permission: {edit: deny}}
    reviewer: {permission: {bash: deny, grep: deny}}
    scout: {permission: {edit: deny, grep: deny}}
  notes:
    - {id: all, text: For all.}
    - {id: reviewer, agents: [reviewer], text: For reviewers.}
  compaction: {keep: [{id: tickets, text: Keep the tickets.}]}
`

const asSession = "X-Tmpolicy-Session: s"

func talk(format wire.Format, prompt string) proxytest.Talk {
	return proxytest.Talk{Format: format, Tools: []string{"read", "grep", "edit", "bash", "webfetch"}}.Say("user", prompt)
}

// strict is a proxy to the strict model server.
type strict struct {
	*proxytest.Rig
	server *model.Server
}

func newStrict(t *testing.T, config string) strict {
	server := model.Start(t)
	return strict{proxytest.Start(t, server.URL, config), server}
}

func (s strict) last() *model.Request {
	requests := s.server.Requests()
	return requests[len(requests)-1]
}

// seen sums up what the model was sent.
func (s strict) seen() string {
	return strings.Join(s.last().Tools, " ") + " | " + strings.Join(strings.Fields(s.last().System), " ")
}

// spawn reports a call that hands a brief to a child, whose id is sub_<session>_<call>.
func (s strict) spawn(event engine.Event, agent, brief string) {
	event.Type, event.Tool = engine.ToolCall, "task"
	event.Args = jsontext.Value(model.Tool("task", map[string]string{"subagent_type": agent, "prompt": brief}).Args)
	s.Decide(event)
}

// before returns a proxy to a handler.
func before(t *testing.T, upstream http.HandlerFunc) *proxytest.Rig {
	server := httptest.NewServer(upstream)
	t.Cleanup(server.Close)
	return proxytest.Start(t, server.URL+"/base?key=1", config)
}

func eachFormat(t *testing.T, test func(*testing.T, wire.Format)) {
	for _, format := range proxytest.Formats {
		t.Run(format.String(), func(t *testing.T) { test(t, format) })
	}
}
