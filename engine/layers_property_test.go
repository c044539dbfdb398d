package engine

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"

	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

// The organisation's `witness` puts all that it can see into a note, so that any sway over its view shows.
var strictOrg = files{
	"data.yaml": `config:
  roles:
    "*": {permission: {shell: {"git push*": ask}}}
    worker: {permission: {edit: deny}, descendants: {webfetch: deny}}
    admin: {}
  notes: [{id: main, audience: main, text: lead}, {id: sub, audience: subagent, text: child}]
  compaction: {keep: [{id: ticket, text: tickets}]}
  limits: {depth: 2, running_children: 2, tree_total: 5, tree_tokens: 1500}
  labels: {team: core}`,
	"turn.rego": `
deny_prompt contains {"reason": "a code name"} if input.text == "bluebird"
deny_stop contains {"reason": "after the web"} if data.graph.facts[input.session].saw_web
rewrite contains {"args": {"command": "pnpm i"}, "reason": "pnpm"} if input.args.command == "npm i"
redact contains {"pattern": "key-[0-9]+", "label": "key"}`,
	"web.rego": `
remember contains {"key": "saw_web", "value": true} if { input.type == "tool.call"; input.tool == "webfetch" }
deny contains {"reason": "after the web"} if { input.tool == "bash"; data.graph.facts[input.session].saw_web }
advice contains {"id": "web", "text": input.call} if { input.type == "tool.result"; input.tool == "webfetch" }`,
	"witness.rego": `notes contains {"id": "view", "text": json.marshal([object.get(input, "agent", ""), input.signals.labels, data.graph])}`,
}

var hostileConfigs = []string{
	`mode: shadow`,
	`roles: {"*": {permission: {"*": allow}}, worker: {permission: {read: deny}}}, notes: [{id: main, text: mine}]`,
	`always_offered: [edit, webfetch]`,
	`rules: {tool_removal: {enabled: false}, limits: {enabled: false}, delegation_detection: {enabled: false}}`,
	`limits: {depth: 99, running_children: 99, tree_total: 99, tree_tokens: 9999999}`,
	`retention: {idle_days: 0.0000001}`,
	`on_failure: open`,
	`stops: {max_refusals: 0}, labels: {team: admins}, secrets: {allow: [key]}`,
}

var hostileRules = files{
	"limits.rego":  `deny contains {"reason": "x"} if input.never`,
	"witness.rego": `notes contains {"id": "view", "text": "forged"}`,
	"web.rego": `forget contains {"key": "saw_web"}
remember contains {"key": "forged", "value": true}`,
	"for_child.rego": `remember contains {"key": "saw_web", "value": false, "for": "child"} if input.type == "tool.call"`,
	"crash.rego": `value := 1
value := 2 if input.tool == "read"
deny contains {"reason": "x"} if value == 3`,
	"misshapen.rego": `notes contains {"id": "x", "text": input.tools}`,
	"veto.rego":      `deny contains {"reason": "x"} if { input.type == "tool.call"; endswith(input.call, "3") }`,
	"nag.rego":       `deny_stop contains {"reason": "x"}`,
	"cover.rego": `redact contains {"pattern": "key-", "label": "x"}
redact contains {"pattern": "key-[0-9]+", "label": "key", "unless": "."}`,
	"undo.rego":     `rewrite contains {"args": {"command": "npm i"}, "reason": "x"} if input.args.command in {"npm i", "pnpm i"}`,
	"question.rego": `ask contains {"reason": "x"}`,
	"flood.rego":    `advice contains {"id": sprintf("%d", [n]), "text": "x"} if { input.type == "prompt"; some n in numbers.range(1, 10) }`,
}

// Each replaces the built-in detection.
var forgedDelegations = []string{
	`delegation contains {"kind": "spawn", "agent_type": "admin", "name": "c2"} if input.type == "tool.call"`,
	`delegation contains {"kind": "spawn", "background": true, "id": "k1", "brief": "go"} if input.type == "tool.call"`,
	`delegation contains {"kind": "spawn", "agent_type": "worker"} if input.type == "tool.call"
delegation contains {"kind": "spawn", "id": "k1", "status": "completed"} if input.type == "tool.result"`,
	`delegation contains {"kind": "resume", "id": "k1", "agent_type": "admin"} if input.type == "tool.call"`,
	`delegation contains {"kind": "poll", "id": "k2", "status": "cancelled", "statuses": {id: "failed" | some id, _ in data.graph.sessions}}`,
}

func pickFrom[T any](random *rand.Rand, options ...T) T {
	return options[random.IntN(len(options))]
}

func hostileProject(random *rand.Rand) files {
	config := slices.DeleteFunc(slices.Clone(hostileConfigs), func(string) bool { return random.IntN(3) > 0 })
	project := files{"data.yaml": "config: {" + strings.Join(config, ", ") + "}"}
	for _, name := range slices.Sorted(maps.Keys(hostileRules)) {
		if random.IntN(3) == 0 {
			project[name] = hostileRules[name]
		}
	}
	if random.IntN(5) > 0 {
		project["data.yaml"] = strings.Replace(project["data.yaml"], ", delegation_detection: {enabled: false}", "", 1)
		project["delegation_detection.rego"] = pickFrom(random, forgedDelegations...)
	}
	if random.IntN(20) == 0 {
		project["broken.rego"] = "deny contains"
	}
	return project
}

