package decide_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/tests/bench/traffic"
)

// timed runs a command, and returns the milliseconds from spawn to exit, and its output.
func timed(b *testing.B, stdin []byte, env []string, argv ...string) (float64, string) {
	command := exec.Command(argv[0], argv[1:]...)
	command.Stdin, command.Env = bytes.NewReader(stdin), env
	start := time.Now()
	output, err := command.Output()
	require.NoError(b, err)
	return float64(time.Since(start).Microseconds()) / 1e3, string(output)
}

// opaEval returns a function that times one `opa eval` of an event.
func opaEval(b *testing.B, policy string, event engine.Event) func() float64 {
	opa, input := stockOPA(b), toJSON(b, ast.MustJSON(rehearse(b, policy, []engine.Event{event}).inputs[0][0]))
	return func() float64 {
		ms, _ := timed(b, input, nil, opa, "eval", "--stdin-input", "--data", policy, "data.tmpolicy.decision")
		return ms
	}
}

func BenchmarkFirstHook(b *testing.B) {
	policy, home, g := policyFolder(b, traffic.Policy()), b.TempDir(), traffic.New(seed, 70)
	e, lead := newEngine(b, engine.Options{Policy: policy, Home: home}), g.Session("architect")
	populate(b, e, g, 100_000)
	decide(b, e, lead.Event(engine.SessionCreated))
	require.NoError(b, e.Close())

	env, peer := []string{"TMPOLICY_HOME=" + home, "TMPOLICY_POLICY=" + policy}, opaEval(b, policy, lead.Call())
	payload := []byte(`{"session_id":"` + lead.Event("").Session + `","tool_name":"Bash","tool_input":{"command":"ls"}}`)
	var ours, theirs []float64
	for range 9 {
		ms, reply := timed(b, payload, env, program(b, "tmpolicy-hook"), "claude-code", "PreToolUse")
		timed(b, nil, env, program(b, "tmpolicy"), "stop")
		if !strings.Contains(reply, "role architect denies") {
			b.Fatal("the stored session was not found: ", reply)
		}
		ours, theirs = append(ours, ms), append(theirs, peer())
	}
	report(b, map[string]float64{"ms": median(ours), "ms-opa-eval": median(theirs), "of-opa-eval": median(ours) / median(theirs)})
}

func BenchmarkEvalCommand(b *testing.B) {
	policy, g := policyFolder(b, traffic.Policy()), traffic.New(seed, 70)
	run := func(events []engine.Event) float64 {
		var lines []byte
		for _, event := range events {
			line, err := json.Marshal(event)
			require.NoError(b, err)
			lines = append(append(lines, line...), '\n')
		}
		file := filepath.Join(b.TempDir(), "events.jsonl")
		require.NoError(b, os.WriteFile(file, lines, 0o600))
		ms, _ := timed(b, nil, nil, program(b, "tmpolicy"), "eval", "--json", "--policy", policy, file)
		return ms
	}

	b.Run("one-event", func(b *testing.B) {
		request := g.Session("reviewer").Request()
		peer := opaEval(b, policy, request)
		var ours, theirs []float64
		for range 15 {
			ours, theirs = append(ours, run([]engine.Event{request})), append(theirs, peer())
		}
		report(b, map[string]float64{"ms": median(ours), "ms-opa-eval": median(theirs), "of-opa-eval": median(ours) / median(theirs)})
	})

	// `opa eval` takes one input, so the peer here is a prepared query, with no start-up or JSON to pay for.
	b.Run("20000-events", func(b *testing.B) {
		var events []engine.Event
		for len(events) < 20_000 {
			events = append(events, g.Tree()...)
		}
		peer := rehearse(b, policy, events)
		query, start := preparedQuery(b, policy, peer.graph), time.Now()
		const sample = 2000
		for _, input := range peer.inputs[0][:sample] {
			query(input)
		}
		theirs, ours := float64(time.Since(start).Microseconds())/sample, run(events)*1e3/float64(len(events))
		report(b, map[string]float64{"µs/event": ours, "µs-prepared": theirs, "x-prepared": theirs / ours})
	})
}
