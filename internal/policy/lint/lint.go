// Package lint finds what would make a policy silently do less than it says.
package lint

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
)

// Linter checks one policy folder, while it compiles and afterwards.
type Linter struct {
	source policyfile.Source
	data   ast.Object
	// Errors stop the load. Warnings are what may have been meant.
	Errors, Warnings policyfile.Problems

	// own are the team's modules, with every name resolved, and reads all the references in them.
	own   []*ast.Module
	reads []ast.Ref
	// toolNames are checked once the policy has compiled.
	toolNames []*ast.Term
}

// Query evaluates an expression under the compiled policy, without an input.
type Query func(expression *ast.Term) (ast.Value, error)

// New returns a linter for a folder and its data.
func New(source policyfile.Source, data ast.Object) *Linter {
	return &Linter{source: source, data: data}
}

// AddCompileErrors takes the compiler's errors. Where both object to a line, the linter's stays, since it has the suggestion.
func (l *Linter) AddCompileErrors(errs ast.Errors) {
	linted := l.Errors
	for _, problem := range policyfile.RegoProblems("", errs) {
		if !slices.ContainsFunc(linted, func(p policyfile.Problem) bool { return p.File == problem.File && p.Line == problem.Line }) {
			l.Errors = append(l.Errors, problem)
		}
	}
}

// CheckModules takes the modules once their names are resolved, and before the compiler rewrites them.
func (l *Linter) CheckModules(modules map[string]*ast.Module) {
	for _, name := range l.source.Names() {
		if module := modules[name]; module != nil {
			l.own = append(l.own, module)
			for _, clause := range module.Rules {
				ast.WalkRefs(clause, func(ref ast.Ref) bool {
					l.reads = append(l.reads, ref)
					return false
				})
			}
		}
	}
	if len(l.own) == 0 {
		return
	}
	documents := documentsOf(modules)
	for _, ref := range l.reads {
		l.checkReference(ref, documents)
	}
	for _, module := range l.own {
		l.checkEffects(module)
		for _, clause := range module.Rules {
			l.checkSessions(clause)
			l.checkLookups(clause)
			walkComparisons(clause, l.checkEventType)
			walkComparisons(clause, l.noteToolName)
		}
	}
}

func (l *Linter) fail(location *ast.Location, format string, args ...any) {
	l.Errors = append(l.Errors, policyfile.ProblemAt(location, format, args...))
}

func (l *Linter) warn(location *ast.Location, format string, args ...any) {
	l.Warnings = append(l.Warnings, policyfile.ProblemAt(location, format, args...))
}

// A name of this length is seldom one letter away from another by chance.
const distinctiveLength = 7

// slip returns the known name that a word is one slip of the hand away from. It is for names of
// which any may be valid, and so is stricter than suggest: cost is not host, nor lint list.
func slip(word string, known []string) (meant string, ok bool) {
	if word == "" || slices.Contains(known, word) {
		return "", false
	}
	word = strings.ToLower(word)
	for _, name := range known {
		if len(name) < 4 || word[0] != name[0] || len(word) > len(name)+1 {
			continue
		}
		distance := levenshtein.ComputeDistance(word, name)
		if distance == 0 || isSwap(word, name) || distance == 1 && (len(word) != len(name) || len(name) > 4) {
			return name, true
		}
	}
	return "", false
}

// isPlainSlip reports whether a slip cannot well be a name in its own right, as writer is beside write.
func isPlainSlip(word, meant string) bool {
	return isSwap(word, meant) || len(meant) >= distinctiveLength && !strings.HasPrefix(word, meant)
}

func isSwap(word, name string) bool {
	for i := 1; len(word) == len(name) && i < len(word); i++ {
		if word[:i-1]+word[i:i+1]+word[i-1:i]+word[i+1:] == name {
			return true
		}
	}
	return false
}
