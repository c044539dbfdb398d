package policyfile

import (
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/policies"
)

// RulesPath is the package below which each rule has its own.
var RulesPath = ast.MustParseRef("data.tmpolicy.rules")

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

// Modules returns the team's modules, and the built-in ones that they do not replace.
func (s Source) Modules() (map[string]*ast.Module, Problems) {
	modules := maps.Clone(builtinModules())
	var problems Problems
	for _, name := range s.Names() {
		if !isModule(name) {
			continue
		}
		module, err := ParseModule(name, s.Files[name])
		if err != nil {
			problems = append(problems, RegoProblems(name, err)...)
			continue
		}
		for builtinName, builtin := range builtinModules() {
			if !builtin.Package.Equal(module.Package) {
				continue
			}
			if !builtin.Package.Path.HasPrefix(RulesPath) {
				problems = append(problems, ProblemAt(module.Package.Location, "%s is built in; choose another name", module.Package))
			}
			delete(modules, builtinName)
		}
		modules[name] = module
	}
	return modules, problems
}

// IsBuiltin reports whether one of the Modules is tmpolicy's own. A team's file may have the same name.
func IsBuiltin(module *ast.Module, name string) bool {
	return builtinModules()[name] == module
}

// Builtins returns the text of the built-in files that the folder does not replace, by path below it.
// It reads only the package lines, so the folder need not load.
func (s Source) Builtins() map[string]string {
	var own []*ast.Package
	for name, text := range s.Files {
		if declared, err := ast.ParsePackage(packageLine.FindString(text)); err == nil && isModule(name) && declared.Path.HasPrefix(RulesPath) {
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
