package org_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
)

var idsAndTimes = regexp.MustCompile(`(?m)^\w{10}  [\d :-]{19}  |  \(tool_removal; such as \w+\)`)

// twoLayers logs a request and three calls. Both layers deny WebFetch, and the project Edit too.
func twoLayers(t *testing.T) *machine {
	m := newMachine(t)
	const fetched = "package tmpolicy.rules.seen\n" + `remember contains {"key": "read", "value": true} if input.tool == "Read"`
	write(t, system, files{"data.yaml": denying("webfetch")["data.yaml"], "seen.rego": fetched})
	write(t, m.work, files{".tmpolicy/data.yaml": denying("edit: deny, webfetch")["data.yaml"], ".tmpolicy/seen.rego": fetched})
	m.serve()
	for _, event := range []string{
		`"request","tools":["Read","Edit","WebFetch"]`, `"tool.call","tool":"Read"`, `"tool.call","tool":"WebFetch"`, `"tool.call","tool":"Edit"`,
	} {
		m.ask("POST", "/v1/events", `{"session":"s","agent":"main","type":`+event+`}`)
	}
	return m
}

func TestLogAndExplainNameTheLayer(t *testing.T) {
	m := twoLayers(t)
	assert.Equal(t, `main request  s
  remove     WebFetch: role * denies webfetch (org tool_removal)
  remove     Edit: role * denies edit (project tool_removal)
main tool.call Read  s
  remember   read: true (org seen)
  remember   read: true (project seen)
main tool.call WebFetch  s
  deny       WebFetch: role * denies webfetch (org tool_removal)
main tool.call Edit  s
  deny       Edit: role * denies edit (project tool_removal)
`, idsAndTimes.ReplaceAllString(m.run("log"), ""))

	// The log has each layer's source, so the folder may change.
	read := gjson.Get(m.run("log", "--json"), "1.id").Str
	write(t, system, files{"seen.rego": "package tmpolicy.rules.seen"})
	explained := gjson.Get(m.run("explain", read, "--json"), "layers.#.[name,rules.0.clauses.0.file,rules.0.clauses.0.line]")
	assert.Equal(t, fmt.Sprintf(`[["org",%q,2],["project",%q,2]]`, filepath.Join(system, "seen.rego"), filepath.Join(m.work, ".tmpolicy", "seen.rego")), explained.Raw)
	assert.Equal(t, `[[],["tool_removal"]]`, gjson.Get(m.run("explain", "last", "--json"), "layers.#.rules.#.rule").Raw)
	contains(t, m.run("explain", "last"), "The org policy: "+system+" revision ")
}

func TestDiffCountsOnlyWhatTheOtherLayerLeavesOpen(t *testing.T) {
	m := twoLayers(t)
	diff := func(permission string, flags ...string) string {
		write(t, m.work, files{".tmpolicy/data.yaml": `config: {roles: {"*": {permission: ` + permission + `}}}`})
		return idsAndTimes.ReplaceAllString(m.run(append([]string{"diff", ".tmpolicy"}, flags...)...), "")
	}
	// An entry for edit or webfetch binds every tool, and the log lacks what the calls did.
	const nothing = "Not replayed, so there may be more changes:\n  tool_removal needs input.actions in 2 calls\n" +
		"  To see what these do, run them in shadow mode, or set config.log.text: true.\n\n" +
		"0 of 4 decisions would change. 2 could be replayed only in part.\n"
	assert.Equal(t, "main gains `Edit` in 1 request\nmain is no longer denied `Edit` in 1 call\n\n2 of 4 decisions would change.\n", diff("{}"))
	assert.Equal(t, nothing, diff("{edit: deny, webfetch: ask}"))
	assert.Equal(t, nothing, diff("{edit: deny}", "--org"))
	assert.Equal(t, "main needs approval for `Read` in 1 call\n\n1 of 4 decisions would change.\n", diff("{read: ask}", "--org", "--policy", ".tmpolicy"))
	contains(t, diff("{}", "--org", "--policy", "another"), "no such decisions under an organisation's policy")
}
