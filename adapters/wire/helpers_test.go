package wire_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/adapters/wire"
)

// fataler is what testing.T and rapid.T have in common.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// js lets JSON be laid out over indented lines, which it joins.
var js = strings.NewReplacer("\n", "", "\t", "").Replace

func parse(t fataler, f wire.Format, body string) *wire.Request {
	t.Helper()
	r, err := wire.Parse(f, []byte(body))
	if err != nil {
		t.Fatalf("Parse: %v\n%s", err, body)
	}
	return r
}

func apply(t fataler, r *wire.Request, e wire.Edits) (string, wire.Applied) {
	t.Helper()
	pieces, applied, err := r.Apply(e)
	if err != nil {
		t.Fatalf("Apply: %v", err)
	}
	return string(bytes.Join(pieces, nil)), applied
}

// An editCase compares the whole body, byte for byte, and the whole report.
type editCase struct {
	name    string
	format  wire.Format
	body    string
	edits   wire.Edits
	advice  []string // added to the edits at the tail, and expected in the report
	want    string   // the body itself if empty
	applied wire.Applied
}

func runEditCases(t *testing.T, cases []editCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			r := parse(t, c.format, js(c.body))
			for _, text := range c.advice {
				c.edits.Advice = append(c.edits.Advice, wire.Advice{Anchor: r.Tail(), Text: text})
				c.applied.Advice = c.edits.Advice
			}
			if c.want == "" {
				c.want = c.body
			}
			got, applied := apply(t, r, c.edits)
			require.Equal(t, js(c.want), got, "body")
			require.Equal(t, c.applied, applied, "applied")
		})
	}
}

func remove(names ...string) wire.Edits { return wire.Edits{Remove: names} }

// cut is the report for a tool whose entry was removed whole.
func cut(tool, entry string) wire.Removed {
	return wire.Removed{Tool: tool, Bytes: len(entry) + len(",")}
}

func removed(tools ...wire.Removed) wire.Applied { return wire.Applied{Removed: tools} }

func relaxed(tools ...wire.Removed) wire.Applied {
	return wire.Applied{Removed: tools, ChoiceRelaxed: true}
}
