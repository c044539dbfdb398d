package rules

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/actions"
	"github.com/tmpolicy/tmpolicy/internal/base/terms"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/policy/lint"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
	"github.com/tmpolicy/tmpolicy/schemas"
)

// Compile checks a folder's text and compiles it with the built-in rules. Its error is policyfile.Problems.
func Compile(source policyfile.Source) (*Policy, error) {
	if err := effects.Check(); err != nil {
		return nil, policyfile.Problems{{File: source.Dir, Message: err.Error()}}
	}
	data, problems := source.Load()
	modules, moduleProblems := source.Modules()
	if len(moduleProblems) > 0 {
		return nil, append(problems, moduleProblems...).Under(source.Dir)
	}
	found, ruleProblems := findRules(modules)
	linter := lint.New(source, data)
	linter.Errors = slices.Concat(problems, ruleProblems)
	p := &Policy{Source: source, Revision: source.Revision(), Compiler: compileModules(modules, linter), Data: data, rules: found}
	if len(problems) == 0 && !p.Compiler.Failed() {
		p.prepareMemo()
		linter.Errors = append(linter.Errors, p.addPrograms()...)
		if err := errors.Join(linter.CheckCompiled(p.constant, p.Rules()), p.applySetup()); err != nil {
			return nil, policyfile.Problems{{File: source.Dir, Message: err.Error()}}
		}
	}
	if len(linter.Errors) > 0 {
		return nil, linter.Errors.InOrder().Under(source.Dir)
	}
	p.doubts, p.uninterruptible = linter.Warnings, callsUnstoppable(p.Compiler)
	return p, nil
}

// OPA's type checker writes to the types of its built-ins, which every compiler shares.
var compiling sync.Mutex

var graphPath = ast.MustParseRef("data.graph")

func compileModules(modules map[string]*ast.Module, linter *lint.Linter) *ast.Compiler {
	compiler := ast.NewCompiler().WithCapabilities(capabilities())
	// OPA's rule index would answer `data.graph.sessions[input.session]` by reading the whole of data.graph.
	compiler.WithVirtual(func(ref ast.Ref) bool { return ref.HasPrefix(graphPath) })
	compiler.WithStageAfterID(ast.StageResolveRefs, ast.CompilerStageDefinition{
		Name: "Lint", MetricName: "lint",
		Stage: func(c *ast.Compiler) *ast.Error {
			linter.CheckModules(c.Modules)
			return nil
		},
	})
	compiling.Lock()
	defer compiling.Unlock()
	if compiler.Compile(modules); compiler.Failed() {
		linter.AddCompileErrors(compiler.Errors)
	}
	return compiler
}

// capabilities leaves out the built-ins that reach the network, files or the environment.
var capabilities = sync.OnceValue(func() *ast.Capabilities {
	allowed := ast.CapabilitiesForThisVersion()
	allowed.AllowNet = []string{}
	allowed.Builtins = slices.DeleteFunc(allowed.Builtins, func(builtin *ast.Builtin) bool {
		return slices.Contains([]*ast.Builtin{
			ast.HTTPSend, ast.NetLookupIPAddr, ast.OPARuntime, ast.JSONSchemaVerify, ast.JSONMatchSchema,
			// These read the clock, and OPA does not say so, which would let a cache keep their answers.
			ast.CryptoX509ParseAndVerifyCertificates, ast.CryptoX509ParseAndVerifyCertificatesWithOptions,
		}, builtin)
	})
	return allowed
})

func (p *Policy) prepareMemo() {
	p.documents, p.memo = analyse(p.Compiler), newMemo()
	p.merge = p.documents.find(mergePath)
	p.merge.isEffect = true
	for _, rule := range p.rules {
		for _, effect := range rule.effects {
			if effect.document = p.documents.find(effect.path); effect.document != nil {
				effect.document.isEffect = true
			}
			own := p.documents.find(effect.clausesPath)
			effect.isolated = own != nil && own.overrides
		}
	}
}

// addPrograms adds the config's rows to the program table.
func (p *Policy) addPrograms() (problems policyfile.Problems) {
	rows := ast.NewObject()
	for _, key := range []string{"programs", "tools"} {
		if own, isSet := terms.Child(terms.Child(p.Data, "config"), key).(ast.Object); isSet {
			rows.Insert(ast.StringTerm(key), ast.NewTerm(own))
		}
	}
	if rows.Len() == 0 {
		return nil
	}
	text, err := terms.AppendJSON(nil, rows)
	if err == nil {
		p.programs, err = actions.Builtin().With(text)
	}
	faults := []error{err}
	if joined, isJoined := err.(interface{ Unwrap() []error }); isJoined {
		faults = joined.Unwrap()
	}
	for _, fault := range faults {
		if violation, hasPath := errors.AsType[schemas.Violation](fault); hasPath {
			problems = append(problems, p.Source.Locate(append([]string{"config"}, violation.Path...), "config."+violation.Error()))
		} else if fault != nil {
			problems = append(problems, p.Source.Locate([]string{"config"}, fault.Error()))
		}
	}
	return problems
}

// applySetup asks the policy for the settings that Go acts on.
func (p *Policy) applySetup() error {
	value, err := p.constant(ast.MustParseTerm("data.tmpolicy.setup"))
	if err == nil {
		err = terms.Decode(value, &p.Setup)
	}
	if err != nil {
		return fmt.Errorf("reading the config: %w", err)
	}
	p.rules = slices.DeleteFunc(p.rules, func(r *rule) bool { return slices.Contains(p.DisabledRules, r.name) })
	return nil
}

// constant evaluates an expression that needs no input.
func (p *Policy) constant(expression *ast.Term) (ast.Value, error) {
	return p.Query(context.Background(), expression, nil)
}
