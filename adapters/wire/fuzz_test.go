package wire_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/adapters/wire"
)

var formats = []wire.Format{wire.Messages, wire.Chat, wire.Responses}

func isValidJSON(s string) bool {
	return jsontext.Value(s).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// FuzzScan holds the scanner to the library's verdict on syntax and on text.
func FuzzScan(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,true,false,null,{}],"a":[]}`, `01`, `1.`, `-`, `1e`, `[1,]`, `{"a":1,}`, `{"a"}`, `nul`, `[1 2]`,
		`"a long line\n\tof \"code\" \\n \/ \u00e9 \ud83d\ude00 \ud83d é"`, `"a long \x line"`, `"a long \u12g4 line"`,
		"\"a long \t line\"", "\"a long \\\xee line\"", "\"a long \xa2\xdc\x80 line\"", `"a long line\"`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, fragment string) {
		body := `{"messages":[],"x":` + fragment + `}`
		_, err := wire.Parse(wire.Chat, []byte(body))
		if err == nil || strings.HasPrefix(err.Error(), "invalid JSON") {
			require.Equal(t, isValidJSON(body), err == nil, "accepted")
		}

		var text string
		if strings.HasPrefix(fragment, `"`) && jsontext.Value(fragment).IsValid() {
			require.Nil(t, json.Unmarshal([]byte(fragment), &text), "decoding")
			r := parse(t, wire.Responses, `{"input":`+fragment+`}`)
			require.Equal(t, text, r.LastUserText(), "text")
			require.True(t, r.LastUserTextStartsWith(text[:len(text)/2]), "prefix")
		}
	})
}

// FuzzApply denies the tools that the bits of mask pick, and adds text everywhere.
func FuzzApply(f *testing.F) {
	for _, host := range hosts {
		f.Add(captures(f, host.name)[1], uint16(0xa5a5), "text")
	}
	for _, body := range []string{
		`{"tools":[` + respA + `,{"type":"tool_search"},` + respD + `],"input":"hi","instructions":""}`,
		`{"tools":[` + chatA + `,` + chatB + `],"tool_choice":` + chatA + `,"messages":[` + chatCall + `,` + chatReply + `]}`,
		`{"tools":[` + respA + `,` + respB + `],"tool_choice":{"type":"allowed_tools","tools":[` + respA + `]},"input":[` + trigger + `]}`,
		`{"system":null,"messages":[` + hi + `,{"role":"system","content":[{"type":"tool_addition","tool":{"definition":` + msgA + `}}]}]}`,
	} {
		f.Add(body, uint16(1), `"\`)
		f.Add(body, uint16(0xffff), "\xff")
	}
	f.Fuzz(func(t *testing.T, body string, mask uint16, text string) {
		for _, format := range formats {
			input := []byte(body)
			if r, err := wire.Parse(format, input); err == nil {
				checkEdits(t, format, r, mask, text)
				require.True(t, bytes.Equal(input, []byte(body)), "input is untouched")
			}
		}
	})
}

func checkEdits(t *testing.T, format wire.Format, r *wire.Request, mask uint16, text string) {
	t.Helper()
	edits := wire.Edits{Notes: []string{text}, Keep: []string{text}}
	for i, name := range r.Tools() {
		if mask>>(i%16)&1 == 1 {
			edits.Remove = append(edits.Remove, name)
		}
	}
	for _, anchor := range r.Anchors() {
		edits.Advice = append(edits.Advice, wire.Advice{Anchor: anchor, Text: text})
	}

	body, applied := apply(t, r, edits)
	if !isValidJSON(body) {
		t.Fatalf("%v: invalid JSON: %s", format, body)
	}
	left := parse(t, format, body).Tools()
	for _, name := range r.Tools() {
		want := !slices.Contains(edits.Remove, name) || slices.Contains(applied.Retained, name)
		if name != "tool_search" { // it may go unasked, with the last deferred tool
			require.Equal(t, want, slices.Contains(left, name), name+" is offered")
		}
	}
}
