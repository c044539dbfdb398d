package wire_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tmpolicy/tmpolicy/adapters/wire"
)

// A prompt is a body as a provider's prefix check sees it: without cache
// markers, and with no difference between a string and one text block.
type prompt struct {
	System, Instructions, Tools any
	Messages, Input             []any
}

func promptOf(t fataler, body string) prompt {
	t.Helper()
	var p prompt
	if err := json.Unmarshal([]byte(body), &p); err != nil {
		t.Fatalf("%v\n%s", err, body)
	}
	for _, part := range []any{p.System, p.Tools, p.Messages, p.Input} {
		normalize(part)
	}
	return p
}

func normalize(v any) {
	switch v := v.(type) {
	case []any:
		for _, element := range v {
			normalize(element)
		}
	case map[string]any:
		delete(v, "cache_control")
		if text, ok := v["content"].(string); ok {
			v["content"] = []any{map[string]any{"type": "text", "text": text}}
		}
		normalize(v["content"])
	}
}

// upTo cuts the history to the length of an earlier prompt's.
func (p prompt) upTo(earlier prompt) prompt {
	p.Messages = p.Messages[:min(len(p.Messages), len(earlier.Messages))]
	p.Input = p.Input[:min(len(p.Input), len(earlier.Input))]
	return p
}

// A client grows a conversation, and writes it out differently each time.
type client struct {
	format  wire.Format
	entries []string // with TEXT(…) for content that may be a string or a block
}

func (c *client) step(t *rapid.T, n int) {
	say := func(role string) string { return fmt.Sprintf(`{"role":%q,"content":TEXT(%s %d)}`, role, role, n) }
	call := map[wire.Format][]string{
		wire.Messages: {msgCall, msgReply}, wire.Chat: {chatCall, chatReply}, wire.Responses: {respCall, respReply},
	}
	switch {
	case n == 0 && c.format != wire.Messages && rapid.Bool().Draw(t, "preamble"):
		c.entries = append(c.entries, say("system"), say("user"))
	case n == 0:
		c.entries = append(c.entries, say("user"))
	case rapid.Bool().Draw(t, "call"):
		c.entries = append(c.entries, call[c.format]...)
	default:
		c.entries = append(c.entries, say("assistant"), say("user"))
	}
	if rapid.Bool().Draw(t, "reminder") {
		c.entries = append(c.entries, say("system"))
	}
}

func (c *client) body(t *rapid.T) string {
	spellings := rapid.SampledFrom([][2]string{
		{`"`, `"`},
		{`[{"type":"text","text":"`, `"}]`},
		{`[ {"text":"`, `", "type":"text", "cache_control":{"type":"ephemeral"}} ]`},
	})
	var entries []string
	for _, entry := range c.entries {
		s := spellings.Draw(t, "spelling")
		entries = append(entries, strings.NewReplacer("TEXT(", s[0], ")", s[1]).Replace(entry))
	}
	tools := map[wire.Format]string{
		wire.Messages:  msgA + `,{"name":"b","cache_control":{"type":"ephemeral"}},{"name":"c"}`,
		wire.Chat:      chatA + `,` + chatB + `,{"function":{"name":"c"}}`,
		wire.Responses: `{"type":"namespace","name":"n","tools":[` + respA + `,` + respB + `]},{"type":"c"}`,
	}
	return `{"tools":[` + tools[c.format] + `],` + conversation(c.format, entries...)[1:]
}

func TestEditedRequestsExtendEachOther(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.Nil(t, seed.Value.Set("1"), "setting the seed")
	}
	rapid.Check(t, func(t *rapid.T) {
		c := client{format: rapid.SampledFrom(formats).Draw(t, "format")}
		edits := wire.Edits{
			Remove: rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 0, 2).Draw(t, "remove"),
			Notes:  rapid.SliceOfN(rapid.String(), 0, 2).Draw(t, "notes"),
		}
		var earlier prompt
		for n := range rapid.IntRange(2, 8).Draw(t, "requests") {
			c.step(t, n)
			r := parse(t, c.format, c.body(t))
			for range rapid.IntRange(0, 2).Draw(t, "advice") {
				edits.Advice = append(edits.Advice, wire.Advice{Anchor: r.Tail(), Text: fmt.Sprint("advice ", len(edits.Advice))})
			}
			body, applied := apply(t, r, edits)
			require.Equal(t, edits.Advice, applied.Advice, "advice")

			now := promptOf(t, body)
			if n > 0 {
				require.Equal(t, earlier, now.upTo(earlier), "prefix")
			}
			earlier = now
		}
	})
}

func captures(t fataler, host string) []string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + host + ".jsonl")
	if err != nil {
		t.Fatalf("%v", err)
	}
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

var hosts = []struct {
	name   string
	format wire.Format
	denied string
}{
	{"claude-code", wire.Messages, "Workflow"},
	{"copilot", wire.Messages, "task"},
	{"codex", wire.Responses, "sleep"},
	{"opencode", wire.Chat, "shell"},
}

func TestRealConversationsKeepTheirAdviceUntilCompaction(t *testing.T) {
	for _, host := range hosts {
		t.Run(host.name, func(t *testing.T) {
			bodies := captures(t, host.name)
			edits := wire.Edits{Remove: []string{host.denied}, Notes: []string{"NOTE"}}
			var earlier prompt
			for n, body := range bodies[:len(bodies)-1] {
				r := parse(t, host.format, body)
				edits.Advice = append(edits.Advice, wire.Advice{Anchor: r.Tail(), Text: fmt.Sprint("advice ", n)})
				body, applied := apply(t, r, edits)

				edited := parse(t, host.format, body)
				require.Equal(t, edits.Advice, applied.Advice, "advice")
				require.Equal(t, slices.DeleteFunc(r.Tools(), func(s string) bool { return s == host.denied }), edited.Tools(), "tools")
				require.Equal(t, 1, len(applied.Removed), "removed")
				_, noted := edited.SystemAfter("NOTE", 0)
				require.True(t, noted, "note")

				now := promptOf(t, body)
				now.Tools = nil // hosts load more as they go
				if n > 0 {
					require.Equal(t, earlier, now.upTo(earlier), "prefix")
				}
				earlier = now
			}
			_, applied := apply(t, parse(t, host.format, bodies[len(bodies)-1]), edits)
			require.Nil(t, applied.Advice, "advice after compaction")
		})
	}
}
