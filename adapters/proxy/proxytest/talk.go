package proxytest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/wire"
)

// Formats lists them all.
var Formats = []wire.Format{wire.Messages, wire.Chat, wire.Responses}

var layouts = map[wire.Format]struct{ path, body, tool, exchange string }{
	wire.Messages: {
		"/v1/messages", `{"model":"m","system":"Be brief.",%s"messages":[%s]}`,
		`{"name":%s,"description":%s,"input_schema":{"type":"object"}}`,
		`{"role":"assistant","content":[{"type":"tool_use","id":%[1]s,"name":%[2]s,"input":{}}]},` +
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":%[1]s,"content":%[3]s}]}`,
	},
	wire.Chat: {
		"/v1/chat/completions", `{"model":"m",%s"messages":[{"role":"system","content":"Be brief."},%s]}`,
		`{"type":"function","function":{"name":%s,"description":%s,"parameters":{"type":"object"}}}`,
		`{"role":"assistant","tool_calls":[{"id":%[1]s,"type":"function","function":{"name":%[2]s,"arguments":"{}"}}]},` +
			`{"role":"tool","tool_call_id":%[1]s,"content":%[3]s}`,
	},
	wire.Responses: {
		"/v1/responses", `{"model":"m","instructions":"Be brief.",%s"input":[%s]}`,
		`{"type":"function","name":%s,"description":%s,"parameters":{"type":"object"}}`,
		`{"type":"function_call","call_id":%[1]s,"name":%[2]s,"arguments":"{}"},{"type":"function_call_output","call_id":%[1]s,"output":%[3]s}`,
	},
}

// Talk is a conversation as its client holds it. Its methods return a longer one.
type Talk struct {
	Format wire.Format
	Tools  []string
	// Description is that of each tool.
	Description string

	entries []string
}

// Say adds a message of a role.
func (t Talk) Say(role, text string) Talk {
	return t.with(fmt.Sprintf(`{"role":%s,"content":%s}`, quote(role), quote(text)))
}

// Use adds a call and its result.
func (t Talk) Use(tool, result string) Talk {
	return t.with(fmt.Sprintf(layouts[t.Format].exchange, quote(fmt.Sprint("call_", len(t.entries))), quote(tool), quote(result)))
}

func (t Talk) with(entry string) Talk {
	t.entries = append(slices.Clip(t.entries), entry)
	return t
}

// Path is where the request goes.
func (t Talk) Path() string { return layouts[t.Format].path }

// Body is the request. Each field is a further member, as JSON.
func (t Talk) Body(fields ...string) string {
	var tools []string
	for _, tool := range t.Tools {
		tools = append(tools, fmt.Sprintf(layouts[t.Format].tool, quote(tool), quote(t.Description)))
	}
	if tools != nil {
		fields = append(fields, `"tools":[`+strings.Join(tools, ",")+`]`)
	}
	return fmt.Sprintf(layouts[t.Format].body, strings.Join(append(fields, ""), ","), strings.Join(t.entries, ","))
}

// Send posts the conversation, which the upstream must accept.
func (r *Rig) Send(talk Talk, headers ...string) {
	r.tb.Helper()
	r.Post(talk.Path(), talk.Body(), headers...)
}

// Compress encodes a body as gzip or zstd, or else leaves it.
func Compress(encoding, body string) string {
	var packed bytes.Buffer
	var writer io.WriteCloser
	switch encoding {
	case "gzip":
		writer = gzip.NewWriter(&packed)
	case "zstd":
		writer, _ = zstd.NewWriter(&packed) // only an option can be at fault
	default:
		return body
	}
	_, _ = io.WriteString(writer, body) // a buffer takes all
	_ = writer.Close()
	return packed.String()
}

func quote(text string) []byte { return gjson.AppendJSONString(nil, text) }
