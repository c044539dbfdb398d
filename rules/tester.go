package rules

import (
	"context"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
)

type tracerKey struct{}

// WithTracer has the evaluations under a context traced, as for coverage.
func WithTracer(ctx context.Context, tracer topdown.QueryTracer) context.Context {
	return context.WithValue(ctx, tracerKey{}, tracer)
}

func tracerOf(ctx context.Context) topdown.QueryTracer {
	tracer, _ := ctx.Value(tracerKey{}).(topdown.QueryTracer)
	return tracer
}

type clockKey struct{}

// WithClock sets the time that rules read under a context, as for a scenario.
func WithClock(ctx context.Context, now time.Time) context.Context {
	return context.WithValue(ctx, clockKey{}, now)
}

func clockOf(ctx context.Context, actual time.Time) time.Time {
	if now, isSet := ctx.Value(clockKey{}).(time.Time); isSet {
		return now
	}
	return actual
}

// TestBed is what OPA's tester needs to test a policy as the engine runs it.
type TestBed struct {
	// Modules are the built-in ones in force, the team's and its tests, by path below the folder.
	Modules      map[string]*ast.Module
	Data         ast.Object
	Capabilities *ast.Capabilities
}

// TestBed adds test modules to the policy. Its error is Problems.
func (p *Policy) TestBed(tests map[string]string) (TestBed, error) {
	modules, problems := p.Source.Modules()
	for name, text := range tests {
		module, err := policyfile.ParseModule(name, text)
		if err != nil {
			problems = append(problems, policyfile.RegoProblems(name, err)...)
			continue
		}
		modules[name] = module
	}
	if len(problems) == 0 {
		compiler := ast.NewCompiler().WithCapabilities(capabilities())
		if compiler.Compile(modules); compiler.Failed() {
			problems = policyfile.RegoProblems("", compiler.Errors)
		}
	}
	if len(problems) > 0 {
		return TestBed{}, problems.InOrder().Under(p.Source.Dir)
	}
	return TestBed{modules, p.Data, capabilities()}, nil
}
