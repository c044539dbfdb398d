package engine

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

const noPushAfterWeb = `import data.tmpolicy.lib.tools
remember contains {"key": "saw_web", "value": true} if {
	input.type == "tool.call"
	tools.canonical(input.tool) == "webfetch"
}
deny contains {"reason": "read the web"} if {
	input.type == "tool.call"
	data.graph.facts[input.session].saw_web
	some command in input.commands
	startswith(command, "git push")
}`

const (
	pushDenied = `{"gate":{"effect":"deny","rule":"web","reason":"read the web"}}`
	echoPrompt = `advice contains {"id": "echo", "text": input.text} if input.type == "prompt"`
)

func push(session string) Event { return call(session, "", "Bash", `{"command":"cd x && git push"}`) }

func prompt(session, text string) Event { return Event{Type: Prompt, Session: session, Text: text} }

func echoed(text string) string {
	return `{"advice":[{"id":"echo","text":"` + text + `","rule":"echo"}]}`
}

func TestNoPushAfterWeb(t *testing.T) {
	r := newRig(t, files{"web.rego": noPushAfterWeb}, false)
	r.expect(push("s"), `{}`)
	r.expect(call("s", "", "WebFetch", `{}`), `{}`)
	r.expect(push("s"), pushDenied)
	r.expect(push("other"), `{}`)
}

func TestAdviceGoesOnceToItsOwnSession(t *testing.T) {
	r := newRig(t, files{"echo.rego": echoPrompt}, false)
	r.expect(prompt("a", "one"), `{}`)
	r.expect(prompt("a", "one"), `{}`)
	r.expect(request("b"), `{}`)
	r.expect(request("a"), echoed("one"))
	r.expect(request("a"), `{}`)
}

func TestDeniedCallCommitsNothing(t *testing.T) {
	r := newRig(t, files{"no.rego": `deny contains {"reason": "no"} if input.call
remember contains {"key": "k", "value": "v"} if input.call
notes contains {"id": "k", "text": data.graph.facts.s.k}`}, false)
	assert.Equal(t, Gate{Effect: "deny", Rule: "no", Reason: "no"}, *r.send(spawn("s", "c")).Gate)
	r.expect(request("s"), `{}`)
	assert.Equal(t, "s:running", r.graph())
}

func TestRulesThatDisagreeDenyTheCall(t *testing.T) {
	r := newRig(t, files{"mine.rego": `delegation contains {"kind": "poll"} if input.call`}, false)
	const message = "it disagrees with delegation_detection about the delegation's kind"
	r.expect(spawn("s", "c"), `{"gate":{"effect":"deny","rule":"mine","reason":"rule mine failed: `+message+
		`"},"errors":[{"rule":"mine","message":"`+message+`","grave":true}]}`)
	assert.Equal(t, "s:running", r.graph())
}

func TestFailingRules(t *testing.T) {
	t.Parallel()
	faults := `
clash := 1 if input.tool == "failing"
clash := 2 if input.tool == "failing"
item := {"id": clash}
item := "text" if input.tool == "misshapen"
item := "never" if {
	input.tool == "endless"
	some a in numbers.range(1, 3000); some b in numbers.range(1, 3000); some c in numbers.range(1, 3000)
	a + b + c < 0
}`
	for _, set := range []string{"advice", "ask"} {
		r := newRig(t, files{"bad.rego": set + " contains item" + faults, "good.rego": `ask contains {"reason": "sure?"}`}, false)
		for tool, cause := range map[string]string{"failing": "bad.rego:4", "misshapen": set + ".0: expected object", "endless": "ran for over 1s"} {
			got := r.send(call("s", "", tool, `{}`))
			if len(got.Errors) != 1 || !strings.Contains(got.Errors[0].Message, cause) {
				t.Fatalf("%s, %s: %s", set, tool, jsonOf(got))
			}
			want := Decision{Errors: []Error{{Rule: "bad", Message: got.Errors[0].Message, Grave: set == "ask"}}}
			if want.Gate = (&Gate{Effect: "ask", Rule: "good", Reason: "sure?"}); set == "ask" {
				want.Gate = &Gate{Effect: "deny", Rule: "bad", Reason: "rule bad failed: " + got.Errors[0].Message}
			}
			assert.Equal(t, jsonOf(want), jsonOf(got))
		}
		assert.Equal(t, 3, r.Report().Total(counters.RuleErrors))
	}
}

func TestFailingRemovalDoesNotSilenceAnother(t *testing.T) {
	r := newRig(t, files{
		"bad.rego":  "clash := 1 if input.session\nclash := 2 if input.session\nremove contains clash",
		"good.rego": `remove contains {"tool": "bash", "reason": "no"}`,
	}, false)
	got := r.send(call("s", "", "bash", `{}`))
	assert.Equal(t, [2]any{"good", 1}, [2]any{got.Gate.Rule, len(got.Errors)})
}

