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

	"github.com/open-policy-agent/opa/v1/cover"

	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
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

// Run runs the tests whose names match. The error is policyfile.Problems if a test file is malformed.
func Run(ctx context.Context, policy *rules.Policy, only *regexp.Regexp) (report Report, err error) {
	dir := policy.Source.Dir
	found, err := policyfile.ReadFiles(dir, func(name string) bool {
		return strings.HasSuffix(name, "_test.rego") || path.Ext(name) == scenarioExtension
	})
	if err != nil {
		return report, err
	}
	var scenarios []scenario
	var problems policyfile.Problems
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
	bed, err := policy.TestBed(found.Files)
	if err != nil {
		return report, err
	}
	lines := cover.New()
	if report.Tests, err = runRego(ctx, dir, bed, only, lines); err != nil {
		return report, err
	}
	for _, s := range scenarios {
		if !only.MatchString(s.name) {
			continue
		}
		result, err := s.run(rules.WithTracer(ctx, lines), dir)
		if err != nil {
			return report, err
		}
		report.Tests = append(report.Tests, result)
	}
	slices.SortFunc(report.Tests, func(a, b Result) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	report.Coverage = coverageOf(policy.Source, lines.Report(bed.Modules))
	return report, nil
}
