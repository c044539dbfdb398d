package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/rules"
)

const (
	before = `config: {roles: {"*": {permission: {edit: deny}}}, notes: [{id: a, text: A}]}`
	after  = `config: {roles: {"*": {permission: {bash: deny, webfetch: deny}}}, notes: [{id: b, text: B}]}`
)

func history(anchors ...string) Seam { return Seam{Anchors: anchors, Tail: anchors[len(anchors)-1]} }

func textsOf(texts []rules.Text) (list []string) {
	for _, text := range texts {
		list = append(list, text.Text)
	}
	return list
}

// plan compares the removed tools, the notes and the placed advice.
func (r *rig) plan(event Event, seam Seam, want string) Edits {
	r.t.Helper()
	edits, err := r.Plan(r.t.Context(), event, seam)
	require.NoError(r.t, err)
	var removed []string
	for _, removal := range edits.Remove {
		removed = append(removed, removal.Tool)
	}
	assert.Equal(r.t, want, fmt.Sprint(removed, textsOf(edits.Notes), edits.Advice))
	return edits
}

func (r *rig) collect(channel Channel, want string) {
	r.t.Helper()
	delivery, err := r.Collect(r.t.Context(), request("s"), channel)
	require.NoError(r.t, err)
	assert.Equal(r.t, want, fmt.Sprint(textsOf(delivery.Notes), textsOf(delivery.Advice)))
}

func TestPrefixHoldsUntilCompaction(t *testing.T) {
	r := newRig(t, files{"data.yaml": before}, true)
	ask := request("s", "edit", "bash")
	r.plan(ask, history("1"), "[edit] [A] []")
	r.edit(files{"data.yaml": after})
	assert.Equal(t, 1, len(r.plan(ask, history("1", "2"), "[edit] [A] [{2 B}]").Fresh))
	assert.Equal(t, rules.Deny, r.send(call("s", "", "bash", `{}`)).Gate.Effect)
	r.restart()
	ask.Tools = append(ask.Tools, "webfetch")
	assert.Equal(t, 0, len(r.plan(ask, history("1", "2", "3"), "[edit webfetch] [A] [{2 B}]").Fresh))

	summarize := ask
	summarize.Type = Compaction
	keep := textsOf(r.plan(summarize, history("1", "2", "3"), "[edit webfetch] [A] [{2 B}]").Keep)
	r.plan(ask, history("1", "2", "3"), "[edit webfetch] [A] [{2 B}]") // the summary has not replaced anything yet
	summarized := history("summary")
	summarized.Summary = func() string { return strings.Join(keep, "\n") }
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
	proxied := Seam{Proxied: true}
	r.collect(Channel{SkipNotes: true}, "[] []")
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
	assert.Equal(t, rules.Deny, r.send(call("kid", "", "edit", `{}`)).Gate.Effect)
	r.send(prompt("kid", "go"))
	r.expect(call("kid", "", "edit", `{}`), `{}`)
}

func TestWhereAdviceGoes(t *testing.T) {
	r := newRig(t, files{"echo.rego": echoPrompt + `
advice contains {"id": "system", "text": "S", "placement": "system"} if input.type == "session.created"`}, false)
	ask := request("s")
	r.send(prompt("s", "X"))
	r.plan(ask, Seam{Anchors: []string{"1"}}, "[] [] []")
	r.plan(ask, Seam{Tail: "1", Preview: true}, "[] [] []")
	r.plan(ask, Seam{Tail: "1", ToolsOnly: true}, "[] [] []")
	r.plan(ask, Seam{Tail: "1", Proxied: true}, "[] [] []") // a plugin has seen to this request
	r.plan(ask, Seam{Tail: "1", Remote: true}, "[] [] [{1 X}]")
	r.send(Event{Type: SessionCreated, Session: "s"})
	r.plan(ask, Seam{Tail: "2", Remote: true}, "[] [S] []")
	r.plan(ask, history("3"), "[] [] []")
}

func TestPreviewFixesNothing(t *testing.T) {
	r := newRig(t, files{"data.yaml": before}, false)
	r.plan(request("s", "edit", "bash"), Seam{Preview: true}, "[edit] [A] []")
	r.edit(files{"data.yaml": after})
	r.plan(request("s", "edit", "bash"), history("1"), "[bash] [B] []")
}

func TestCollectHandsEachTextOutOnce(t *testing.T) {
	r := newRig(t, files{"data.yaml": before, "echo.rego": echoPrompt}, true)
	long, small := strings.Repeat("x", 20), Channel{Room: 10}
	r.send(prompt("s", long))
	r.collect(small, "[A] []")
	r.restart()
	r.collect(small, "[] ["+long+"]")
	r.collect(small, "[] []")
	require.NoError(t, r.Retell(t.Context(), "s"))
	r.collect(small, "[A] []")
	r.plan(request("s"), history("1"), "[] [] []")
	edited, err := r.Edited(t.Context(), "s")
	require.NoError(t, err)
	assert.True(t, edited)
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