func TestSessionThatMovesMeanwhileGetsItsNewPolicy(t *testing.T) {
	r := newRig(t, files{"mine.rego": `remember contains {"key": "k", "value": 1} if input.tool`}, false)
	strict := t.TempDir()
	writeFiles(t, strict, files{"no.rego": `deny contains {"reason": "no"}`})
	r.send(Event{Type: SessionCreated, Session: "lead", Policy: strict})
	got := r.overtaken(call("s", "", "bash", `{}`), Event{Type: SessionCreated, Session: "s", Parent: "lead"})
	assert.Equal(t, `{"gate":{"effect":"deny","rule":"no","reason":"no"}}`, jsonOf(got))
}

func TestNondeterministicVerdictsAreNotCached(t *testing.T) {
	r := newRig(t, files{"dice.rego": `notes contains {"id": "n", "text": uuid.rfc4122("k")} if input.session == "uuid"
notes contains {"id": "n", "text": "t"} if { input.session == "clock"; time.now_ns() > 0 }`}, false)
	for session, want := range map[string]int{"uuid": 3, "clock": 3, "steady": 1} {
		verdicts := map[*effects.Verdict]bool{}
		r.options.OnDecision = func(trace *Trace) { verdicts[trace.Project().Verdict] = true }
		for range 3 {
			r.send(request(session))
		}
		assert.Equal(t, want, len(verdicts))
	}
}

func TestRemovedToolIsRefusedToo(t *testing.T) {
	r := newRig(t, files{"mine.rego": `remove contains {"tool": "bash", "reason": "no"} if input.type == "request"`}, false)
	r.expect(request("s", "read", "Bash"), `{"remove":[{"tool":"Bash","rule":"mine","reason":"no"}]}`)
	r.expect(call("s", "", "exec_command", `{}`), `{"gate":{"effect":"deny","rule":"mine","reason":"no"}}`)
	r.expect(call("s", "", "read", `{}`), `{}`)
}