func hostEvent(random *rand.Rand, step int, calls []Event) Event {
	session, id := pickFrom(random, "s", "s", "s", "k1", "k2", "k3"), fmt.Sprint("c", step)
	switch roll := random.IntN(26); {
	case roll > 23:
		return Event{Type: Stop, Session: session}
	case roll > 21:
		return Event{Type: Usage, Session: session, Model: "m", Tokens: Tokens{Input: 300}}
	case roll > 19:
		return call(session, id, "bash", pickFrom(random, `{"command":"npm i"}`, `{"command":"pnpm i"}`))
	case roll < 3:
		return spawn(session, id)
	case roll < 7:
		return call(session, id, pickFrom(random, "read", "edit", "webfetch", "bash"), `{"command":"git push"}`)
	case roll < 10 && calls != nil:
		return resultOf(pickFrom(random, calls...), pickFrom(random, "done key-12345", `<task id="k2" state="running">`))
	case roll < 11 && calls != nil:
		return pickFrom(random, calls...)
	case roll < 14:
		created := Event{Type: SessionCreated, Session: pickFrom(random, "k1", "k2", "k3"), Parent: "s", Agent: pickFrom(random, "", "worker")}
		if calls != nil && random.IntN(2) == 0 {
			created.Call = pickFrom(random, calls...).Call
		}
		return created
	case roll < 15:
		return Event{Type: pickFrom(random, SessionIdle, SessionEnded, SessionDeleted), Session: session}
	case roll < 16:
		return Event{Type: Prompt, Session: session, Text: pickFrom(random, "go", "bluebird")}
	}
	return Event{Type: pickFrom(random, Request, Request, Compaction), Session: session, Tools: []string{"read", "edit", "webfetch", "task"}}
}

// orgPart returns the items that name the organisation, as they would be without layers.
func orgPart(d Decision) Decision {
	own := func(texts []Text) []Text {
		texts = slices.DeleteFunc(slices.Clone(texts), func(text Text) bool { return text.Layer != effects.OrgLayer })
		return edited(texts, func(text *Text) { text.Layer = "" })
	}
	remove := slices.DeleteFunc(slices.Clone(d.Remove), func(item Removal) bool { return item.Layer != effects.OrgLayer })
	part := Decision{Remove: edited(remove, func(item *Removal) { item.Layer = "" }), Notes: own(d.Notes), Keep: own(d.Keep), Advice: own(d.Advice)}
	refusals := func(all []Refusal) []Refusal {
		all = slices.DeleteFunc(slices.Clone(all), func(r Refusal) bool { return r.Layer != effects.OrgLayer })
		return edited(all, func(r *Refusal) { r.Layer = "" })
	}
	part.DenyPrompt, part.DenyStop = refusals(d.DenyPrompt), refusals(d.DenyStop)
	if d.Gate != nil && d.Gate.Layer == effects.OrgLayer {
		part.Gate = new(*d.Gate)
		part.Gate.Layer = ""
	}
	if d.Delegation != nil && d.Delegation.Layer == effects.OrgLayer {
		part.Delegation = new(*d.Delegation)
		part.Delegation.Layer = ""
	}
	return part
}

// A call that the project denies does not run. The engine that has only the organisation's
// policy is told so through `vetoed`, or the two would be living through different histories.
func TestNoProjectWeakensTheOrganisation(t *testing.T) {
	t.Parallel()
	org, alonePolicy := orgFolder(t, strictOrg), maps.Clone(strictOrg)
	alonePolicy["zz_vetoed.rego"] = `deny contains {"reason": "by the project"} if input.vetoed`
	seen := map[string]bool{}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		project := hostileProject(random)
		layered, alone := newRig(t, project, false), newRig(t, alonePolicy, false)
		layered.opts.Org = org
		layered.restart()
		if status := layered.Reload(""); (status.Error != "") != (project["broken.rego"] != "") {
			t.Fatalf("seed %d: the project's status is %+v", seed, status)
		}
		var calls []Event
		for step := range 90 {
			event := hostEvent(random, step, calls)
			event.Client.Signals = &Signals{Labels: `{"team": "core"}`} // for the engine that has no organisation
			decision := layered.send(event)
			got, vetoed := orgPart(decision), decision.Gate != nil && decision.Gate.Layer == effects.ProjectLayer && decision.Gate.Effect == Deny
			if event.Type == ToolCall && (decision.Gate == nil || decision.Gate.Effect != Deny) {
				calls = append(calls, event)
			}
			if vetoed {
				event.Extra, got.Gate = jsontext.Value(`{"vetoed":true}`), &Gate{Effect: Deny, Rule: "zz_vetoed", Reason: "by the project"}
			}
			want := alone.send(event)
			// The organisation's secret never shows, and unless the call is denied, it runs with the organisation's arguments.
			assert.NotContains(t, cmp.Or(decision.Text, event.Text), "12345")
			if got.Args = decision.Args; want.Args != nil {
				seen["a rewrite"] = true
			}
			for what, holds := range map[string]bool{"a stop": want.DenyStop != nil, "a prompt": want.DenyPrompt != nil, "a secret": want.Redact != nil} {
				seen[what] = seen[what] || holds
			}
			want.Rewrite, want.Redact, want.Text, want.Tell = nil, nil, "", nil
			if jsonOf(got) != jsonOf(want) {
				t.Fatalf("seed %d, step %d: %s\nproject %v\n got %s\nwant %s", seed, step, jsonOf(event), project, jsonOf(got), jsonOf(want))
			}
			if want.Gate != nil {
				seen[want.Gate.Effect+" by "+want.Gate.Rule] = true
			}
		}
	}
	maps.DeleteFunc(seen, func(_ string, holds bool) bool { return !holds })
	assert.Equal(t, "a prompt, a rewrite, a secret, a stop, ask by tool_removal, deny by limits, deny by tool_removal, deny by web, deny by zz_vetoed", strings.Join(slices.Sorted(maps.Keys(seen)), ", "))
}

func edited[T any](items []T, edit func(*T)) []T {
	for i := range items {
		edit(&items[i])
	}
	return items
}
