package inspect

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
	"github.com/tmpolicy/tmpolicy/rules"
)

const config = `config:
  roles:
    lead: {}
    reviewer: {permission: {edit: deny}}
    tester: {permission: {shell: {"git push *": deny}}}
  notes: [{id: board, agents: [lead], text: "See {workspace}/.board"}]
`

const noPush = `
remember contains {"key": "saw_web", "value": true} if input.tool == "webfetch"

deny contains {"reason": "this session has read the web"} if {
	input.type == "tool.call"
	data.graph.facts[input.session].saw_web
	some command in input.commands
	startswith(command, "git push")
}

deny contains {"reason": "never"} if input.tool == "nuke"
`

var work = []string{
	`"type": "request", "session": "s", "agent": "lead", "workspace": "/w", "tools": ["bash", "edit"]`,
	`"type": "tool.call", "session": "s", "call": "1", "tool": "webfetch", "args": {"url": "https://example.com"}`,
	`"type": "tool.call", "session": "s", "call": "2", "tool": "bash", "args": {"command": "git push"}`,
	`"type": "request", "session": "r", "parent": "s", "agent": "reviewer", "tools": ["bash", "edit"]`,
	`"type": "request", "session": "r", "tools": ["bash", "edit"]`,
	`"type": "tool.call", "session": "r", "call": "3", "tool": "bash", "args": {"command": "ls"}`,
	`"type": "tool.result", "session": "r", "call": "3", "text": "a.go"`,
	`"type": "tool.call", "session": "r", "call": "4", "tool": "edit", "args": {"path": "a.go"}`,
	`"type": "tool.call", "session": "t", "parent": "s", "agent": "tester", "call": "5", "tool": "bash", "args": {"command": "git push"}`,
	`"type": "request", "session": "s", "tools": ["bash", "edit"]`,
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func folder(config, rule string) map[string]string {
	return map[string]string{"data.yaml": config, "mine.rego": "package tmpolicy.rules.mine\n" + rule}
}

// logOf decides the work under a policy whose folder is gone afterwards.
func logOf(t *testing.T, files map[string]string) (dir decisionlog.Dir, ids []string) {
	dir, policy := decisionlog.Dir(t.TempDir()), filepath.Join(t.TempDir(), "policy")
	must(0, os.Mkdir(policy, 0o700))
	defer func() { must(0, os.RemoveAll(policy)) }()
	for name, text := range files {
		must(0, os.WriteFile(filepath.Join(policy, name), []byte(text), 0o600))
	}
	log := decisionlog.Open(dir, decisionlog.Limits{Bytes: 1 << 20, Age: time.Hour}, slog.New(slog.DiscardHandler))
	defer log.Close()
	e := must(engine.New(engine.Options{Policy: policy, OnDecision: log.Decided}))
	for _, fields := range work {
		ids = append(ids, must(e.Decide(t.Context(), must(engine.ParseEvent([]byte("{"+fields+"}"))))).ID)
	}
	return dir, ids
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got, want = strings.TrimSpace(got), strings.TrimSpace(want); got != want {
		t.Errorf("got:\n%s\n\nwant:\n%s", got, want)
	}
}

func TestDiff(t *testing.T) {
	const withText, inShadow = config + "  log: {text: true}\n", config + "  rules: {mine: {mode: shadow}}\n"
	edited := func(old, with string) map[string]string { return folder(strings.Replace(config, old, with, 1), noPush) }
	more := func(clause string) map[string]string {
		files := folder(config, noPush)
		files["more.rego"] = "package tmpolicy.rules.more\n" + clause
		return files
	}
	for name, c := range map[string]struct {
		logged    string
		candidate map[string]string
		want      string
	}{
		"the same policy": {config, folder(config, noPush), ""},
		"a matrix change needs no arguments": {config, edited("edit: deny", "shell: deny"), `
reviewer loses 'bash' in 2 requests
reviewer gains 'edit' in 2 requests
reviewer is denied 'bash' in 1 call
reviewer is no longer denied 'edit' in 1 call
tool_removal needs input.actions in 1`},
		"a pattern needs them":   {config, edited("git push", "git pull"), "tool_removal needs input.actions in 2"},
		"and has them with text": {withText, edited("git push", "git pull"), "tester is no longer denied 'bash' in 1 call"},
		"a rule is removed":      {config, folder(config, ""), "lead is no longer denied 'bash' in 1 call\nlead no longer remembers 'saw_web' in 1 call"},
		"a rule is edited":       {config, folder(config, strings.Replace(noPush, "git push", "git", 1)), "mine needs input.commands in 1"},
		"a rule leaves shadow":   {inShadow, folder(config, noPush), "lead is denied 'bash' in 1 call"},
		"a note is reworded":     {config, edited("See", "Read"), "lead gets note 'board' in other words in 2 requests"},
		"a new rule reads facts and children": {config, more(`remove contains {"tool": "bash", "reason": "no"} if {
			data.graph.facts[input.session].saw_web
			data.graph.sessions[data.graph.children[input.session][_]].agent == "tester"
		}`), "lead loses 'bash' in 1 request"},
		"a new rule reads further": {config, more(`notes contains {"id": "n", "text": "t"} if {
			input.type == "request"
			count(data.graph.sessions) > 1
		}`), "more needs data.graph.sessions in 4"},
		"an index hides no need":  {config, more(`deny contains {"reason": "no"} if {input.tool == "edit"; input.args.path == "a.go"}`), "more needs input.args in 1"},
		"nor does object.get":     {config, more(`deny contains {"reason": "no"} if {input.tool == "edit"; object.get(input, ["args", "x"], 0) == 0}`), "more needs input.args in 1"},
		"nor a copy of the input": {config, more("event := input\n" + `deny contains {"reason": "no"} if {input.tool == "edit"; event.args}`), "more needs the whole input in 1"},
		"nor the clock":           {withText, more(`deny contains {"reason": "no"} if {input.tool == "edit"; time.now_ns() > 0}`), "more needs the time, or chance in 1"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, _ := logOf(t, folder(c.logged, noPush))
			candidate := must(rules.Compile(policyfile.Source{Files: c.candidate}))
			diff := must(Compare(t.Context(), &decisionlog.Reader{Dir: dir}, candidate, Scope{Layer: effects.ProjectLayer}))
			var got strings.Builder
			for _, change := range diff.Changes {
				fmt.Fprintln(&got, strings.ReplaceAll(change.sentence(), "`", "'"))
			}
			for _, gap := range diff.Gaps {
				fmt.Fprintln(&got, gap.Rule, "needs", gap.Needs, "in", gap.Count)
			}
			equal(t, got.String(), c.want)
			equal(t, fmt.Sprint(diff.Decisions), fmt.Sprint(len(work)))
		})
	}
}

