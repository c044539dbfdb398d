package lint_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
	"github.com/tmpolicy/tmpolicy/policies"
	"github.com/tmpolicy/tmpolicy/rules"
)

// lint returns a folder's errors, or else its warnings.
func lint(t *testing.T, files map[string]string) (found []string) {
	t.Helper()
	policy, err := rules.Compile(policyfile.Source{Files: files})
	level := "error "
	problems, isProblems := errors.AsType[policyfile.Problems](err)
	if err == nil {
		level, problems = "warning ", policy.Doubts()
	} else if !isProblems {
		t.Fatal(err)
	}
	for _, problem := range problems {
		found = append(found, level+problem.Error())
	}
	return found
}

func expectLint(t *testing.T, files map[string]string, want ...string) {
	t.Helper()
	if got := lint(t, files); !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestLintFindsSilentMistakesInRules(t *testing.T) {
	const own = " (Read a field of your own with object.get.)"
	const types = "it must be one of session.created, session.idle, session.ended, session.deleted, prompt, request, compaction, compacted, tool.call, tool.result, stop, usage"
	mistakes := [][2]string{
		{`denny contains {"reason": "no"}`, `denny is not an effect, and nothing reads it; did you mean "deny"?`},
		{`remvoe contains input.tool`, `remvoe is not an effect, and nothing reads it; did you mean "remove"?`},
		{`aks if input.tool`, `aks is not an effect, and nothing reads it; did you mean "ask"?`},
		{`block contains {"reason": input.tool}`, `block is not an effect, and nothing reads it; did you mean "deny"?`},
		{`kepe := {x | some x in input.tools}`, `kepe is not an effect, and nothing reads it; did you mean "keep"?`},
		{`allow if input.tool`, `allow is not an effect, and nothing reads it; a call is allowed unless a rule adds to deny or ask`},
		{`deny contains "no"`, `wrong shape for an item of deny: expected object, but got string; missing field 'reason'`},
		{`deny contains m if m := sprintf("%v", [1])`, `wrong shape for an item of deny: expected object, but got string; missing field 'reason'`},
		{`ask contains {"reasn": input.tool}`, `wrong shape for an item of ask: missing field 'reason'; reasn: unknown key; did you mean "reason"?`},
		{`notes contains {"id": 1, "text": input.text}`, `wrong shape for an item of notes: id: expected string, but got number`},
		{`_a := input.sesion`, `events have no field "sesion"; did you mean "session"?` + own},
		{`_b := [x | x := data.graph.facts[input.tpye]]`, `events have no field "tpye"; did you mean "type"?` + own},
		{`_c if input.type == "tool_call"`, `no event has the type "tool_call": ` + types + `; did you mean "tool.call"?`},
		{`_d if not input.type in {"request", "turn"}`, `no event has the type "turn": ` + types},
		{`_e := data.graph.fact[input.session]`, `data.graph has no "fact"; did you mean "facts"?`},
		{`_f := data.graph.sessions[input.session].dept`, `a session has no field "dept"; did you mean "depth"?`},
		{`_g if { some c in session.children; c.staus }`, `a session has no field "staus"; did you mean "status"?`},
		{`_h if { s := session.node; s.agnet }`, `a session has no field "agnet"; did you mean "agent"?`},
		{`_m if { some c in session.children; c.status in ["failed", "canceled"] }`, `no session has the status "canceled"; did you mean "cancelled"?`},
		{`_i := session.is_subagnet`, `data.tmpolicy.lib.session has no "is_subagnet"; did you mean "is_subagent"?`},
		{`_j := data.tmpolicy.lib.tools.canonicl("a")`, `data.tmpolicy.lib.tools has no "canonicl"; did you mean "canonical"?`},
		{`_k := data.grpah.facts`, `data has no "grpah"; did you mean "graph"?`},
		{`_l := data.facts`, `data has no "facts"; did you mean data.graph.facts?`},
	}
	files, want := map[string]string{}, []string{}
	for i, mistake := range mistakes {
		name := string(rune('a' + i))
		files[name+".rego"] = "package tmpolicy.rules." + name + "\nimport data.tmpolicy.lib.session\n" + mistake[0]
		want = append(want, "error "+name+".rego:3: "+mistake[1])
	}
	files["z.rego"] = "package tmpolicy.rule.z\ndeny contains {\"reason\": \"no\"}"
	expectLint(t, files, append(want, "error z.rego:1: nothing reads this package's deny, since it is no rule; did you mean `package tmpolicy.rules.z`?")...)
}

func TestLintFindsSilentMistakesInTheConfig(t *testing.T) {
	expectLint(t, map[string]string{"a.yaml": "config: {mode: enforce}", "sub/data.yaml": "\nconfig: {}", "config.yml": `config:
  roles:
    reviewer:
      permission:
        edti: deny
        webfech: deny
        "": deny
  notes:
    - {id: a, text: t, agents: [ghost]}
    - {id: a, text: t, agents: [reviwer]}
  rules:
    limts: {enabled: false}
`},
		`error config.yml:5: config.roles.reviewer.permission.edti: this is no well-known tool; did you mean "edit"?`,
		`error config.yml:6: config.roles.reviewer.permission.webfech: this is no well-known tool; did you mean "webfetch"?`,
		`error config.yml:7: config.roles.reviewer.permission.: no tool has such a name; a key is one tool or glob, as in shell: {"rm *": ask}`,
		`error config.yml:9: config.notes.0.agents.0: there is no role "ghost"; add it under roles`,
		`error config.yml:10: config.notes.1.agents.0: there is no role "reviwer"; did you mean "reviewer"?`,
		`error config.yml:10: config.notes.1.id: "a" is used twice; rename one`,
		`error config.yml:12: config.rules.limts: there is no such rule; did you mean "limits"?`,
		`error sub/data.yaml:2: this is data.sub.config, which no rule reads; move the file to the top of the policy folder`,
	)
}

func TestLintOnlyWarnsOfWhatMayBeMeant(t *testing.T) {
	expectLint(t, nil, "warning : the folder holds no data or rules, so the built-in defaults apply")
	expectLint(t, map[string]string{"a.rego": "package tmpolicy.rules.a\n_a := data.config.limit\n_b := data.branches\nspare contains 1", "data.yaml": `config:
  always_offered: [read]
  roles:
    "*": {permission: {read: deny}}
    a: {permission: {writer: deny}}
  notes: [{id: a, text: t, agents: [build]}]
  split:
    placement: system
`},
		`warning a.rego:2: the config has no "limit"; did you mean "limits"?`,
		"warning a.rego:3: no file defines data.branches; a key under `config:` is data.config.branches",
		`warning a.rego:4: spare is not an effect, and nothing reads it; the effects are `+strings.Join(effects.Names(), ", "),
		`warning data.yaml:4: config.roles.*.permission.read: this deny does not apply to read, which always_offered lists; take it off that list`,
		`warning data.yaml:5: config.roles.a.permission.writer: this is no well-known tool; did you mean "write"?`,
		`warning data.yaml:6: config.notes.0.agents.0: there is no role "build"; add it under roles`,
		`warning data.yaml:8: split.placement is system: each advice changes the system prompt and loses the prompt cache`,
	)
}

func TestLintWarnsOfWhatCanNeverMatch(t *testing.T) {
	expectLint(t, map[string]string{"a.rego": `package tmpolicy.rules.a
import data.tmpolicy.lib.tools
deny contains {"reason": "no"} if tools.canonical(input.tool) in {"Bash", "webfetch"}
deny contains {"reason": "no"} if input.type == "prompt"
tally contains {"name": "n"} if { input.type == "tool.result"; input.commands }
remove contains {"tool": "mcp__github__*", "reason": "no"}
keep contains {"id": "a", "text": "b"} if input.type in {"request", "compaction"}`, "data.yaml": `config: {roles: {a: {permission: {
  read: {"*.{key,crt}": deny},
  bash: {"curl * | sh": deny,
    "STAGE=prod *": ask, "find * {} ;": ask}}}}}`},
		`warning a.rego:3: tools.canonical never gives "Bash"; for that tool it gives "shell"`,
		`warning a.rego:4: deny is only for tool.call, and this clause is for prompt`,
		`warning a.rego:5: input.commands is only for tool.call, and this clause is for tool.result`,
		`warning a.rego:6: remove takes a tool's name, not a glob; go through input.tools with tools.covers("mcp__github__*", tool)`,
		`warning data.yaml:2: config.roles.a.permission.read.*.{key,crt}: only * and ? are wildcards; write a pattern for each choice`,
		`warning data.yaml:3: config.roles.a.permission.bash.curl * | sh: a pattern sees one command, and no redirection; gate each by itself`,
		`warning data.yaml:4: config.roles.a.permission.bash.STAGE=prod *: a command is matched without the variables set before it; start with the program`,
	)
}

func TestLintWarnsOfANoteThatHostsWouldCut(t *testing.T) {
	expectLint(t, map[string]string{"data.yaml": `config: {roles: {"*": {}}, notes: [{id: a, text: ` + strings.Repeat("a", 9501) + `}]}`},
		"warning data.yaml:1: config.notes.0.text: a host may cut a hook's text of this length short; split it")
}

func TestLintWarnsOfALookupThatReadsEverySession(t *testing.T) {
	const advice = ", at each event; index it, as in data.graph.facts[input.session]"
	expectLint(t, map[string]string{"a.rego": `package tmpolicy.rules.a
_a := object.get(data.graph.facts, input.session, {})
_b if object.get(data.graph, ["facts", input.session, "k"], false)
_c := object.get(data.graph.facts[input.session], "k", false)`},
		"warning a.rego:2: this reads all of data.graph.facts"+advice, "warning a.rego:3: this reads all of data.graph"+advice)
}

func TestLintAcceptsValidPolicies(t *testing.T) {
	expectLint(t, map[string]string{
		"data.yaml": "config: {roles: {a: {permission: {lint: deny, batch: deny, Bash: ask, my_tool: deny}}}, rules: {a: {enabled: false}}}",
		"acme.rego": "package acme\ndeny contains input.tool\nspare contains 1",
		"a.rego": `package tmpolicy.rules.a
import data.acme
denied contains tool if some tool in acme.deny
task := "spare"
note(id) := {"id": id, "text": "t"}
notes contains note("a") if input.cost > input.team
deny contains {"reason": tool} if some tool in denied
ask contains {key: "why"} if { key := "reason"; object.get(input, "tests", false) }
remember contains {"key": input.tool, "value": {"at": input.time}} if input.type != "prompt"`,
		"b.rego": "package tmpolicy.rules.limits",
		"c.rego": `package tmpolicy.rules.c
asks contains 1
asked contains 1
keeps contains 1
note contains 1
removed if input.tool
forgot contains 1
removes contains 1
pick := 1 if { input.tool } else := 2 if { asks[1] }
deny contains {"reason": $"{asked}"} if {
	every x in keeps { note[x] }
	not removed
	pick with input.x as forgot
}
remember contains {"key": "k", "value": removes}`,
	})
	for _, name := range policies.Presets() {
		preset, _ := policies.Preset(name)
		files := map[string]string{"data.yaml": string(preset)}
		for file, text := range policies.Modules() {
			if strings.HasPrefix(file, "tmpolicy/rules/") {
				files[strings.TrimPrefix(file, "tmpolicy/")] = text // as a team that replaces every rule would
			}
		}
		expectLint(t, files)
	}
}
