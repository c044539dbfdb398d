package rules

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
	"github.com/open-policy-agent/opa/v1/ast"
)

// linter finds what would make a policy silently do less than it says.
type linter struct {
	source Source
	data   ast.Object
	// errors stop the load. warnings are what may have been meant.
	errors, warnings Problems

	// own are the team's modules, with every name resolved, and reads all the references in them.
	own   []*ast.Module
	reads []ast.Ref
	// toolNames are checked once the policy has compiled.
	toolNames []*ast.Term
}

// OPA's type checker writes to the types of its built-ins, which every compiler shares.
var compiling sync.Mutex

// compile compiles the modules and lints the team's. It looks at them once their names are
// resolved, and before the compiler rewrites them beyond recognition.
func (l *linter) compile(modules map[string]*ast.Module) *ast.Compiler {
	compiler := ast.NewCompiler().WithCapabilities(capabilities())
	// OPA's rule index would answer `data.graph.sessions[input.session]` by reading the whole of data.graph.
	compiler.WithVirtual(func(ref ast.Ref) bool { return ref.HasPrefix(graphPath) })
	compiler.WithStageAfterID(ast.StageResolveRefs, ast.CompilerStageDefinition{
		Name: "Lint", MetricName: "lint",
		Stage: func(c *ast.Compiler) *ast.Error {
			l.checkModules(c.Modules)
			return nil
		},
	})
	compiling.Lock()
	defer compiling.Unlock()
	if compiler.Compile(modules); compiler.Failed() {
		// Where both object to a line, the linter has the suggestion.
		linted := l.errors
		for _, problem := range regoProblems("", compiler.Errors) {
			if !slices.ContainsFunc(linted, func(p Problem) bool { return p.File == problem.File && p.Line == problem.Line }) {
				l.errors = append(l.errors, problem)
			}
		}
	}
	return compiler
}

func (l *linter) checkModules(modules map[string]*ast.Module) {
	for _, name := range l.source.names() {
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

func (l *linter) fail(location *ast.Location, format string, args ...any) {
	l.errors = append(l.errors, problemAt(location, format, args...))
}

func (l *linter) warn(location *ast.Location, format string, args ...any) {
	l.warnings = append(l.warnings, problemAt(location, format, args...))
}

// inOrder sorts by place, and drops repeats.
func (ps Problems) inOrder() Problems {
	slices.SortStableFunc(ps, func(a, b Problem) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return slices.Compact(ps)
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
