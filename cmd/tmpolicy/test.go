package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/internal/authoring/policytest"
	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
)

type testCommand struct {
	only            string
	threshold       float64
	asJSON, verbose bool
}

type testReport struct {
	policytest.Report
	// Errors are why the policy, or a test file, does not load.
	Errors policyfile.Problems `json:"errors"`
}

func init() {
	var c testCommand
	cmd := &cobra.Command{
		Use:     "test [DIR]",
		GroupID: policyGroup,
		Short:   "Run a policy folder's Rego tests and scenarios",
		Long: `Runs the *_test.rego files on OPA's tester, against this build's built-in rules, and the
*.scenario files on the engine. DIR is by default TMPOLICY_POLICY, or the nearest .tmpolicy.

The exit status is 0 if all pass, 1 if any fails or a file does not load, and 2 if there is nothing to run.`,
		Example: `  tmpolicy test
  tmpolicy test -v --run reviewer
  tmpolicy test --threshold 90 --json policy/`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE:              c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.only, "run", "", "run only the tests and scenarios whose names match this `REGEXP`")
	flags.Float64Var(&c.threshold, "threshold", 0, "fail if the tests cover less than this `PERCENT` of your rules")
	flags.BoolVar(&c.asJSON, "json", false, "print an object of tests, coverage and errors")
	flags.BoolVarP(&c.verbose, "verbose", "v", false, "list the tests that pass too")
	for _, name := range []string{"run", "threshold"} {
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions) // defined just above
	}
	root.AddCommand(cmd)
}

func (c *testCommand) run(cmd *cobra.Command, args []string) error {
	only, err := regexp.Compile(c.only)
	if err != nil {
		return exitError{exitCannotRun, fmt.Errorf("--run: %w", err)}
	}
	dir, err := folderToWorkOn(args)
	if err != nil {
		return exitError{exitCannotRun, err}
	}
	var report testReport
	policy, err := compileFolder(dir)
	if err == nil {
		report.Report, err = policytest.Run(cmd.Context(), policy, only)
	}
	switch out := cmd.OutOrStdout(); {
	case err != nil && !errors.As(err, &report.Errors):
		return exitError{exitCannotRun, err}
	case c.asJSON:
		if err := printJSON(out, report); err != nil {
			return err
		}
	case err != nil:
		checkReport{Errors: report.Errors}.print(out, dir)
	case len(report.Tests) > 0:
		c.print(out, report.Report)
	}

	switch percent := policytest.Percent(report.Coverage...); {
	case err != nil || report.Count(policytest.Failed) > 0:
		return exitError{status: exitFoundFaults}
	case len(report.Tests) == 0 && c.only != "":
		return exitError{exitCannotRun, fmt.Errorf("no test matches %q", c.only)}
	case len(report.Tests) == 0:
		return exitError{exitCannotRun, fmt.Errorf("%s has no tests; add a NAME_test.rego or a NAME.scenario", dir)}
	case percent < c.threshold:
		return exitError{exitFoundFaults, fmt.Errorf("coverage is %v%%, below the threshold of %v%%", math.Floor(percent), c.threshold)}
	}
	return nil
}

func (c *testCommand) print(out io.Writer, report policytest.Report) {
	palette := terminal.PaletteFor(out)
	labels := map[policytest.Status]string{
		policytest.Passed:  palette.Paint(terminal.Green, "ok  "),
		policytest.Failed:  palette.Paint(terminal.Red, "FAIL"),
		policytest.Skipped: palette.Paint(terminal.Yellow, "skip"),
	}
	for _, test := range report.Tests {
		if test.Status == policytest.Passed && !c.verbose {
			continue
		}
		fmt.Fprintln(out, labels[test.Status], palette.Paint(terminal.Bold, test.Name))
		for _, failure := range test.Failures {
			fmt.Fprintf(out, "     %s:%d: %s\n", terminal.Safe(test.File), failure.Line, terminal.Safe(failure.Message))
			if failure.Want != "" {
				fmt.Fprintf(out, "       want %s\n       got  %s\n", palette.Paint(terminal.Green, failure.Want), palette.Paint(terminal.Red, failure.Got))
			}
		}
		for line := range strings.Lines(test.Output) {
			fmt.Fprintln(out, "     print:", terminal.Safe(strings.TrimSuffix(line, "\n")))
		}
	}
	for _, file := range report.Coverage {
		fmt.Fprintf(out, "%3.0f%% %s", math.Floor(policytest.Percent(file)), terminal.Safe(file.File))
		if len(file.NotCovered) > 0 {
			fmt.Fprint(out, palette.Paint(terminal.Dim, "  no test runs "+lineRanges(file.NotCovered)))
		}
		fmt.Fprintln(out)
	}
	summary := fmt.Sprintf("%d passed", report.Count(policytest.Passed))
	for _, status := range []policytest.Status{policytest.Failed, policytest.Skipped} {
		if count := report.Count(status); count > 0 {
			summary += fmt.Sprintf(", %d %s", count, status)
		}
	}
	fmt.Fprintln(out, summary)
}

// lineRanges writes ascending line numbers as "lines 3-5, 9".
func lineRanges(lines []int) string {
	if len(lines) == 1 {
		return fmt.Sprint("line ", lines[0])
	}
	text := fmt.Sprint("lines ", lines[0])
	for i := 1; i < len(lines); i++ {
		if lines[i] != lines[i-1]+1 {
			text += fmt.Sprint(", ", lines[i])
		} else if i == len(lines)-1 || lines[i+1] != lines[i]+1 {
			text += fmt.Sprint("-", lines[i])
		}
	}
	return text
}
