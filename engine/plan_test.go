package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	before = `config: {roles: {"*": {permission: {edit: deny}}}, notes: [{id: a, text: A}]}`
	after  = `config: {roles: {"*": {permission: {bash: deny, webfetch: deny}}}, notes: [{id: b, text: B}]}`
)

func history(anchors ...string) RequestInfo {
	return RequestInfo{Anchors: anchors, Tail: anchors[len(anchors)-1]}
}

func textsOf(texts []Text) (list []string) {
	for _, text := range texts {
		list = append(list, text.Text)
	}
	return list
}

// plan compares the removed tools, the notes and the placed advice.
func (r *rig) plan(event Event, info RequestInfo, want string) Plan {
	r.t.Helper()
	plan, err := r.Plan(r.t.Context(), event, info)
	require.NoError(r.t, err)
	assert.Equal(r.t, want, fmt.Sprint(plan.Remove, plan.Notes, plan.Advice))
	return plan
}

func (r *rig) collect(info RequestInfo, want string) {
	r.t.Helper()
	info.Hook = true
	plan, err := r.Plan(r.t.Context(), request("s"), info)
	require.NoError(r.t, err)
	assert.Equal(r.t, want, fmt.Sprint(textsOf(plan.Decision.Notes), textsOf(plan.Decision.Advice)))
}

func TestPrefixHoldsUntilCompaction(t *testing.T) {
	r := newRig(t, files{"data.yaml": before}, true)
	ask := request("s", "edit", "bash")
	r.plan(ask, history("1"), "[edit] [A] []")
	r.edit(files{"data.yaml": after})
	assert.Equal(t, 1, len(r.plan(ask, history("1", "2"), "[edit] [A] [{2 B}]").Decision.Advice))
	assert.Equal(t, Deny, r.send(call("s", "", "bash", `{}`)).Gate.Effect)
	r.restart()
	ask.Tools = append(ask.Tools, "webfetch")
	assert.Equal(t, 0, len(r.plan(ask, history("1", "2", "3"), "[edit webfetch] [A] [{2 B}]").Decision.Advice))

	summarize := ask
	summarize.Type = Compaction
	keep := r.plan(summarize, history("1", "2", "3"), "[edit webfetch] [A] [{2 B}]").Keep
	r.plan(ask, history("1", "2", "3"), "[edit webfetch] [A] [{2 B}]") // the summary has not replaced anything yet
	summarized := history("summary")
	summarized.FirstText = func() string { return strings.Join(keep, "\n") }
	r.plan(ask, summarized, "[bash webfetch] [B] []")
}

func TestChangeOfAgentStartsAfresh(t *testing.T) {
	r := newRig(t, files{"data.yaml": `config: {roles: {plan: {permission: {edit: deny}}}}`}, false)
	ask := request("s", "edit")
	for _, step := range [][2]string{{"plan", "[edit]"}, {"", "[edit]"}, {" Plan", "[edit]"}, {"build", "[]"}, {"plan", "[edit]"}} {
		ask.Agent = step[0]
		r.plan(ask, history("1"), step[1]+" [] []")
	}
}

func TestToolDeniedLaterGoesAtOnceWhereNothingRefusesCalls(t *testing.T) {
	r := newRig(t, files{"data.yaml": before}, false)
	proxied := RequestInfo{Proxied: true}
	r.collect(RequestInfo{Room: 10, Proxied: true}, "[] []")
	assert.False(t, r.plan(request("s", "bash"), proxied, "[] [A] []").Ungated)
	assert.True(t, r.plan(request("hookless", "bash"), proxied, "[] [A] []").Ungated)
	r.edit(files{"data.yaml": after})
	r.plan(request("s", "bash"), proxied, "[] [A] []")
	r.plan(request("hookless", "bash"), proxied, "[bash] [A] []")
}

func TestDoubtGatesCallsButFixesNothing(t *testing.T) {
	r := newRig(t, files{"data.yaml": `config: {roles: {reviewer: {permission: {edit: deny}}, worker: {}}}`}, false)
	r.send(call("s", "c1", "task", `{"subagent_type":"reviewer","prompt":"look"}`))
	r.send(spawn("s", "c2"))
	r.send(Event{Type: SessionCreated, Session: "kid", Parent: "s"})
	r.plan(request("kid", "edit"), history("1"), "[] [] []")
	assert.Equal(t, Deny, r.send(call("kid", "", "edit", `{}`)).Gate.Effect)
	r.send(prompt("kid", "go"))
	r.expect(call("kid", "", "edit", `{}`), `{}`)
}

func TestWhereAdviceGoes(t *testing.T) {
	r := newRig(t, files{"echo.rego": echoPrompt + `
advice contains {"id": "system", "text": "S", "placement": "system"} if input.type == "session.created"`}, false)
	ask := request("s")
	r.send(prompt("s", "X"))
	r.plan(ask, RequestInfo{Anchors: []string{"1"}}, "[] [] []")
	r.plan(ask, RequestInfo{Tail: "1", Preview: true}, "[] [] []")
	r.plan(ask, RequestInfo{Tail: "1", ToolsOnly: true}, "[] [] []")
	r.plan(ask, RequestInfo{Tail: "1", Proxied: true}, "[] [] []") // a plugin has seen to this request
	r.plan(ask, RequestInfo{Tail: "1", Remote: true}, "[] [] [{1 X}]")
	r.send(Event{Type: SessionCreated, Session: "s"})
	r.plan(ask, RequestInfo{Tail: "2", Remote: true}, "[] [S] []")
	r.plan(ask, history("3"), "[] [] []")
}

func TestPreviewFixesNothing(t *testing.T) {
	r := newRig(t, files{"data.yaml": before}, false)
	r.plan(request("s", "edit", "bash"), RequestInfo{Preview: true}, "[edit] [A] []")
	r.edit(files{"data.yaml": after})
	r.plan(request("s", "edit", "bash"), history("1"), "[bash] [B] []")
}

func TestAHookHandsEachTextOutOnce(t *testing.T) {
	r := newRig(t, files{"data.yaml": before, "echo.rego": echoPrompt}, true)
	long, small := strings.Repeat("x", 20), RequestInfo{Room: 10}
	r.send(prompt("s", long))
	r.collect(small, "[A] []")
	r.restart()
	r.collect(small, "[] ["+long+"]")
	r.collect(small, "[] []")
	r.collect(RequestInfo{Anew: true}, "[] []")
	r.collect(small, "[A] []")
	r.plan(request("s"), history("1"), "[] [] []")
	view := r.store.View()
	assert.True(t, storedConversation(view, view.Session("s")).Edited)
}

func TestLateNoteComesAgainAfterARewind(t *testing.T) {
	r := newRig(t, files{"data.yaml": before}, false)
	ask := request("s")
	r.plan(ask, history("1"), "[] [A] []")
	r.edit(files{"data.yaml": after})
	r.plan(ask, history("1", "2"), "[] [A] [{2 B}]")
	r.plan(ask, history("1", "edited"), "[] [A] [{edited B}]")
	r.plan(ask, history("1", "edited", "3"), "[] [A] [{edited B}]")
}
