//go:build linux

package faults

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// capped runs tmpolicy with at most 1 GiB of data and 20 s of processor time.
func (m *machine) capped(stdin string, args ...string) string {
	plain := m.command("tmpolicy")
	cmd := exec.Command("sh", append([]string{"-c", `ulimit -d 1048576 && ulimit -t 20 && exec "$0" "$@"`, plain.Path}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin = plain.Dir, plain.Env, strings.NewReader(stdin)
	output, _ := cmd.CombinedOutput()
	return string(output)
}

func nested(opening, middle, closing string, levels int) string {
	return strings.Repeat(opening, levels) + middle + strings.Repeat(closing, levels)
}

func TestPoliciesPastALimitAreRefused(t *testing.T) {
	t.Parallel()
	var bomb, wide strings.Builder
	bomb.WriteString("a0: &a0 x\n")
	for i := range 30 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	for i := range 150_000 {
		fmt.Fprintf(&wide, "k%d: 1\n", i)
	}
	const rule = "package tmpolicy.rules.deep\nx := "
	for _, c := range [][3]string{
		{"data.yaml", bomb.String(), "with its aliases written out"},
		{"a.scenario", bomb.String(), "with its aliases written out"},
		{"data.yaml", "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 5000) + "]", "with its aliases written out"},
		{"data.yaml", wide.String(), "over 10000 keys"},
		{"data.json", `{"a":[` + strings.Repeat("1,", 1e6) + "1]}", "over 250000 values"},
		{"data.yaml", "a: " + nested("[", "", "]", 5000), "nests deeper than 64 levels"},
		{"data.yaml", "a: " + nested("[", "", "]", 1e6), "max depth"},
		{"data.yaml", strings.Repeat("#", 3<<20), "over 2 MiB"},
		{"a.rego", strings.Repeat("#", 9<<20), "8 MiB at most"},
		{"a.rego", rule + nested("(", "1", ")", 1e6), "a.rego:2: error: this expression nests too deeply"},
		{"a.rego", rule + "1" + strings.Repeat("+1", 1e6), "a.rego:2: error: this expression nests too deeply"},
		{"a.rego", rule + nested("[1 | ", "true", "]", 40), "a.rego:2: error: comprehensions and `every` nest deeper than 8"},
		{"a_test.rego", rule + nested("{1 | ", "true", "}", 40), "nest deeper than 8"},
		{"a.rego", rule + "1 if " + nested("{ every _ in [1] ", "{ true }", " }", 40), "nest deeper than 8"},
	} {
		m := newMachine(t)
		m.save(c[0], c[1])
		assert.Contains(t, m.capped("", "test"), c[2])
	}
	m := newMachine(t)
	m.save("a.rego", rule+nested("[1 | ", "true", "]", 8)+"\ny := "+nested("[", "", "]", 100))
	assert.Equal(t, "{}\n", m.capped(request("s"), "eval", "--json"))
}

func TestEventsPastALimitAreRefusedAndLargeOnesPass(t *testing.T) {
	t.Parallel()
	const call = `{"type":"tool.call","session":"s","tool":"Write","args":`
	large := strings.Repeat(`ls -l; \n`, 10<<20/8)
	m := newMachine(t)
	for _, c := range [][2]string{
		{`{"type":"tool.result","session":"s","tool":"Task","text":"` + large + `"}`, "{}\n"},
		{call + `{"file_path":"/a","content":"` + large + `"}}`, "{}\n"},
		{call + nested("[", "", "]", 255) + "}", "{}\n"},
		{call + nested("[", "", "]", 256) + "}", "nests deeper than 256 levels"},
		{call + nested("[", "", "]", 1e6) + "}", "max depth"},
		{call + "[" + strings.Repeat("1,", 1e7) + "1]}", "over 1048576 values"},
		{`{"type":"request","session":"s","tools":[` + strings.Repeat(`"",`, 1e7) + `""]}`, "10000"},
		{`{"session":1,"args":[` + strings.Repeat("{},", 1e7) + "1]}", `/session`},
		{call + `"` + strings.Repeat("x", 65<<20) + `"}`, "over 64 MiB"},
	} {
		output := m.capped(c[0]+"\n"+request("next"), "eval", "--json")
		if assert.Contains(t, output, c[1]); !strings.HasSuffix(output, "}\n{}\n") {
			t.Errorf("%.80s: the next line got no answer: %.300s", c[0], output)
		}
	}

	m.start()
	hook := func(content string) string {
		return m.run(`{"session_id":"s","tool_name":"Write","tool_input":{"content":"`+content+`"}}`, "tmpolicy-hook", "claude-code", "PreToolUse")
	}
	assert.Equal(t, "{}\n", hook(large))
	assert.Contains(t, hook(strings.Repeat("x", 65<<20)), `"deny","permissionDecisionReason":"tmpolicy: this call could not be checked: the payload is over 64 MiB`)
	assert.Equal(t, "{}", m.ask("POST", "/v1/events", "\ufeff"+request("s"), http.StatusOK).Raw)
}
