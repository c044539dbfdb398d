//go:build linux

package faults

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// greedy makes a machine whose policy has a rule that works out an expression for calls of Read. s is a text of 60 KB.
func greedy(t *testing.T, lines string) *machine {
	m := newMachine(t)
	m.save("greedy.rego", `package tmpolicy.rules.greedy

deny contains {"reason": "found"} if {
	input.tool == "Read"
	s := sprintf("%060000d", [count(input.tool)])
	`+lines+`
}`)
	m.start()
	return m
}

const (
	readEvent = `{"type":"tool.call","session":"s","tool":"Read"}`
	grepEvent = `{"type":"tool.call","session":"s","tool":"Grep"}`
)

func (m *machine) errorOfRead() string {
	return m.send(readEvent).Get("errors.0.message").Str
}

func (m *machine) wantOtherProjectsServed() {
	m.t.Helper()
	assert.Equal(m.t, "{}", m.send(fmt.Sprintf(`{"type":"tool.call","session":"other","tool":"Read","policy":%q}`, m.t.TempDir())).Raw)
}

func (m *machine) peakMiB() int64 {
	daemon := m.daemon
	m.kill()
	return daemon.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
}

func TestResultThatWouldNotFitInMemoryIsRefused(t *testing.T) {
	for _, expression := range []string{
		`count(concat(s, split(s, "")))`, `bits.lsh(1, count(s) * 100000000)`, `count(replace(s, "0", s))`,
		`count(json.marshal([s | some _ in numbers.range(1, 20000)]))`, `count(sprintf("%v", [[s | some _ in numbers.range(1, 20000)]]))`,
	} {
		m := greedy(t, expression+" < 0")
		assert.Contains(t, m.errorOfRead(), "it needs over 512 MiB of memory")
		assert.Equal(t, "{}", m.send(grepEvent).Raw)
		m.wantOtherProjectsServed()
		assert.Less(t, m.peakMiB(), int64(500))
	}
}

// On a busy machine the rules below run out of time first, which is as good for the daemon.

func TestRuleThatTakesEverMoreMemoryIsSetAside(t *testing.T) {
	m := greedy(t, `count([concat(s, [s, format_int(i, 10), s]) | some i in numbers.range(1, 50000)]) < 0`)
	cause := m.errorOfRead()
	require.Regexp(t, "it needs over 512 MiB|it ran for over", cause)
	m.wantOtherProjectsServed()
	assert.Less(t, m.peakMiB(), int64(2000))
	if !strings.Contains(cause, "MiB") {
		t.Skip("the rule ran out of time before it had taken the memory")
	}

	m.start()
	assert.Contains(t, m.errorOfRead(), "is set aside")
	assert.Less(t, m.peakMiB(), int64(500))
	m.save("greedy.rego", "package tmpolicy.rules.greedy\n\n"+`deny contains {"reason": "found"} if input.tool == "Write"`)
	m.start()
	assert.Equal(t, "{}", m.send(readEvent).Raw)
}

func TestRuleThatCannotBeStoppedEndsOneDaemonOnly(t *testing.T) {
	m := greedy(t, `count(sprintf(concat("", ["%999999[1]s" | some _ in numbers.range(1, 3000)]), [s])) < 0`)
	_, _, _ = m.try("POST", "/v1/events", readEvent) // it may or may not be answered first
	eventually(t, "cannot be stopped; it is set aside", m.log.String)
	m.kill()

	m.start()
	assert.Contains(t, m.errorOfRead(), "is set aside")
	m.wantOtherProjectsServed()
}
