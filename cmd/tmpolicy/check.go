package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/internal/authoring/scaffold"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
	"github.com/tmpolicy/tmpolicy/rules"
)

// The exit statuses of check and test.
const (
	exitFoundFaults = 1
	exitCannotRun   = 2
)

type checkCommand struct {
	asJSON, strict bool
}

type checkReport struct {
	Errors   policyfile.Problems `json:"errors"`
	Warnings policyfile.Problems `json:"warnings"`
}

func init() {
	var c checkCommand
	cmd := &cobra.Command{
		Use:     "check [DIR]",
		GroupID: policyGroup,
		Short:   "Find the mistakes in a policy folder",
		Long: `Finds what would make a policy do less than it says, with file, line and a suggestion.
A folder with errors does not load; one with warnings does. DIR is by default
TMPOLICY_POLICY, or the nearest .tmpolicy.

The exit status is 0 without errors, 1 with errors, and 2 if there is no folder to check.`,
		Example: `  tmpolicy check
  tmpolicy check --strict --json policy/`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFolder,
		RunE:              c.run,
	}
	cmd.Flags().BoolVar(&c.asJSON, "json", false, "print an object of errors and warnings")
	cmd.Flags().BoolVar(&c.strict, "strict", false, "exit with status 1 on warnings too")
	root.AddCommand(cmd)
}

func (c *checkCommand) run(cmd *cobra.Command, args []string) error {
	dir, err := folderToWorkOn(args)
	if err != nil {
		return exitError{exitCannotRun, err}
	}
	var report checkReport
	policy, err := compileFolder(dir)
	if err == nil {
		report.Warnings = append(policy.Doubts(), scaffold.Stale(policy.Source)...)
	} else if !errors.As(err, &report.Errors) {
		return exitError{exitCannotRun, err}
	}
	if c.asJSON {
		if err := printJSON(cmd.OutOrStdout(), report); err != nil {
			return err
		}
	} else {
		report.print(cmd.OutOrStdout(), dir)
	}
	if len(report.Errors) > 0 || c.strict && len(report.Warnings) > 0 {
		return exitError{status: exitFoundFaults}
	}
	return nil
}

func (r checkReport) print(out io.Writer, dir string) {
	palette := terminal.PaletteFor(out)
	list := func(problems policyfile.Problems, level string) {
		for _, problem := range problems {
			place := problem.File
			if problem.Line > 0 {
				place += ":" + strconv.Itoa(problem.Line)
			}
			fmt.Fprintln(out, palette.Paint(terminal.Bold, place+":"), level, terminal.Safe(problem.Message))
		}
	}
	list(r.Errors, palette.Paint(terminal.Red, "error:"))
	list(r.Warnings, palette.Paint(terminal.Yellow, "warning:"))
	switch {
	case len(r.Errors) > 0:
		fmt.Fprintln(out, terminal.Safe(dir), "does not load:", counted(len(r.Errors), "error"))
	case len(r.Warnings) > 0:
		fmt.Fprintln(out, terminal.Safe(dir), "loads, with", counted(len(r.Warnings), "warning"))
	default:
		fmt.Fprintln(out, terminal.Safe(dir), "is", palette.Paint(terminal.Green, "ok"))
	}
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// folderToWorkOn returns the argument, or else the folder in force here, by a relative path.
func folderToWorkOn(args []string) (string, error) {
	if len(args) == 1 {
		return home.PolicyIn(args[0]), nil
	}
	dir, err := home.Policy("", ".")
	if err == nil && dir == "" {
		err = errors.New("there is no .tmpolicy here or above; name a folder, or start one with `tmpolicy init`")
	}
	here, _ := os.Getwd() // without it, the path stays absolute
	if relative, relErr := filepath.Rel(here, dir); relErr == nil {
		dir = relative
	}
	return dir, err
}

func compileFolder(dir string) (*rules.Policy, error) {
	source, err := policyfile.ReadFolder(dir)
	if err != nil {
		return nil, err
	}
	return rules.Compile(source)
}
