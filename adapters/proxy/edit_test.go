package proxy_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tmpolicy/tmpolicy/adapters/proxy/proxytest"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/counters"
)

var seeds = flag.Uint64("seeds", 2, "how many conversations of each format the prefix property runs")

// adviceRule repeats each prompt as advice.
const adviceRule = "package tmpolicy.rules.echo\n\nadvice contains {\"id\": \"echo\", \"text\": input.text} if input.type == \"prompt\"\n"

func (s strict) advise(text string) {
	s.Decide(engine.Event{Type: engine.Prompt, Session: "s", Text: text})
}

// The strict server refuses any request that does not extend the one before, until a summary replaces the history.
func TestWhenAClientExtendsItsRequestSoDoWe(t *testing.T) {
	eachFormat(t, func(t *testing.T, format wire.Format) {
		for seed := range *seeds {
			t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { converse(t, format, rand.New(rand.NewPCG(seed, uint64(format)))) })
		}
	})
}

func converse(t *testing.T, format wire.Format, random *rand.Rand) {
	client := talk(format, "[[talk]] Start.")
	var denied []string
	secret := 0
	policy := func() string {
		denied = slices.DeleteFunc(slices.Clone(client.Tools), func(string) bool { return random.IntN(3) > 0 })
		matrix := strings.Join(append(slices.Clone(denied), "unused"), ": deny, ") + ": deny"
		secret = random.IntN(3)
		const config = `{roles: {"*": {permission: {%s}}}, notes: [{id: n%d, text: Note %d.}],
  rules: {secrets: {enabled: %t}}, secrets: {patterns: [{label: key, pattern: key-%d}]}}`
		return fmt.Sprintf(config, matrix, random.IntN(2), random.IntN(3), secret > 0, secret)
	}
	s := newStrict(t, policy())
	s.WritePolicy("echo.rego", adviceRule)
	s.Hook("s")
	var advised []string
	opens := true

	for step := range 40 {
		switch random.IntN(9) {
		case 0:
			s.Configure(policy())
		case 1:
			if s.Restart(); !opens {
				s.Send(client, asSession) // a retry
			}
		case 2, 3:
			advised = append(advised, fmt.Sprintf("Advice %d.", step))
			s.advise(advised[len(advised)-1])
		case 4:
			s.Send(talk(format, "Name this."), asSession, "X-Tmpolicy-Kind: side")
		case 5:
			if !opens && random.IntN(2) == 0 {
				s.Send(client.Say("assistant", "Full.").Say("user", "You MUST summarize."), asSession, "X-Tmpolicy-Kind: compaction")
				client, advised, opens = talk(format, fmt.Sprintf("[[talk]] Summary %d.", step)), nil, true
			}
		}
		if random.IntN(3) == 0 {
			client = client.Say("assistant", "Done.").Say("user", "Go on.")
		} else {
			client = client.Use("read", "key-0 key-1 key-2")
		}
		s.Send(client, asSession)
		if last := s.last().Messages[len(s.last().Messages)-1]; last.Results != nil {
			assert.Equal(t, secret == 0, strings.Contains(last.Results[0].Text, fmt.Sprint("key-", secret)), last.Results[0].Text)
			assert.Contains(t, last.Results[0].Text, fmt.Sprint("key-", (secret+1)%3))
		}

		if opens && len(denied) < len(client.Tools) {
			assert.Equal(t, slices.DeleteFunc(slices.Clone(client.Tools), func(tool string) bool { return slices.Contains(denied, tool) }), s.last().Tools, "the first tools")
		}
		opens = false
		for _, advice := range advised {
			assert.Equal(t, 1, strings.Count(s.last().Text(), advice), advice)
		}
	}
}

func TestToolDeniedLaterGoesAtOnceWhenNoHookCanRefuseIt(t *testing.T) {
	s := newStrict(t, "{}")
	hello := talk(wire.Chat, "Hi.")
	s.Send(hello, asSession)
	s.Configure(config)
	s.Send(hello.Use("read", "ok"), asSession)
	assert.Equal(t, []string{"read", "grep", "edit", "bash"}, s.last().Tools, "the tools")
}

