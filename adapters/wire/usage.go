package wire

import (
	"bytes"
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/state"
)

// A line of a stream, or a whole reply, that is longer than this is not read for its usage.
const maxReplyBytes = 16 << 20

// Meter reads a reply's usage as it passes, in any format. It is an io.Writer, and the zero value is for a reply that is not streamed.
type Meter struct {
	// Streamed says that the reply is server-sent events.
	Streamed bool

	Model string
	state.Tokens

	// pending is the line so far, or all of a reply that is not streamed.
	pending []byte
	isLong  bool
}

func (m *Meter) Write(chunk []byte) (int, error) {
	for rest := chunk; len(rest) > 0; {
		line, after, isWhole := rest, []byte(nil), false
		if m.Streamed {
			line, after, isWhole = bytes.Cut(rest, []byte("\n"))
		}
		if m.isLong = m.isLong || len(m.pending)+len(line) > maxReplyBytes; !m.isLong {
			m.pending = append(m.pending, line...)
		}
		if rest = after; isWhole {
			m.Flush()
		}
	}
	return len(chunk), nil
}

// Flush reads what has come since the last whole line. Call it at the end of the reply.
func (m *Meter) Flush() {
	if text := bytes.TrimPrefix(m.pending, []byte("data:")); !m.isLong && bytes.Contains(text, []byte(`_tokens"`)) {
		event := gjson.ParseBytes(text)
		for _, reply := range []gjson.Result{event, event.Get("message"), event.Get("response")} {
			if usage := reply.Get("usage"); usage.IsObject() {
				// Each count is the reply's so far, and a later event may leave some out.
				m.Model, m.Tokens = cmp.Or(reply.Get("model").Str, m.Model), m.Plus(TokensOf(usage).Beyond(m.Tokens))
			}
		}
	}
	m.pending, m.isLong = m.pending[:0], false
}

// TokensOf reads a usage object of any format. Anthropic counts cached tokens apart from the input, and OpenAI among it.
func TokensOf(usage gjson.Result) state.Tokens {
	first := func(paths ...string) (count int64) {
		for _, path := range paths {
			count = cmp.Or(count, usage.Get(path).Int())
		}
		return count
	}
	read := first("input_tokens_details.cached_tokens", "prompt_tokens_details.cached_tokens", "cached_input_tokens")
	written := first("input_tokens_details.cache_write_tokens", "prompt_tokens_details.cache_write_tokens", "cache_write_input_tokens")
	return state.Tokens{
		Input: max(0, first("prompt_tokens", "input_tokens")-read-written), Output: first("completion_tokens", "output_tokens"),
		CacheRead: cmp.Or(read, first("cache_read_input_tokens")), CacheWrite: cmp.Or(written, first("cache_creation_input_tokens")),
	}
}
