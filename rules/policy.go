// Package rules loads, validates, compiles and reloads a policy folder, and evaluates it.
package rules

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/policies"
)

// Policy is a compiled policy folder. It never changes, and is safe for concurrent use.
type Policy struct {
	Source   Source
	Revision string
	// IdleLife is how long a tree is kept after its last event.
	IdleLife time.Duration
	// LogText says that the decision log may hold prompts and arguments.
	LogText bool
	// Warnings are about settings that are valid but costly.
	Warnings []string

	compiler *ast.Compiler
	data     ast.Object
	rules    []*rule
	// mayNotStop says that Eval must not wait for a rule to stop.
	mayNotStop bool
	// What the evaluator may remember from one event to the next, and what it does.
	documents, merge *document
	memo             *otter.Cache[uint64, *memory]
	glimpsed         [glimpses]atomic.Uint64
	doubts           Problems
}

// Compile checks a folder's text and compiles it with the built-in rules. Its error is Problems.
func Compile(source Source) (*Policy, error) {
	data, problems := loadData(source)
	modules, moduleProblems := parseModules(source)
	if len(moduleProblems) > 0 {
		return nil, append(problems, moduleProblems...).under(source.Dir)
	}
	found, ruleProblems := findRules(modules)
	lint := &linter{source: source, data: data, errors: append(problems, ruleProblems...)}
	policy := &Policy{Source: source, Revision: source.revision(), compiler: lint.compile(modules), data: data, rules: found}
	if len(problems) == 0 && !policy.compiler.Failed() {
		policy.prepareMemo()
		lint.checkToolNames(policy)
		if err := errors.Join(lint.checkConfig(policy), policy.applySetup()); err != nil {
			return nil, Problems{{File: source.Dir, Message: err.Error()}}
		}
	}
	if len(lint.errors) > 0 {
		return nil, lint.errors.inOrder().under(source.Dir)
	}
	policy.doubts, policy.mayNotStop = lint.warnings, callsUnstoppable(policy.compiler)
	return policy, nil
}

func (p *Policy) prepareMemo() {
	p.documents, p.memo = analyse(p.compiler), newMemo()
	p.merge = p.documents.find(mergePath)
	p.merge.isEffect = true
	for _, rule := range p.rules {
		for _, effect := range rule.effects {
			if effect.document = p.documents.find(effect.path); effect.document != nil {
				effect.document.isEffect = true
			}
		}
	}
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

var builtinModules = sync.OnceValue(func() map[string]*ast.Module {
	modules := map[string]*ast.Module{}
	for name, text := range policies.Modules() {
		name = BuiltinDir + "/" + name
		module, err := ast.ParseModule(name, text)
		if err != nil {
			panic(err)
		}
		modules[name] = module
	}
	return modules
})

// parseModules returns the team's modules, and the built-in ones that they do not replace.
func parseModules(source Source) (map[string]*ast.Module, Problems) {
	modules := maps.Clone(builtinModules())
	var problems Problems
	for _, name := range source.names() {
		if !isModule(name) {
			continue
		}
		module, err := parseModule(name, source.Files[name])
		if err != nil {
			problems = append(problems, regoProblems(name, err)...)
			continue
		}
		for builtinName, builtin := range builtinModules() {
			if !builtin.Package.Equal(module.Package) {
				continue
			}
			if !builtin.Package.Path.HasPrefix(rulesPath) {
				problems = append(problems, problemAt(module.Package.Location, "%s is built in; choose another name", module.Package))
			}
			delete(modules, builtinName)
		}
		modules[name] = module
	}
	return modules, problems
}

// applySetup asks the policy for the settings that Go acts on.
func (p *Policy) applySetup() error {
	var setup struct {
		DisabledRules []string `json:"disabled_rules"`
		IdleDays      float64  `json:"idle_days"`
		LogText       bool     `json:"log_text"`
		Warnings      []string `json:"warnings"`
	}
	value, err := p.newRun(nil, nil).query(context.Background(), setupQuery)
	if err == nil {
		err = decode(value, &setup)
	}
	if err != nil {
		return fmt.Errorf("reading the config: %w", err)
	}
	p.rules = slices.DeleteFunc(p.rules, func(r *rule) bool { return slices.Contains(setup.DisabledRules, r.name) })
	p.IdleLife = time.Duration(setup.IdleDays * float64(24*time.Hour))
	p.LogText = setup.LogText
	p.Warnings = setup.Warnings
	return nil
}

// Builtins returns the text of the built-in files that the folder does not replace, by path below it.
// It reads only the package lines, so the folder need not load.
func (s Source) Builtins() map[string]string {
	var own []*ast.Package
	for name, text := range s.Files {
		if declared, err := ast.ParsePackage(packageLine.FindString(text)); err == nil && isModule(name) && declared.Path.HasPrefix(rulesPath) {
			own = append(own, declared)
		}
	}
	used := map[string]string{}
	for name, text := range policies.Modules() {
		if name = BuiltinDir + "/" + name; !slices.ContainsFunc(own, builtinModules()[name].Package.Equal) {
			used[name] = text
		}
	}
	return used
}

var packageLine = regexp.MustCompile(`(?m)^\s*package\s+[^\s#]+`)