func TestSideRequestsAndCountsUseNothingUp(t *testing.T) {
	s := newStrict(t, config)
	s.WritePolicy("echo.rego", adviceRule)
	hello := talk(wire.Messages, "[[talk]] Hi.")
	s.advise("Mind the gap.")

	s.Send(proxytest.Talk{Format: wire.Messages}.Say("user", "Name this."), claudeLead)
	assert.Equal(t, "Be brief.\nName this.", s.last().Text(), "a title")
	s.Post("/v1/messages/count_tokens", hello.Body(), claudeLead)
	assert.Equal(t, asLead, s.seen(), "a count")
	assert.Equal(t, 0, s.Engine.Report().Total(counters.ToolsRemoved), "tools counted")

	s.Send(hello, claudeLead)
	assert.Equal(t, 1, strings.Count(s.last().Text(), "Mind the gap."), "advice in the turn")
	turn := s.last()
	s.Send(hello.Say("assistant", "Hello.").Say("user", "Suggest a prompt."), claudeLead, "X-Claude-Code-Request-Class: auxiliary")
	assert.True(t, strings.HasPrefix(s.last().Text(), turn.Text()), "a branch keeps the prefix")
}

func TestEachKindOfSummarizerGetsTheLines(t *testing.T) {
	messages, responses := talk(wire.Messages, "Hi.").Use("read", "ok"), talk(wire.Responses, "Hi.").Use("read", "ok")
	const onServer = `"context_management":{"edits":[{"type":"compact_20260112","instructions":"Summarize."}]}`
	for _, c := range []struct{ name, path, body, header, where string }{
		{"Claude Code without hints", "/v1/messages", messages.Say("user", "CRITICAL: Respond with TEXT ONLY.").Body(), claudeLead, "messages.3.content.1.text"},
		{"Anthropic's own", "/v1/messages", messages.Body(onServer), asSession, "context_management.edits.0.instructions"},
		{"OpenAI's endpoint", "/v1/responses/compact", responses.Body(), asSession, "input.3.content.0.text"},
		{"a trigger", "/v1/responses", strings.TrimSuffix(responses.Body(), "]}") + `,{"type":"compaction_trigger"}]}`, asSession, "input.3.content.0.text"},
		{"an instruction on Responses", "/v1/responses", responses.Say("user", "Sum up.").Body(), "X-Tmpolicy-Kind: compaction", "input.3.content.1.text"},
		{"an instruction on Chat", "/v1/chat/completions", talk(wire.Chat, "Sum up.").Body(), "X-Tmpolicy-Kind: compaction", "messages.1.content"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newStrict(t, config)
			s.Post(c.path, c.body, c.header)
			assert.True(t, strings.HasSuffix(s.last().Get(c.where).Str, "\n- Keep the tickets."), "the lines end "+c.where)
			assert.Equal(t, strings.Count(s.last().Get(c.where).Str, "\n- "), s.Engine.Report().Total(counters.CompactionLines), "lines counted")
		})
	}
}

func TestChainedRequestsGetNotesEachTimeAndAdviceOnce(t *testing.T) {
	s := newStrict(t, config)
	s.WritePolicy("echo.rego", adviceRule)
	s.advise("Mind the gap.")
	for i, want := range []int{1, 0} {
		s.Post("/v1/responses", talk(wire.Responses, "Go on.").Body(fmt.Sprintf(`"previous_response_id":"r%d"`, i)), asSession)
		assert.Equal(t, asAnyone, s.seen(), "the request")
		assert.Equal(t, want, strings.Count(s.last().Text(), "Mind the gap."), "the advice")
		s.Post("/v1/responses", talk(wire.Responses, "Go on.").Body(fmt.Sprintf(`"previous_response_id":"r%d"`, i)))
	}
	assert.Equal(t, "s: anonymous:", s.graph(t), "the graph")
}
