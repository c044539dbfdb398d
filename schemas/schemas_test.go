package schemas

import (
	"fmt"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
)

func TestViolationsNameTheirField(t *testing.T) {
	for _, c := range []struct {
		schema     Schema
		text, want string
	}{
		{Event, `{"type":"request","session":"s","later":1}`, `[]`},
		{Event, `{"type":"tool.call","session":"s"}`, `[missing field 'tool']`},
		{Event, `{"type":"request","session":"s","tools":["a",1]}`, `[tools.1: expected string, but got number]`},
		{Config, `{"config":{"roles":{"a/b ~%":{"permission":{"x":{"y*":"askk"}}}}}}`,
			`[config.roles.a/b ~%.permission.x.y*: must be one of allow, ask, deny; did you mean "ask"?]`},
		{Config, `{"config":{"limits":{"depth":"x","dept":1}}}`,
			`[config.limits.dept: unknown key; did you mean "depth"? config.limits.depth: must be a whole number]`},
		{Output, `{"notes":[{"id":"a","txt":"b"}]}`, `[notes.0: missing field 'text' notes.0.txt: unknown key; did you mean "text"?]`},
	} {
		var value any
		require.NoError(t, json.Unmarshal([]byte(c.text), &value))
		if got := fmt.Sprint(c.schema.Check(value)); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}
