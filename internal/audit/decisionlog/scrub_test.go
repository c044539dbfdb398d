package decisionlog

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

// leaky copies an event's text into everything that a rule can say.
const leaky = `package tmpolicy.rules.leaky

said := concat(" ", [object.get(input, "text", ""), object.get(input, ["args", "command"], "")])

deny contains {"reason": sprintf("the command %q is not allowed for %s", [said, input.agent])} if input.tool == "bash"

advice contains {"id": lower(said), "text": hex.encode(said)} if input.type == "prompt"

remember contains {"key": "last", "value": {said: [said, input.pin], "count": 7}} if input.type == "prompt"

remember contains {"key": said, "value": true} if input.type == "prompt"

forget contains {"key": said} if input.type == "compacted"

tally contains {"name": said} if input.type == "prompt"

notes contains {"id": "echo", "text": json.marshal(data.graph.facts[input.session].last)} if input.type == "request"

remove contains {"tool": "read", "reason": json.marshal(data.graph.facts[input.session])} if input.type == "request"

ask contains {"reason": "seen"} if data.graph.facts[input.session][said]

ask contains {"reason": "known"} if data.graph.sessions[said]

delegation contains {"kind": said} if input.type == "tool.result"
`

var sentinelEvents = []string{
	`{"type": "prompt", "session": "s", "agent": "lead", "text": "Zq9prompt", "pin": 73619204, "Zq9key": "Zq9extra", "unparsed": "Zq9flag"}`,
	`{"type": "request", "session": "s", "tools": ["read"]}`,
	`{"type": "tool.call", "session": "s", "call": "c1", "tool": "bash", "args": {"command": "cat /Zq9path Zq9command"}}`,
	`{"type": "tool.call", "session": "s", "call": "c2", "tool": "task",
		"args": {"subagent_type": "worker", "description": "Zq9description", "model": "Zq9model", "prompt": "Zq9brief"}}`,
	`{"type": "tool.call", "session": "s", "call": "c3", "tool": "send_message", "args": {"to": "Zq9target", "message": "Zq9message"}}`,
	`{"type": "tool.result", "session": "s", "call": "c3", "text": "Zq9result", "error": "Zq9error"}`,
	`{"type": "compacted", "session": "s", "text": "Zq9summary"}`,
	`{"type": "request", "session": "s", "tools": ["read"]}`,
}

func TestNoTextReachesTheLog(t *testing.T) {
	for _, mode := range []string{"enforce", "shadow"} {
		r := newRig(t, roomy, map[string]string{"data.yaml": `config: {roles: {"*": {}}, mode: ` + mode + `}`, "leaky.rego": leaky})
		for _, event := range sentinelEvents {
			r.send(event)
		}
		text := strings.ToLower(r.text())
		for _, sentinel := range []string{"zq9", hex.EncodeToString([]byte("Zq9")), "73619204"} {
			if at := strings.Index(text, sentinel); at >= 0 {
				t.Errorf("%s: the log holds %s", mode, text[max(0, at-80):at+20])
			}
		}
		entries := r.entries()
		assert.Equal(t, []string{OtherFields, "text"}, entries[0].Layers[0].Withheld)
		assert.Equal(t, len(sentinelEvents), len(entries))
		if mode == "enforce" {
			assert.Equal(t, `the command " `+Withheld+` is not allowed for lead`, entries[2].Decision.Of(effects.Deny)[0].Detail)
		}
	}
}

func TestATeamCanAskForText(t *testing.T) {
	r := newRig(t, roomy, map[string]string{"data.yaml": `config: {roles: {"*": {}}, log: {text: true}}`, "leaky.rego": leaky})
	for _, event := range sentinelEvents {
		r.send(event)
	}
	text := r.text()
	for _, sentinel := range []string{"prompt", "extra", "path", "command", "description", "brief", "result", "summary"} {
		if !strings.Contains(text, "Zq9"+sentinel) {
			t.Errorf("the log lacks the %s", sentinel)
		}
	}
	assert.False(t, strings.Contains(text, Withheld))
}

func TestMask(t *testing.T) {
	known := []*phrases{newPhrases([]string{
		"role %s denies %s", "the limit of %d running subagents is reached; wait", "edit", "a.rego", "12", "看板在 {workspace} 里",
	})}
	for text, want := range map[string]string{
		"":                            "",
		"role Reviewer denies edit":   "role Reviewer denies edit",
		"role reviewer denies editor": "role reviewer denies ‹withheld›",
		"the limit of 8 running subagents is reached; wait":          "the limit of 8 running subagents is reached; wait",
		"the limit of 4111 1111 running subagents is reached; wait.": "the limit of 4111 ‹withheld› running subagents is reached; wait.",
		"12 12":                        "‹withheld›",
		"please edit the role":         "‹withheld›",
		"a.rego:3: eval_type_error: x": "a.rego:3: eval_type_error: ‹withheld›",
		"看板在 /reviewer 里":              "看板在 /reviewer 里",
		"看板在 秘密":                       "看板在 ‹withheld›",
	} {
		assert.Equal(t, want, mask(text, known, func(word string) bool { return word == "reviewer" }))
	}
}
