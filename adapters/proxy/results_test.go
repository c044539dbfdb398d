package proxy_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/adapters/proxy/proxytest"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

const (
	keyRule     = "package tmpolicy.rules.keys\n\n" + `redact contains {"pattern": "key-[0-9]+", "label": "key"} if input.type == "tool.result"`
	placeholder = "[redacted by tmpolicy: key]"
)

func TestRuleAboutResultsRedactsAllThatTheModelDidNotWrite(t *testing.T) {
	eachFormat(t, func(t *testing.T, format wire.Format) {
		s := newStrict(t, config)
		s.WritePolicy("keys.rego", keyRule)
		s.WritePolicy("echo.rego", adviceRule)
		s.advise("Mind the gap.")
		client := talk(format, "[[talk]] Attached: key-1")
		s.Send(client, asSession)
		s.Send(client.Say("assistant", "Mine is key-2.").Say("user", "Go on.").Use("read", "a \"key-3\"\nb"), asSession)

		for _, want := range []string{"Attached: " + placeholder, "Mind the gap.", "Mine is key-2.", "a \"" + placeholder + "\"\nb"} {
			assert.Contains(t, s.last().Text(), want)
		}
		assert.Equal(t, 2, s.Engine.Report().Total("secrets_found"))
	})
}

func TestTextInEveryKindOfResultIsRedactedAndNoImage(t *testing.T) {
	for path, layout := range map[string]string{
		"/v1/messages": `{"messages":[{"role":"user","content":[{"type":"document","source":{"type":"text","data":"%[1]s"}},` +
			`{"type":"tool_result","tool_use_id":"key-1","content":[{"type":"text","text":"%[1]s"},{"type":"image","source":{"type":"base64","data":"key-1"}}]}]}]}`,
		"/v1/responses": `{"input":[{"type":"custom_tool_call_output","call_id":"key-1","output":[{"type":"input_text","text":"%[1]s"}]},` +
			`{"type":"shell_call_output","call_id":"b","output":[{"stdout":"%[1]s","stderr":"%[1]s"}]}]}`,
		"/v1/chat/completions": `{"messages":[{"role":"tool","tool_call_id":"key-1","content":[{"type":"text","text":"%[1]s"}]}]}`,
	} {
		rig := before(t, func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			assert.Equal(t, fmt.Sprintf(layout, placeholder), string(body))
		})
		rig.Configure("{}")
		rig.WritePolicy("keys.rego", keyRule)
		rig.Post(path, fmt.Sprintf(layout, `\u006bey-1`), asSession)
	}
}

func TestRequestIsNotSentWhileARuleThatRedactsFails(t *testing.T) {
	s := newStrict(t, "{}")
	s.Hook("s")
	s.WritePolicy("keys.rego", "package tmpolicy.rules.keys\n\n"+`redact contains {"pattern": concat("", ["(", input.session]), "label": "key"}`)
	client := talk(wire.Chat, "Hi.")
	answer := s.Do(http.MethodPost, client.Path(), strings.NewReader(client.Body()), asSession)
	assert.Contains(t, answer.Body, "a rule that redacts has failed (rule keys)")
	assert.Empty(t, s.server.Requests())
}

func tokensOf(t *testing.T, rig *proxytest.Rig) map[string]engine.Tokens {
	session, err := rig.Engine.Session(t.Context(), "s")
	require.NoError(t, err)
	return session.Tokens
}

func TestUsageIsCountedOnceWhetherStreamedOrNot(t *testing.T) {
	eachFormat(t, func(t *testing.T, format wire.Format) {
		s := newStrict(t, "{}")
		s.server.Handle(func(*model.Request) model.Reply {
			return model.Reply{Text: `"usage"`, InputTokens: 7, CachedTokens: 500}
		})
		client := talk(format, "Hi.")
		s.Post(client.Path(), client.Body(), asSession)
		s.Post(client.Path(), client.Body(`"stream":true`), asSession)
		assert.EventuallyWithT(t, func(c *assert.CollectT) {
			assert.Equal(c, map[string]engine.Tokens{"m": {Input: 14, Output: 20, CacheRead: 1000}}, tokensOf(t, s.Rig))
		}, time.Minute, time.Millisecond)
	})
}

func TestUsageOfACompressedReply(t *testing.T) {
	for _, encoding := range []string{"gzip", "zstd"} {
		packed := proxytest.Compress(encoding, `{"model":"m","usage":{"input_tokens":3,"cache_creation_input_tokens":4}}`)
		rig := before(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Encoding", encoding)
			_, _ = io.WriteString(w, packed)
		})
		answer := rig.Do(http.MethodPost, "/v1/messages", strings.NewReader(`{"messages":[]}`), asSession, "Accept-Encoding: "+encoding)
		assert.Equal(t, packed, answer.Body)
		assert.Eventually(t, func() bool { return tokensOf(t, rig)["m"] == engine.Tokens{Input: 3, CacheWrite: 4} }, time.Minute, time.Millisecond)
	}
}
