package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/base/suggest"
	"github.com/tmpolicy/tmpolicy/internal/base/terms"
)

var findingsQuery = ast.MustParseTerm("data.tmpolicy.lib.lint.findings")

// finding is an item of data.tmpolicy.lib.lint.findings, which explains the fields.
type finding struct {
	Level   string   `json:"level"`
	At      []any    `json:"at"`
	Message string   `json:"message"`
	Fix     string   `json:"fix"`
	Word    string   `json:"word"`
	Known   []string `json:"known"`
}

// CheckCompiled makes the checks that need the policy to run. It takes the names of all rules, the disabled ones too.
func (l *Linter) CheckCompiled(query Query, rules []string) error {
	l.checkToolNames(query)
	l.Errors = append(l.Errors, l.source.StrayConfigs()...)
	config := terms.Child(l.data, "config")
	if config == nil {
		return nil
	}
	var findings []finding
	value, err := query(findingsQuery)
	if err == nil {
		err = terms.Decode(value, &findings)
	}
	if err != nil {
		return fmt.Errorf("checking the config: %w", err)
	}
	for _, f := range append(findings, unknownRules(config, rules)...) {
		l.report(f)
	}
	return nil
}

func unknownRules(config ast.Value, names []string) (findings []finding) {
	settings, ok := terms.Child(config, "rules").(ast.Object)
	if !ok {
		return nil
	}
	for _, key := range settings.Keys() {
		if name := string(key.Value.(ast.String)); !slices.Contains(names, name) {
			findings = append(findings, finding{Level: "error", At: []any{"rules", name}, Message: "there is no such rule" + suggest.HintOrList(name, names)})
		}
	}
	return findings
}

func (l *Linter) report(f finding) {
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
	problem := l.source.Locate(at, strings.Join(at, ".")+": "+f.Message)
	if f.Level == "error" || isSlip && isPlainSlip(f.Word, meant) {
		l.Errors = append(l.Errors, problem)
	} else {
		l.Warnings = append(l.Warnings, problem)
	}
}