func TestBadEventsChangeNothing(t *testing.T) {
	r := newRig(t, nil, false)
	r.send(Event{Type: SessionCreated, Session: "b", Parent: "a"})
	for text, want := range map[string]string{
		`{"type":"request"}`:                                    "missing field 'session'",
		`{"type":"requst","session":"s"}`:                       `type: must be one of`,
		`{"type":"request","session":7}`:                        "session: expected string, but got number",
		`{"type":"request","session":"s","tools":[1]}`:          "tools.0: expected string",
		`{"type":"tool.call","session":"s"}`:                    "missing field 'tool'",
		`{"type":"request","session":"s","policy":"here"}`:      "policy: must be an absolute path",
		`{"type":"request","session":"s","args":{"a":}}`:        `in "args"`,
		`{"type":"request","session":"s","session":"t"}`:        "duplicate",
		`{"type":"request","session":"s","parent":"s"}`:         `parent: "s" under "s" would make a cycle`,
		`{"type":"session.ended","session":"a","parent":"b"}`:   `parent: "a" under "b" would make a cycle`,
		`{"type":"session.ended","session":"a","status":"odd"}`: "status: must be one of",
		`[]`: "expected object",
		`{"type":"request","session":"s","x":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + `}`: "nests deeper",
	} {
		event, err := ParseEvent([]byte(text))
		if err == nil {
			_, err = r.Decide(t.Context(), event)
		}
		if !errors.Is(err, ErrBadEvent) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", text, err, want)
		}
	}
	assert.Equal(t, "a:running a>b:running", r.graph())
}

func TestRulesReceiveUnknownFieldsButNoForgedViews(t *testing.T) {
	r := newRig(t, nil, false)
	r.options.OnDecision = func(trace *Trace) {
		assert.Equal(t, `{"actions": [], "error": true, "later": 9007199254740993, "session": "s", `+
			`"signals": {"git": {}, "labels": {}}, "tool": "x", "type": "tool.call"}`, trace.Project().Input.String())
	}
	event, err := ParseEvent([]byte(`{"type":"tool.call","session":"s","tool":"x","error":"bad","later":9007199254740993,"repeated":true,"commands":["a"],"actions":["b"],
		"signals":{"user":"root"},"rewritten":true}`))
	event.Client.Remote = true
	require.NoError(t, err)
	event.Policy, r.options.Policy = "", ""
	r.send(event)
}

func TestPolicyIsFixedPerRootAndInherited(t *testing.T) {
	r := newRig(t, nil, true)
	strict := t.TempDir()
	writeFiles(t, strict, files{"mine.rego": `notes contains {"id": "n", "text": "strict"}`})
	const noted = `{"notes":[{"id":"n","text":"strict","rule":"mine"}]}`
	r.expect(Event{Type: Request, Session: "root", Policy: strict + string(filepath.Separator)}, noted)
	r.restart()
	r.expect(Event{Type: Request, Session: "root", Policy: r.opts.Policy}, noted)
	r.expect(Event{Type: Request, Session: "child", Parent: "root", Policy: r.opts.Policy}, noted)
	r.expect(Event{Type: Request, Session: "early", Parent: "unseen", Policy: strict}, noted)
	r.expect(request("unseen"), noted)
	r.expect(request("other"), `{}`)

	r.send(Event{Type: Request, Session: "grandchild", Parent: "child"})
	r.send(Event{Type: SessionDeleted, Session: "child"})
	r.expect(request("grandchild"), noted)
	r.expect(request("child"), noted)
	assert.Equal(t, 2, len(r.Policies()))
}

func TestBrokenEditKeepsTheLastGoodPolicy(t *testing.T) {
	r := newRig(t, files{"web.rego": noPushAfterWeb}, true)
	r.send(call("s", "", "webfetch", `{}`))
	place := filepath.Join(r.opts.Policy, "web.rego") + ":3: "
	cause := r.edit(files{"web.rego": "\ndeny contains nothing"}).Error
	assert.Equal(t, place+"var nothing is unsafe", cause)
	want := Decision{
		Gate:   &Gate{Effect: "deny", Rule: "web", Reason: "read the web"},
		Errors: []Error{{Rule: "policy", Message: "the policy does not load, so the last good one is in force: " + cause}},
	}
	r.expect(push("s"), jsonOf(want))
	r.restart()
	r.expect(push("s"), jsonOf(want))

	r.opts.Home = ""
	r.restart()
	r.expect(call("s", "", "read", `{}`), jsonOf(Decision{
		Gate:   &Gate{Effect: "deny", Rule: "policy", Reason: noPolicy + cause},
		Errors: []Error{{Rule: "policy", Message: noPolicy + cause, Grave: true}},
	}))
	r.edit(files{"web.rego": ""})
	r.expect(call("s", "", "read", `{}`), `{}`)
}

func TestIdleTreesExpire(t *testing.T) {
	r := newRig(t, files{"data.yaml": `config: {retention: {idle_days: 2}}`}, true)
	r.send(spawn("idle", "c"))
	r.send(request("busy"))
	for _, want := range []int{0, 1, 0} {
		r.clock.Add(int64(30 * time.Hour))
		r.send(Event{Type: Request, Session: "child", Parent: "busy"})
		r.restart()
		expired, err := r.Expire(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, expired)
	}
	assert.Equal(t, "busy:running busy>child:running", r.graph())
}

func TestEverythingSurvivesARestart(t *testing.T) {
	r := newRig(t, files{"web.rego": noPushAfterWeb, "echo.rego": echoPrompt}, true)
	const cut = "cut\xff\xfe\x00"
	r.send(call(cut, "", "webfetch", `{}`))
	r.send(prompt("s", "kept"))
	r.send(spawn("s", "c"))
	r.send(Event{Type: SessionCreated, Session: "kid", Parent: "s"})
	r.restart()

	named, err := r.Session(t.Context(), "sub_s_c")
	require.NoError(t, err)
	assert.Equal(t, "kid", named.ID)
	r.expect(request("s"), echoed("kept"))
	r.expect(resultOf(spawn("s", "c"), "done"), `{"delegation":{"kind":"spawn","child":"kid","status":"completed"}}`)
	assert.Nil(t, r.store.View().Session("cut\ufffd\ufffd\x00")) // nothing has asked for that tree yet
	r.expect(push(cut), pushDenied)
	r.restart()
	r.expect(request("s"), `{}`)
}

func TestRulesSeeOnlyTheirOwnWorkspace(t *testing.T) {
	r := newRig(t, files{"peek.rego": `notes contains {"id": "all", "text": concat(" ", object.keys(data.graph.sessions))}
notes contains {"id": "leak", "text": data.graph.sessions.far.id}`}, true)
	r.send(Event{Type: SessionCreated, Session: "near", Workspace: "/a"})
	r.send(Event{Type: SessionCreated, Session: "far", Workspace: "/b"})
	r.restart()
	r.expect(Event{Type: Request, Session: "s", Workspace: "/a"}, `{"notes":[{"id":"all","text":"near s","rule":"peek"}]}`)
}

func TestDeletingAStoredTreeLastChildFirst(t *testing.T) {
	r := newRig(t, nil, true)
	r.send(Event{Type: SessionCreated, Session: "kid", Parent: "s"})
	r.send(Event{Type: SessionDeleted, Session: "s"})
	assert.Equal(t, "s>kid:cancelled", r.graph())
	r.send(Event{Type: SessionDeleted, Session: "kid"})
	r.send(Event{Type: SessionEnded, Session: "never started"})
	assert.Equal(t, "", r.graph())
}
