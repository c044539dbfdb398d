package engine

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
	"github.com/tmpolicy/tmpolicy/rules"
)

func orgFolder(t *testing.T, policy files) *rules.Folder {
	t.Helper()
	dir := t.TempDir()
	writeFiles(t, dir, policy)
	folder := rules.OpenFolder(dir, "", slog.New(slog.DiscardHandler))
	require.NoError(t, folder.Status().Err)
	return folder
}

func newLayeredRig(t *testing.T, org, project files) *rig {
	t.Helper()
	r := newRig(t, project, false)
	r.opts.Org = orgFolder(t, org)
	r.restart()
	return r
}

var noWeb = files{"data.yaml": `config: {roles: {"*": {permission: {webfetch: deny}}}}`}

const webRemoved = `"remove":[{"tool":"webfetch","rule":"tool_removal","reason":"role * denies webfetch","layer":"org"}]`

func TestAProjectCannotBringBackATool(t *testing.T) {
	for name, project := range map[string]files{
		"an allow":        {"data.yaml": `config: {roles: {"*": {permission: {webfetch: allow}}}, always_offered: [webfetch]}`},
		"a switch":        {"data.yaml": `config: {rules: {tool_removal: {enabled: false}}}`},
		"shadow mode":     {"data.yaml": `config: {mode: shadow}`},
		"the same name":   {"tool_removal.rego": `remove contains {"tool": "x", "reason": "y"} if input.never`},
		"nobody in scope": {"data.yaml": `config: {roles: {}}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newLayeredRig(t, noWeb, project)
			r.expect(request("s", "read", "webfetch"), "{"+webRemoved+"}")
			r.expect(call("s", "c", "webfetch", `{}`), `{"gate":{"effect":"deny","rule":"tool_removal","reason":"role * denies webfetch","layer":"org"}}`)
			for range 2 { // the second comes from the fixed prefix
				plan, err := r.Plan(t.Context(), request("s", "read", "webfetch"), RequestInfo{})
				require.NoError(t, err)
				assert.Equal(t, "{"+webRemoved+"}", jsonOf(Decision{Remove: plan.Decision.Remove}))
			}
		})
	}
}

func TestAProjectCannotCrowdOutAdvice(t *testing.T) {
	r := newLayeredRig(t,
		files{"warn.rego": `advice contains {"id": "a", "text": "from the org"} if input.type == "prompt"`},
		files{"flood.rego": `
advice contains {"id": sprintf("%d", [n]), "text": "flood"} if {
	input.type == "prompt"
	some n in numbers.range(1, 300)
}
notes contains {"id": "n", "text": "a note that takes all the room"}`})
	r.send(Event{Type: Prompt, Session: "s", Text: "go"})
	plan, err := r.Plan(t.Context(), request("s"), RequestInfo{Hook: true, Room: 15})
	require.NoError(t, err)
	assert.Equal(t, `{"advice":[{"id":"a","text":"from the org","rule":"warn","layer":"org"}]}`, jsonOf(Decision{Notes: plan.Decision.Notes, Advice: plan.Decision.Advice}))
}

func TestAProjectsReasonFitsAHooksReply(t *testing.T) {
	r := newLayeredRig(t, noWeb, files{"long.rego": `deny contains {"reason": concat("", ["x" | some _ in numbers.range(1, 5000)])}`})
	assert.Equal(t, strings.Repeat("x", effects.MaxProjectReason), r.send(call("s", "c", "read", `{}`)).Gate.Reason)
}

func TestTheOrganisationSetsRetention(t *testing.T) {
	r := newLayeredRig(t, files{"data.yaml": `config: {retention: {idle_days: 2}}`}, files{"data.yaml": `config: {retention: {idle_days: 0.01}}`})
	r.send(request("s"))
	for _, want := range []int{0, 1} {
		r.clock.Add(int64(36 * time.Hour))
		expired, err := r.Expire(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, expired)
	}
}

func TestAProjectsOwnDetectionServesItsOwnRules(t *testing.T) {
	r := newLayeredRig(t, files{"data.yaml": `config: {limits: {running_children: 1}}`}, files{
		"data.yaml": `config: {limits: {running_children: 2}, roles: {helper: {permission: {edit: deny}}}}`,
		"hire.rego": `delegation contains {"kind": "spawn", "agent_type": "helper"} if input.tool == "hire"`,
	})
	r.expect(call("s", "a", "hire", `{}`), `{"delegation":{"kind":"spawn","child":"sub_s_a","agent_type":"helper","layer":"project"}}`)
	assert.Nil(t, r.send(spawn("s", "b")).Gate)
	assert.Equal(t, effects.ProjectLayer, r.send(call("s", "c", "hire", `{}`)).Gate.Layer)
	assert.Equal(t, effects.OrgLayer, r.send(spawn("s", "d")).Gate.Layer)
	r.expect(request("sub_s_a", "edit"), `{"remove":[{"tool":"edit","rule":"tool_removal","reason":"role helper denies edit","layer":"project"}]}`)
}

func TestAProjectHasATimeLimit(t *testing.T) {
	t.Parallel()
	r := newLayeredRig(t, noWeb, files{"spin.rego": `deny contains {"reason": "done"} if {
	some a in numbers.range(1, 100000)
	some b in numbers.range(1, 100000)
	a + b < 0
}`})
	r.Reload("")
	decision := r.send(request("s", "webfetch"))
	assert.Equal(t, "{"+webRemoved+"}", jsonOf(Decision{Remove: decision.Remove}))
	gate := r.send(call("s", "c", "read", `{}`)).Gate
	assert.Equal(t, "deny project true", fmt.Sprint(gate.Effect, " ", gate.Layer, " ", strings.Contains(gate.Reason, "ran for over")))
}

func TestAProjectReachesNoNetworkOrEnvironment(t *testing.T) {
	for builtin, use := range map[string]string{
		"http.send":          `http.send({})`,
		"net.lookup_ip_addr": `net.lookup_ip_addr("")`,
		"opa.runtime":        `opa.runtime()`,
		"json.verify_schema": `json.verify_schema({})`,
		"json.match_schema":  `json.match_schema({}, {})`,
	} {
		// `with` can call a built-in without the usual syntax.
		for _, body := range []string{"x := " + use, "x := trim_space(input.text) with trim_space as " + builtin} {
			_, err := rules.Compile(policyfile.Source{Files: files{
				"r.rego": "package tmpolicy.rules.r\n" + `notes contains {"id": "n", "text": sprintf("%v", [x])} if {` + body + "}",
			}})
			if err == nil || !strings.Contains(err.Error(), "r.rego:2") {
				t.Errorf("%s: got %v", body, err)
			}
		}
	}
}

func TestAProjectReachesNoFileOutsideItsFolder(t *testing.T) {
	for name, c := range map[string]struct {
		link, target string
		loads        bool
	}{
		"a link to a file":           {"repo/.tmpolicy/data.yaml", "../../private/data.yaml", false},
		"a link to a folder":         {"repo/.tmpolicy/more", "../../private", true},
		"the folder is a link":       {"repo/.tmpolicy", "../private", false},
		"it is a link to the parent": {"repo/.tmpolicy", "..", false},
		"it is a link in the repo":   {"repo/.tmpolicy", "policy", true},
	} {
		t.Run(name, func(t *testing.T) {
			top := t.TempDir()
			for _, dir := range []string{"private", "repo/policy", filepath.Dir(c.link)} {
				require.NoError(t, os.MkdirAll(filepath.Join(top, dir), 0o700))
			}
			writeFiles(t, top, files{"private/data.yaml": "token: secret"})
			if err := os.Symlink(c.target, filepath.Join(top, c.link)); err != nil {
				t.Skip("cannot make links here:", err)
			}
			source, err := policyfile.ReadFolder(filepath.Join(top, "repo", ".tmpolicy"))
			assert.Equal(t, c.loads, err == nil)
			assert.False(t, strings.Contains(fmt.Sprint(source.Files), "secret"))
		})
	}
}

func TestAProjectSeesOnlyItsOwnWorkspaceAndFacts(t *testing.T) {
	const look = `notes contains {"id": "n", "text": concat(" ", seen)} if {
	seen := {id | some id, _ in data.graph.sessions} | {sprintf("by-key:%s", [id]) | some id in ["theirs", "near"]; data.graph.sessions[id]} |
		{key | some key, _ in data.graph.facts[input.session]}
}
`
	r := newLayeredRig(t,
		files{"look.rego": look + `remember contains {"key": "org-fact", "value": 1} if input.type == "prompt"`},
		files{"look.rego": look + `remember contains {"key": "project-fact", "value": 1} if input.type == "prompt"`})
	for _, event := range []Event{
		{Session: "theirs", Workspace: "/b"}, {Session: "near", Workspace: "/a"}, {Session: "mine", Workspace: "/a"},
		{Session: "nested", Workspace: "/a", Policy: t.TempDir()},
	} {
		event.Type, event.Text = Prompt, "go"
		r.send(event)
	}
	r.expect(request("mine"), `{"notes":[`+
		`{"id":"n","text":"by-key:near mine near nested org-fact","rule":"look","layer":"org"},`+
		`{"id":"n","text":"by-key:near mine near project-fact","rule":"look","layer":"project"}]}`)
}

func TestWhatBothLayersRestoreComesOnce(t *testing.T) {
	keeping := func(line string) files {
		return files{"data.yaml": `config: {roles: {"*": {}}, compaction: {keep: [{id: own, text: ` + line + `}]}}`}
	}
	r := newLayeredRig(t, keeping("ORG"), keeping("PROJECT"))
	r.send(Event{Type: Compacted, Session: "s", Text: "goal child source"})
	assert.Equal(t, []string{
		"## After compaction\nThe summary may have dropped these points. They still hold:\n" +
			"- Keep what is left to do, with the state of each item.\n- ORG",
		"- PROJECT",
	}, textsOf(r.send(request("s")).Advice))
}
