package policyfile

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Problem is a mistake in a policy folder.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitzero"`
	Message string `json:"message"`
}

func (p Problem) Error() string {
	if p.Line == 0 {
		return fmt.Sprintf("%s: %s", p.File, p.Message)
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
}

// Problems is the error of a policy that does not load.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, problem := range ps {
		lines[i] = problem.Error()
	}
	return strings.Join(lines, "\n")
}

// Under makes the file names start from the policy folder.
func (ps Problems) Under(dir string) Problems {
	for i := range ps {
		ps[i].File = filepath.Join(dir, ps[i].File)
	}
	return ps
}

// ProblemAt makes a problem at a place in a module.
func ProblemAt(location *ast.Location, format string, args ...any) Problem {
	problem := Problem{Message: fmt.Sprintf(format, args...)}
	if location != nil {
		problem.File, problem.Line = location.File, location.Row
	}
	return problem
}

// RegoProblems converts an error of OPA's parser or compiler.
func RegoProblems(file string, err error) (problems Problems) {
	list, ok := errors.AsType[ast.Errors](err)
	if single, isOne := errors.AsType[*ast.Error](err); !ok && isOne {
		list = ast.Errors{single}
	} else if !ok {
		return Problems{{File: file, Line: 1, Message: err.Error()}}
	}
	for _, e := range list {
		problem := ProblemAt(e.Location, "%s", e.Message)
		problem.File, problem.Line = cmp.Or(problem.File, file), max(problem.Line, 1)
		problems = append(problems, problem)
	}
	return problems
}

// InOrder sorts by place, and drops repeats.
func (ps Problems) InOrder() Problems {
	slices.SortStableFunc(ps, func(a, b Problem) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return slices.Compact(ps)
}
