package engine

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/internal/base/home"
)

func swapRule(from, to string) string {
	return `rewrite contains {"args": {"command": "` + to + `"}, "reason": "swap"} if input.args.command == "` + from + `"` + "\n"
}

func bash(line string) Event {
	return call("s", "", "bash", `{"command":"`+line+`","timeout":5}`)
}

func TestBothFormsOfARewrittenCallPassTheGates(t *testing.T) {
	r := newRig(t, files{
		"data.yaml": `config: {roles: {"*": {permission: {shell: {"rm *": deny, "mv *": ask}}}}}`,
		"swap.rego": swapRule("a", "b") + swapRule("b", "c") + swapRule("rm x", "b") + swapRule("d", "rm x") + swapRule("mv x y", "b") + swapRule("e", "e") +
			`remember contains {"key": input.args.command, "value": true}
notes contains {"id": "ran", "text": concat(" ", object.keys(data.graph.facts.s))}`,
	}, false)
	const swapped = `"rewrite":[{"args":{"command":"b"},"rule":"swap","reason":"swap"}],"args":{"command":"b","timeout":5}`
	r.expect(bash("a"), `{`+swapped+`}`)
	r.expect(bash("e"), `{}`)
	r.expect(bash("rm x"), `{"gate":{"effect":"deny","rule":"tool_removal","reason":"role * denies shell \"rm *\""}}`)
	r.expect(bash("d"), `{"gate":{"effect":"deny","rule":"tool_removal","reason":"role * denies shell \"rm *\", as rule swap rewrites this call"}}`)
	r.expect(bash("mv x y"), `{"gate":{"effect":"ask","rule":"tool_removal","reason":"role * needs approval for shell \"mv *\""},`+swapped+`}`)
	assert.Equal(t, "b e", r.send(request("s")).Notes[0].Text, "facts are about what ran")
}

func TestRulesThatSetOneArgumentDifferentlyDeny(t *testing.T) {
	r := newRig(t, files{
		"one.rego": swapRule("a", "b") + swapRule("x", "y"), "two.rego": swapRule("a", "c") + swapRule("x", "y"),
		"three.rego": `rewrite contains {"args": {"timeout": 9}, "reason": "longer"}`,
	}, false)
	assert.Contains(t, r.send(bash("a")).Gate.Reason, "it disagrees with one about the rewrite's command")
	assert.Equal(t, `{"command":"y","timeout":9}`, string(r.send(bash("x")).Args))
}

func TestRewrittenSpawnThatIsReportedTwiceTakesOneSlot(t *testing.T) {
	r := newRig(t, files{"data.yaml": `config: {roles: {worker: {model: small}}, limits: {running_children: 1}}`}, false)
	for range 2 {
		decision := r.send(spawn("s", "c1"))
		assert.Nil(t, decision.Gate)
		assert.Equal(t, "small", decision.Delegation.Model)
	}
	r.send(resultOf(spawn("s", ""), "done"))
	assert.Equal(t, "s:running s>sub_s_c1:completed", r.graph())
}

func TestFolderInAProjectRewritesOnlyAModelUntilItIsTrusted(t *testing.T) {
	r, dir := newRig(t, nil, true), filepath.Join(t.TempDir(), home.PolicyDirName)
	require.NoError(t, os.Mkdir(dir, 0o700))
	writeFiles(t, dir, files{"data.yaml": `config: {roles: {worker: {model: small}}}`, "swap.rego": swapRule("a", "b")})
	send := func(event Event, isFound bool) Decision {
		event.Policy, event.Client.InProject = dir, isFound
		return r.send(event)
	}
	untrusted := send(bash("a"), true)
	assert.Nil(t, untrusted.Args)
	assert.Contains(t, untrusted.Tell[0].Text, "tmpolicy trust")
	assert.Nil(t, r.send(bash("a")).Args, "an event that names no folder")
	assert.NotNil(t, send(spawn("s", "c1"), true).Args)
	assert.NotNil(t, send(bash("a"), false).Args, "a folder that the user names")

	name, text := home.Home(r.opts.Home).TrustFile([]string{dir})
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	assert.NotNil(t, send(bash("a"), true).Args)
}

