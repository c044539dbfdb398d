package engine

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/schemas"
)

// checkShape skips the schema on the strength of this.
func TestTheSchemaLimitsOnlyTheLengthOfOpaqueFields(t *testing.T) {
	for _, field := range opaqueFields {
		for keyword, value := range gjson.Get(schemas.Event.Text, "properties."+field).Map() {
			switch {
			case keyword == "type", keyword == "description":
			case keyword == "minLength" && value.Int() == 1, keyword == "maxLength" && value.Int() >= 1024 && field != "text":
			default:
				t.Errorf("%s has %s: %s", field, keyword, value)
			}
		}
	}
}

func TestAGoodEventDoesNotVouchForABadOne(t *testing.T) {
	e, err := New(Options{})
	require.NoError(t, err)
	if _, err := e.Decide(t.Context(), Event{Type: Prompt, Session: "s", Text: "hello"}); err != nil {
		t.Fatal(err)
	}
	for _, session := range []string{"", strings.Repeat("s", 5000)} {
		if _, err := e.Decide(t.Context(), Event{Type: Prompt, Session: session, Text: "hello"}); !errors.Is(err, ErrBadEvent) {
			t.Errorf("a session id of %d bytes gave %v", len(session), err)
		}
	}
}

func TestArgumentsInsideAStringAreGatedToo(t *testing.T) {
	r := newRig(t, files{"data.yaml": `config: {roles: {"*": {permission: {shell: {"sudo *": deny}}}}}`}, false)
	r.expect(call("s", "c", "bash", `" {\"command\": \"sudo x\"}"`), `{"gate":{"effect":"deny","rule":"tool_removal","reason":"role * denies shell \"sudo *\""}}`)
	r.expect(call("s", "d", "bash", `"{sudo x"`), `{}`)
}
