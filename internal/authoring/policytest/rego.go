package policytest

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/cover"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/tester"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/tmpolicy/tmpolicy/rules"
)

func runRego(ctx context.Context, dir string, bed rules.TestBed, only *regexp.Regexp, lines *cover.Cover) (tests []Result, err error) {
	results, err := runTester(ctx, bed, tester.NewRunner().Filter(only.String()).SetCoverageQueryTracer(lines).SetCoverageRuns(nil))
	if err == nil && slices.ContainsFunc(results, func(r *tester.Result) bool { return r.Fail }) {
		// The tester either measures coverage or traces, and only a trace says where a test failed.
		results, err = runTester(ctx, bed, tester.NewRunner().Filter(only.String()).EnableTracing(true))
	}
	for _, result := range results {
		tests = append(tests, resultOf(dir, result))
	}
	return tests, err
}

func runTester(ctx context.Context, bed rules.TestBed, runner *tester.Runner) (results []*tester.Result, err error) {
	store := inmem.NewFromASTObject(bed.Data)
	compiler := ast.NewCompiler().WithCapabilities(bed.Capabilities).WithEnablePrintStatements(true)
	err = storage.Txn(ctx, store, storage.TransactionParams{}, func(txn storage.Transaction) error {
		each, err := runner.SetCompiler(compiler).SetStore(store).SetModules(bed.Modules).CapturePrintOutput(true).RunTests(ctx, txn)
		if err != nil {
			return err
		}
		for result := range each {
			results = append(results, result)
		}
		return nil
	})
	return results, err
}

func resultOf(dir string, test *tester.Result) Result {
	result := Result{File: filepath.Join(dir, test.Location.File), Line: test.Location.Row, Name: test.Name, Status: Failed, Output: string(test.Output)}
	switch {
	case test.Skip:
		result.Status = Skipped
	case test.Error != nil:
		result.Failures = []Failure{{Line: result.Line, Message: test.Error.Error()}}
	case test.Fail:
		result.Failures = []Failure{lastFailure(test)}
	default:
		result.Status = Passed
	}
	return result
}

// lastFailure finds the furthest expression of the test's own body that did not hold.
func lastFailure(test *tester.Result) Failure {
	failure := Failure{Line: test.Location.Row, Message: "the test is not true"}
	var body uint64
	for _, event := range test.Trace {
		if rule, ok := event.Node.(*ast.Rule); ok && body == 0 && event.Op == topdown.EnterOp && rule.Location.Equal(test.Location) {
			body = event.QueryID
		}
		expr, ok := event.Node.(*ast.Expr)
		if !ok || event.Op != topdown.FailOp || body == 0 || event.QueryID != body || expr.Location == nil || expr.Location.Row < failure.Line {
			continue
		}
		text, _, _ := strings.Cut(string(expr.Location.Text), "\n")
		failure = Failure{Line: expr.Location.Row, Message: "does not hold: " + text}
		if expr.IsCall() && !expr.Negated && (expr.IsEquality() || expr.Operator().Equal(ast.Equal.Ref())) {
			if got, want := valueOf(expr.Operand(0), event), valueOf(expr.Operand(1), event); ast.IsConstant(got) && ast.IsConstant(want) {
				failure.Got, failure.Want = got.String(), want.String()
			}
		}
	}
	return failure
}

// valueOf fills in the variables that were bound at an event.
func valueOf(term *ast.Term, event *topdown.Event) ast.Value {
	filled, _ := ast.TransformVars(term.Copy().Value, func(variable ast.Var) (ast.Value, error) { // which returns no error
		if value := event.Locals.Get(variable); value != nil {
			return value, nil
		}
		return variable, nil
	})
	return filled.(ast.Value)
}
