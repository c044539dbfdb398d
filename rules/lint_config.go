package rules

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/base/suggest"
)

var findingsQuery = queryFor(ast.MustParseRef("data.tmpolicy.lib.lint.findings"))

// finding is an item of data.tmpolicy.lib.lint.findings, which explains the fields.
type finding struct {
	Level   string   `json:"level"`
	At      []any    `json:"at"`
	Message string   `json:"message"`
	Fix     string   `json:"fix"`
	Word    string   `json:"word"`
	Known   []string `json:"known"`
}

// checkConfig takes a policy that still has its disabled rules.
func (l *linter) checkConfig(p *Policy) error {
	l.checkNestedConfigs()
	config := child(l.data, "config")
	if config == nil {
		return nil
	}
	var findings []finding
	value, err := p.newRun(nil, nil).query(context.Background(), findingsQuery)
	if err == nil {
		err = decode(value, &findings)
	}
	if err != nil {
		return fmt.Errorf("checking the config: %w", err)
	}
	for _, f := range append(findings, unknownRules(config, p.rules)...) {
		l.report(f)
	}
	return nil
}

func unknownRules(config ast.Value, found []*rule) (findings []finding) {
	settings, ok := child(config, "rules").(ast.Object)
	if !ok {
		return nil
	}
	names := make([]string, len(found))
	for i, r := range found {
		names[i] = r.name
	}
	for _, key := range settings.Keys() {
		if name := string(key.Value.(ast.String)); !slices.Contains(names, name) {
			findings = append(findings, finding{Level: "error", At: []any{"rules", name}, Message: "there is no such rule" + suggest.HintOrList(name, names)})
		}
	}
	return findings
}

func (l *linter) report(f finding) {
	meant, isSlip := slip(f.Word, f.Known)
	if f.Level == "hunch" && !isSlip {
		return
	}
	if isSlip {
		f.Message += fmt.Sprintf("; did you mean %q?", meant)
	} else if hint := suggest.Hint(f.Word, f.Known); hint != "" {
		f.Message += hint
	} else if f.Fix != "" {
		f.Message += "; " + f.Fix
	}
	at := []string{"config"}
	for _, step := range f.At {
		at = append(at, fmt.Sprint(step))
	}
	problem := l.source.locate(at, strings.Join(at, ".")+": "+f.Message)
	if f.Level == "error" || isSlip && isPlainSlip(f.Word, meant) {
		l.errors = append(l.errors, problem)
	} else {
		l.warnings = append(l.warnings, problem)
	}
}

// checkNestedConfigs finds a config in a subfolder, which OPA loads below that folder's name.
func (l *linter) checkNestedConfigs() {
	for _, name := range l.source.names() {
		at := strings.Split(path.Dir(name)+"/config", "/")
		if !isData(name) || at[0] == "." || l.source.mentions(at[0]) {
			continue
		}
		if file, err := parseData(name, l.source.Files[name]); err == nil && file.depthOf(at) == len(at) {
			message := fmt.Sprintf("this is data.%s, which no rule reads; move the file to the top of the policy folder", strings.Join(at, "."))
			l.errors = append(l.errors, Problem{name, file.lineOf(at), message})
		}
	}
}

// locate puts a message at the line of the data file that has most of a path.
func (s Source) locate(at []string, message string) Problem {
	problem, deepest := Problem{Message: message}, 0
	for _, name := range s.names() {
		if !isData(name) {
			continue
		}
		if file, err := parseData(name, s.Files[name]); err == nil && file.depthOf(at) > deepest {
			problem.File, problem.Line, deepest = name, file.lineOf(at), file.depthOf(at)
		}
	}
	return problem
}

// depthOf counts the keys at the start of a path that the file has.
func (f dataFile) depthOf(at []string) int {
	var value any = f.value
	for depth, key := range at {
		object, _ := value.(map[string]any)
		if value = object[key]; value == nil {
			return depth
		}
	}
	return len(at)
}

// Doubts returns what is valid but may not be meant, and the Warnings, each with its place.
func (p *Policy) Doubts() Problems {
	doubts := slices.Clone(p.doubts)
	if len(p.Source.Files) == 0 {
		doubts = append(doubts, Problem{Message: "the folder holds no data or rules, so the built-in defaults apply"})
	}
	for _, warning := range p.Warnings {
		setting, _, _ := strings.Cut(warning, " ")
		doubts = append(doubts, p.Source.locate(strings.Split("config."+setting, "."), warning))
	}
	return doubts.inOrder().under(p.Source.Dir)
}
