package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestChangingADecisionChangesNoOther(t *testing.T) {
	r := newRig(t, files{"mine.rego": `delegation contains {
	"kind": "poll", "background": true, "statuses": {"a": "running"}, "others": ["b"],
} if input.tool == "peek"`}, false)
	for range 4 { // enough for both caches to answer
		got := r.send(call("s", "", "peek", `{}`))
		assert.JSONEq(t, `{"delegation":{"kind":"poll","background":true,"statuses":{"a":"running"},"others":["b"]}}`, jsonOf(got))
		*got.Delegation.Background, got.Delegation.Statuses["a"], got.Delegation.Others[0] = false, "failed", "changed"
		r.send(Event{Type: SessionIdle, Session: "s"})
	}
}

func TestAFactsSpellingIsPartOfItsValue(t *testing.T) {
	r := newRig(t, files{"mine.rego": `remember contains {"key": "k", "value": json.unmarshal(input.text)} if input.type == "prompt"
notes contains {"id": "n", "text": json.marshal(data.graph.facts[input.session].k)} if input.type == "request"`}, false)
	for _, number := range []string{"1", "1.0", "[1]", "[1.0]", "1"} {
		r.send(prompt("s", number))
		for range 3 {
			assert.Equal(t, []string{number}, textsOf(r.send(request("s")).Notes))
		}
	}
}

func TestOnlyListedKeysAreDefinedInTheGraph(t *testing.T) {
	r := newRig(t, files{"mine.rego": `import data.tmpolicy.lib.session
notes contains {"id": "n", "text": concat(" ", found)} if {
	defined := {sprintf("%s[%s]", [name, id]) | some name in ["sessions", "children", "aliases"]; some id in ["kid", "sub_s_c"]; data.graph[name][id]}
	defined == {sprintf("%s[%s]", [name, id]) | some name in ["sessions", "children", "aliases"]; some id in object.keys(data.graph[name]) - {"s"}}
	found := array.concat(sort(defined), [session.lookup("sub_s_c").id])
}`}, false)
	r.send(spawn("s", "c"))
	r.send(Event{Type: SessionCreated, Session: "kid", Parent: "s"})
	assert.Equal(t, []string{"aliases[sub_s_c] children[kid] sessions[kid] kid"}, textsOf(r.send(request("s")).Notes))
}

func TestDeletionFreesNobodyFromAnAncestor(t *testing.T) {
	for name, deleted := range map[string][]string{"the parent": {"k"}, "the child and then the parent": {"n", "k"}, "the root": {"m"}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, files{"data.yaml": `config:
  roles: {"*": {}, boss: {descendants: {edit: deny}}}
  notes: [{id: main, audience: main, text: main}, {id: sub, audience: subagent, text: sub}]`}, true)
			r.send(Event{Type: SessionCreated, Session: "m", Agent: "boss"})
			r.send(Event{Type: SessionCreated, Session: "k", Parent: "m"})
			r.send(Event{Type: SessionCreated, Session: "n", Parent: "k"})
			for _, id := range deleted {
				r.send(Event{Type: SessionDeleted, Session: id})
			}
			r.restart()
			for _, event := range []Event{request("n", "edit"), {Type: Request, Session: "late", Parent: "k", Tools: []string{"edit"}}} {
				got := r.send(event)
				assert.Equal(t, []string{"sub"}, textsOf(got.Notes))
				assert.Len(t, got.Remove, 1)
			}
		})
	}
}

func TestAWordOfTheConfigMayBeInAnyCase(t *testing.T) {
	r := newRig(t, files{"data.yaml": `config:
  roles: {"*": {permission: {edit: Deny, shell: {"git push*": ASK}}}}
  notes: [{id: n, audience: Subagent, text: t}]
  limits: {depth: 0}
  rules: {limits: {mode: Shadow}}`}, false)
	r.expect(request("s", "edit", "task"), `{"remove":[{"tool":"edit","rule":"tool_removal","reason":"role * denies edit"}]}`)
	assert.Equal(t, Ask, r.send(push("s")).Gate.Effect)
	assert.Len(t, r.send(Event{Type: Request, Session: "kid", Parent: "s"}).Notes, 1)
}