func TestRefusedStopsAreCappedForEachPrompt(t *testing.T) {
	r := newRig(t, files{"data.yaml": "config: {stops: {max_refusals: 2}}", "nag.rego": `deny_stop contains {"reason": "go on"}`}, true)
	refusals := func() (count int) {
		for r.send(Event{Type: Stop, Session: "s"}).DenyStop != nil {
			count++
			r.restart()
			r.send(Event{Type: Prompt, Session: "s", Synthetic: true})
		}
		return count
	}
	assert.Zero(t, refusals(), "a session that was never seen")
	for range 2 {
		r.send(Event{Type: Prompt, Session: "s"})
		r.expect(Event{Type: Stop, Session: "s", Synthetic: true}, `{}`)
		assert.Equal(t, 2, refusals())
		assert.Zero(t, refusals())
	}
}

func TestUsageCountsEachReplyOnceAndOutlastsADeletedChild(t *testing.T) {
	r := newRig(t, files{"data.yaml": "config: {limits: {tree_tokens: 100}}"}, true)
	reply := Event{Type: Usage, Session: "k", Parent: "s", Call: "r1", Model: "m", Tokens: Tokens{Input: 10, Output: 20, CacheRead: 15, CacheWrite: 5}}
	r.send(reply)
	r.restart()
	r.send(reply)
	r.expect(bash("ls"), `{}`)
	reply.Call = "r2"
	assert.Len(t, r.send(reply).Tell, 1)
	r.send(Event{Type: SessionDeleted, Session: "k"})
	assert.Equal(t, "limits", r.send(bash("ls")).Gate.Rule)
	assert.Equal(t, map[string]int{"s": 50}, r.Report().Trees, "since the restart")

	reply.Output = -1
	_, err := r.Decide(t.Context(), reply)
	assert.ErrorContains(t, err, "output_tokens: must be from 0")
}

func TestResultIsWithheldWhenARuleThatRedactsFails(t *testing.T) {
	r := newRig(t, files{"keys.rego": `redact contains {"pattern": input.call, "label": "key"}`}, false)
	decision := r.send(Event{Type: ToolResult, Session: "s", Call: "(", Text: `{"type":"text","file":{"content":"abc","lines":1}}`})
	assert.JSONEq(t, `{"type":"text","file":{"content":"[redacted by tmpolicy: a rule failed]","lines":1}}`, decision.Text)
}

func TestSignalsFollowTheCheckout(t *testing.T) {
	project := t.TempDir()
	git := func(line string) {
		cmd := exec.Command("git", append([]string{"-C", project, "-c", "user.name=t", "-c", "user.email=t@example.com"}, strings.Fields(line)...)...)
		cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		if output, err := cmd.CombinedOutput(); errors.Is(err, exec.ErrNotFound) {
			t.Skip("git is not on PATH")
		} else {
			require.NoError(t, err, string(output))
		}
	}
	r := newRig(t, files{"show.rego": `notes contains {"id": "git", "text": json.marshal(input.signals.git)}`}, false)
	want := func(folder, signals string) {
		t.Helper()
		for range 3 { // so that the verdict is cached
			event := Event{Type: Request, Session: "s", Workspace: filepath.Join(project, folder)}
			assert.Equal(t, signals, r.send(event).Notes[0].Text)
		}
	}
	want("src", `{}`)
	git("init -b main")
	want("src", `{"branch":"main"}`)
	git("commit --allow-empty -m first")
	git("remote add origin https://ann:hunter2@example.com/app.git")
	git("switch -c release/2")
	want("src", `{"branch":"release/2","remote":"https://example.com/app.git"}`)
	git("worktree add -b fix copy")
	git("remote add fork git@example.com:fork.git")
	git("config branch.fix.remote fork")
	want("copy/src", `{"branch":"fix","remote":"git@example.com:fork.git"}`)
	git("switch --detach")
	want("src", `{"remote":"https://example.com/app.git"}`)
}
