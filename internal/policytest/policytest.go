// Package policytest runs a policy folder's tests: Rego ones on OPA's tester, and scenarios on the engine.
package policytest

import (
	"cmp"
	"context"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/rules"
)

// Status is how a test came out.
type Status string

// The statuses. A Rego test is skipped when its name starts with todo_.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Result is one Rego test, or one scenario.
type Result struct {
	File     string    `json:"file"`
	Line     int       `json:"line"`
	Name     string    `json:"name"`
	Status   Status    `json:"status"`
	Failures []Failure `json:"failures,omitempty"`
	// Output is what a Rego test printed.
	Output string `json:"output,omitempty"`
}

// Failure is a line of a test that did not hold. Want and Got are set for a comparison.
type Failure struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
	Want    string `json:"want,omitempty"`
	Got     string `json:"got,omitempty"`
}

// Coverage is how much of one of the team's files the Rego tests ran.
type Coverage struct {
	File       string `json:"file"`
	Covered    int    `json:"covered_lines"`
	NotCovered []int  `json:"not_covered"`
}

// Report is the outcome of a run, in order of file and line.
type Report struct {
	Tests    []Result   `json:"tests"`
	Coverage []Coverage `json:"coverage"`
}

// Count returns how many tests have a status.
func (r Report) Count(status Status) (count int) {
	for _, test := range r.Tests {
		if test.Status == status {
			count++
		}
	}
	return count
}

// Percent is the share of the team's lines that the Rego tests ran. With no lines it is 100.
func Percent(files ...Coverage) float64 {
	covered, all := 0, 0
	for _, file := range files {
		covered, all = covered+file.Covered, all+file.Covered+len(file.NotCovered)
	}
	if all == 0 {
		return 100
	}
	return 100 * float64(covered) / float64(all)
}

// Run runs the tests whose names match. The error is rules.Problems if a test file is malformed.
func Run(ctx context.Context, policy *rules.Policy, only *regexp.Regexp) (report Report, err error) {
	dir := policy.Source.Dir
	found, err := rules.ReadFiles(dir, func(name string) bool {
		return strings.HasSuffix(name, "_test.rego") || path.Ext(name) == scenarioExtension
	})
	if err != nil {
		return report, err
	}
	var scenarios []scenario
	var problems rules.Problems
	for _, name := range slices.Sorted(maps.Keys(found.Files)) {
		if path.Ext(name) == scenarioExtension {
			parsed, faults := parseScenarios(filepath.Join(dir, name), found.Files[name])
			scenarios, problems = append(scenarios, parsed...), append(problems, faults...)
			delete(found.Files, name)
		}
	}
	if len(problems) > 0 {
		return report, problems
	}
	if report, err = runRego(ctx, policy, found.Files, only); err != nil {
		return report, err
	}
	for _, s := range scenarios {
		if !only.MatchString(s.name) {
			continue
		}
		result, err := s.run(ctx, dir)
		if err != nil {
			return report, err
		}
		report.Tests = append(report.Tests, result)
	}
	slices.SortFunc(report.Tests, func(a, b Result) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return report, nil
}
