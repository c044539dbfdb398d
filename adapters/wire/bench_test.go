package wire_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/adapters/wire"
)

// agentBody makes a request of about that size: 12 tools, then calls that each
// read 2 KB of Go source, which is full of newlines, tabs and quotes.
func agentBody(b *testing.B, f wire.Format, size int) []byte {
	b.Helper()
	var source []byte
	for _, name := range []string{"scan.go", "token.go", "tool.go", "turn.go", "remove.go", "request_test.go"} {
		data, err := os.ReadFile(name)
		require.Nil(b, err, "reading "+name)
		source = append(source, data...)
	}
	code := func(n int) string {
		start := n * 1777 % (len(source) - 2048)
		quoted, err := json.Marshal(string(source[start : start+2048]))
		require.Nil(b, err, "quoting")
		return string(quoted)
	}
	const schema = `{"type":"object","properties":{"path":{"type":"string","description":"The file to read"},` +
		`"limit":{"type":"integer","minimum":1}},"required":["path"],"additionalProperties":false}`
	layout := map[wire.Format]struct{ tool, exchange string }{
		wire.Messages: {
			`{"name":"tool%d","description":%s,"input_schema":` + schema + `}`,
			`{"role":"assistant","content":[{"type":"tool_use","id":"toolu_%024[1]d","name":"tool0","input":{"path":"a/b.go"}}]},` +
				`{"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_%024[1]d","content":%[2]s}]}`,
		},
		wire.Chat: {
			`{"type":"function","function":{"name":"tool%d","description":%s,"parameters":` + schema + `}}`,
			`{"role":"assistant","tool_calls":[{"id":"call_%024[1]d","type":"function","function":{"name":"tool0","arguments":"{\"path\":\"a/b.go\"}"}}]},` +
				`{"role":"tool","tool_call_id":"call_%024[1]d","content":%[2]s}`,
		},
		wire.Responses: {
			`{"type":"function","name":"tool%d","description":%s,"parameters":` + schema + `}`,
			`{"type":"function_call","call_id":"call_%024[1]d","name":"tool0","arguments":"{\"path\":\"a/b.go\"}"},` +
				`{"type":"function_call_output","call_id":"call_%024[1]d","output":%[2]s}`,
		},
	}[f]

	var tools []string
	for n := range 12 {
		tools = append(tools, fmt.Sprintf(layout.tool, n, code(n)))
	}
	head, entries := `{"tools":[`+strings.Join(tools, ",")+`],`, []string{hi}
	for n, total := 0, len(head); total < size; n++ {
		entries = append(entries, fmt.Sprintf(layout.exchange, n, code(n)))
		total += len(entries[n+1])
	}
	return []byte(head + conversation(f, entries...)[1:])
}

// BenchmarkRequest measures all that a proxy does with one body.
func BenchmarkRequest(b *testing.B) {
	for _, f := range formats {
		for _, kilobytes := range []int{50, 500, 5000} {
			b.Run(fmt.Sprintf("%v/%dKB", f, kilobytes), func(b *testing.B) {
				body := agentBody(b, f, kilobytes*1000)
				b.SetBytes(int64(len(body)))
				b.ReportAllocs()
				for b.Loop() {
					r, err := wire.Parse(f, body)
					require.NoError(b, err)
					_, applied, err := r.Apply(wire.Edits{
						Remove: r.Tools()[3:6],
						Notes:  []string{"The board is in .board"},
						Advice: []wire.Advice{{Anchor: r.Anchors()[0], Text: "Split the brief."}},
					})
					if err != nil || len(applied.Removed) != 3 || len(applied.Advice) != 1 {
						b.Fatal(applied, err)
					}
				}
			})
		}
	}
}
