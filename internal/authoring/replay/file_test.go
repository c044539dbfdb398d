package replay

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
)

func TestEventFilesAsToolsWriteThem(t *testing.T) {
	const a, b = `{"a":1}`, `{"b":[2]}`
	for saved, want := range map[string]string{
		a + "\n" + b:                             "1" + a + "2" + b,
		"\r\n" + a + "\r\n \t\r\n" + b + "\r\n":  "2" + a + "4" + b,
		"\ufeff" + a + "\n\ufeff" + b:            "1" + a + "2" + b,
		"\xff\xfe{\x00}\x00\r\x00\n\x00":         "1{}",
		"{\n \"a\": 1\n}\n{\n \"b\": [\n2\n]\n}": "1" + a + "4" + b,
		"[" + a + ", " + b + "]":                 "1" + a + "1" + b,
		"[\n" + a + ",\n\n" + b + "\n]\n" + a:    "2" + a + "4" + b + "6" + a,
		"{\n \"torn\n" + a:                       `1{"torn3` + a,
		"[" + a + ",1]\n[]\n[" + a + "]x":        "1[" + a + ",1]2[]3[" + a + "]x",
	} {
		got := ""
		for file, err := newEventFile(strings.NewReader(saved)), error(nil); err == nil; {
			var entries []entry
			entries, err = file.next()
			for _, entry := range entries {
				got += fmt.Sprint(entry.line, strings.Join(strings.Fields(string(entry.text)), ""))
			}
		}
		if got != want {
			t.Errorf("%q reads as %s, want %s", saved, got, want)
		}
	}
}

// fuzz holds that whatever a file says is either decided or blamed on the event, and breaks no built-in rule.
func fuzz(f *testing.F, host string) {
	f.Fuzz(func(t *testing.T, text []byte) {
		err := replayFor(t, host).Run(t.Context(), bytes.NewReader(text), func(step Step) error {
			if step.Err != nil && !errors.Is(step.Err, engine.ErrBadEvent) || step.Decision().Errors != nil {
				t.Errorf("line %d: %v, %v", step.Line, step.Err, step.Decision().Errors)
			}
			return nil
		}, func() error { return nil })
		if err != nil {
			t.Error(err)
		}
	})
}

// Compiling the policy for each input would leave no time to fuzz.
var replays = map[string]*Replay{}

func replayFor(t *testing.T, host string) *Replay {
	if replays[host] == nil {
		var err error
		if replays[host], err = New(Options{Host: host}); err != nil {
			t.Fatal(err)
		}
	}
	return replays[host]
}

func FuzzEvents(f *testing.F) {
	f.Add([]byte(`[{"type":"request","session":"s","agent":"a","tools":["Read"]},{"type":"compaction","session":"c","parent":"s"}]`))
	f.Add([]byte(`{"type":"tool.call","session":"s","call":"c","tool":"Task","args":{"subagent_type":"a","prompt":"- b"}}
{"type":"tool.result","session":"s","call":"c","text":"agentId: 1","error":"no"}`))
	f.Add([]byte("{\n" + `"type":"tool.call","session":"s","tool":"Bash","args":{"command":"ls > a"},"more":[1e9]` + "\n}"))
	fuzz(f, "")
}

func fuzzHooks(f *testing.F, host, recording string) {
	text, err := os.ReadFile(recording)
	require.NoError(f, err)
	for line := range bytes.Lines(text) {
		f.Add(line)
	}
	fuzz(f, host)
}

const recordings = "../../../tests/reports/testdata/hooks/"

func FuzzClaudeCode(f *testing.F) { fuzzHooks(f, "claude-code", recordings+"claude-code.jsonl") }
func FuzzCodex(f *testing.F)      { fuzzHooks(f, "codex", recordings+"codex.jsonl") }
func FuzzCopilot(f *testing.F)    { fuzzHooks(f, "copilot", recordings+"copilot.jsonl") }
func FuzzOpenCode(f *testing.F)   { fuzzHooks(f, "opencode", "../../../examples/opencode.jsonl") }