func TestExplainGivesTheClausesOfThatTime(t *testing.T) {
	for logged, want := range map[string]string{
		config + "  log: {text: true}\n": `
  Rule mine
    deny       bash: this session has read the web
    at mine.rego:5  deny contains {"reason": "this session has read the web"} if {`,
		config: `
  Rule mine
    deny       bash: this session has read the web
    It reads input.commands, which the log lacks. It was one of these:
    at mine.rego:5  deny contains {"reason": "this session has read the web"} if {
    at mine.rego:12  deny contains {"reason": "never"} if input.tool == "nuke"`,
	} {
		dir, ids := logOf(t, folder(logged, noPush))
		var out strings.Builder
		Printer{Out: &out}.Explanation(must(Explain(t.Context(), dir, must(dir.Find(ids[2])))))
		sections := strings.Split(regexp.MustCompile(`at \S+policy.`).ReplaceAllString(out.String(), "at "), "\n\n")
		equal(t, sections[2], want)
		equal(t, regexp.MustCompile(`data.graph.facts.*`).FindString(sections[3]), `data.graph.facts["s"]["saw_web"] = true`)
	}
}

func TestReport(t *testing.T) {
	dir, _ := logOf(t, folder(config+"  rules: {mine: {mode: shadow}}\n", noPush))
	var out strings.Builder
	Printer{Out: &out}.Report(must(Count(&decisionlog.Reader{Dir: dir})))
	_, tables, _ := strings.Cut(out.String(), "\n")
	equal(t, tables, `
decisions              10
removals decided        2
calls denied            2
in shadow: would deny   1

rule          denied  shadow
mine               -       1
tool_removal       2       -

role      decisions  denied  shadow
lead              4       -       1
reviewer          5       1       -
tester            1       1       -

host       decisions  denied  shadow
(unnamed)         10       2       1`)
}

func TestMatrixIsThePolicysAnswer(t *testing.T) {
	policy := must(rules.Compile(policyfile.Source{Files: folder(config, `ask contains {"reason": "why"} if input.tool == "shell"`)}))
	matrix := must(MatrixOf(t.Context(), policy, []string{"Write", "Bash"}))
	got := fmt.Sprintln(matrix.Roles)
	for i, row := range matrix.Cells {
		got += fmt.Sprintf("%s %q\n", matrix.Tools[i], []string{row[0].Effect, row[1].Effect, row[2].Effect})
	}
	equal(t, got, `
[lead reviewer tester]
edit ["" "remove" ""]
shell ["ask" "ask" "ask"]
write ["" "remove" ""]`)
}
