package lint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/base/suggest"
	"github.com/tmpolicy/tmpolicy/internal/base/terms"
	"github.com/tmpolicy/tmpolicy/internal/policy/inputs"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
	"github.com/tmpolicy/tmpolicy/schemas"
)

// What rules can read of the graph.
var (
	graphCollections = []string{"aliases", "ancestors", "calls", "children", "counts", "descendants", "facts", "running", "sessions", "usage"}
	sessionFields    = []string{
		"agent", "aliases", "announced", "background", "brief_digest", "candidates", "depth",
		"host", "id", "name", "parent", "root", "started", "status", "workspace",
	}
	sessionStatuses = []string{"cancelled", "completed", "deleted", "failed", "running"}
)

// likelyMeant has ordinary words, which a client may well send as fields of its own. So reading one is only warned of.
var likelyMeant = map[string]string{
	"branch": "signals.git.branch", "remote": "signals.git.remote", "git": "signals.git", "user": "signals.user",
	"machine": "signals.machine", "os": "signals.os", "home": "signals.home", "labels": "signals.labels", "signal": "signals",
	"action": "actions", "mode": "model", "models": "model",
}

var (
	graphPath = ast.MustParseRef("data.graph")
	// sessionLists hold sessions' entries, and ownSession is one.
	sessionLists = []ast.Ref{
		ast.MustParseRef("data.graph.sessions"),
		ast.MustParseRef("data.tmpolicy.lib.session.children"),
		ast.MustParseRef("data.tmpolicy.lib.session.running_children"),
	}
	ownSession = ast.MustParseRef("data.tmpolicy.lib.session.node")
)

// placeOf prefers the step itself, since a resolved reference may start at its import.
func placeOf(ref ast.Ref, i int) *ast.Location {
	return cmp.Or(ref[len(ref)-1].Location, ref[i].Location, ref[0].Location)
}

// documentsOf returns the path of everything that the modules define.
func documentsOf(modules map[string]*ast.Module) (paths []ast.Ref) {
	for _, module := range modules {
		for _, clause := range module.Rules {
			paths = append(paths, module.Package.Path.Extend(clause.Head.Ref()[:1]))
		}
	}
	return paths
}

func (l *Linter) checkReference(ref ast.Ref, documents []ast.Ref) {
	first, ok := terms.NameAt(ref, 1)
	switch {
	case !ok:
	case ref.HasPrefix(ast.InputRootRef):
		if meant := likelyMeant[first]; meant != "" {
			l.warn(placeOf(ref, 1), "hosts send no field %q; did you mean input.%s? (Read a field of your own with object.get.)", first, meant)
		} else if meant, ok := slip(first, inputs.Names()); ok {
			l.fail(placeOf(ref, 1), "events have no field %q; did you mean %q? (Read a field of your own with object.get.)", first, meant)
		}
	case ref.HasPrefix(graphPath):
		if name, ok := terms.NameAt(ref, 2); ok && !slices.Contains(graphCollections, name) {
			l.fail(placeOf(ref, 2), "data.graph has no %q%s", name, suggest.HintOrList(name, graphCollections))
		}
	case !ref.HasPrefix(ast.DefaultRootRef):
	case first == "config":
		key, _ := terms.NameAt(ref, 2)
		if meant, ok := slip(key, schemas.Config.Fields("config")); ok && terms.Child(terms.Child(l.data, first), key) == nil {
			l.warn(placeOf(ref, 2), "the config has no %q; did you mean %q?", key, meant)
		}
	case terms.Child(l.data, first) == nil:
		l.checkDocument(ref, documents)
	}
	for i := range ref {
		if field, ok := terms.NameAt(ref, i); ok && isSession(ref[:i]) && !slices.Contains(sessionFields, field) {
			l.fail(placeOf(ref, i), "a session has no field %q%s", field, suggest.HintOrList(field, sessionFields))
		}
	}
}

// checkDocument follows a reference down the packages, until it reaches a rule or a variable.
func (l *Linter) checkDocument(ref ast.Ref, documents []ast.Ref) {
	for i := 1; ; i++ {
		name, ok := terms.NameAt(ref, i)
		if !ok {
			return
		}
		var known []string
		for _, path := range documents {
			if ref.HasPrefix(path) {
				return
			} else if next, ok := terms.NameAt(path, i); ok && path.HasPrefix(ref[:i]) {
				known = append(known, next)
			}
		}
		if slices.Contains(known, name) {
			continue
		}
		slices.Sort(known)
		known = slices.DeleteFunc(slices.Compact(known), func(name string) bool { return strings.HasPrefix(name, "_") })
		if i > 1 {
			l.fail(placeOf(ref, i), "%v has no %q%s", ref[:i], name, suggest.HintOrList(name, known))
		} else if meant, ok := slip(name, append(known, "config", "graph")); ok {
			l.fail(placeOf(ref, i), "data has no %q; did you mean %q?", name, meant)
		} else if slices.Contains(graphCollections, name) {
			l.fail(placeOf(ref, i), "data has no %q; did you mean data.graph.%s?", name, name)
		} else {
			l.warn(placeOf(ref, i), "no file defines data.%s; a key under `config:` is data.config.%s", name, name)
		}
		return
	}
}

func isSessionList(ref ast.Ref) bool {
	return slices.ContainsFunc(sessionLists, func(list ast.Ref) bool { return list.Equal(ref) })
}

func isSession(ref ast.Ref) bool {
	return len(ref) > 1 && (ref.Equal(ownSession) || isSessionList(ref[:len(ref)-1]))
}

// checkSessions follows `s := data.graph.sessions[id]` and `some s in session.children`.
// A name may be bound again in another scope, so only slips count.
func (l *Linter) checkSessions(clause *ast.Rule) {
	sessions := ast.NewVarSet()
	bind := func(variable, value *ast.Term, holds func(ast.Ref) bool) {
		name, isVar := variable.Value.(ast.Var)
		if ref, isRef := value.Value.(ast.Ref); isVar && isRef && holds(ref) {
			sessions.Add(name)
		}
	}
	ast.WalkExprs(clause, func(expr *ast.Expr) bool {
		if some, ok := expr.Terms.(*ast.SomeDecl); ok {
			if in, ok := some.Symbols[0].Value.(ast.Call); ok {
				bind(in[len(in)-2], in[len(in)-1], isSessionList)
			}
		} else if expr.IsAssignment() && len(expr.Operands()) == 2 {
			bind(expr.Operand(0), expr.Operand(1), isSession)
		}
		return false
	})
	ast.WalkRefs(clause, func(ref ast.Ref) bool {
		name, _ := ref[0].Value.(ast.Var)
		field, _ := terms.NameAt(ref, 1)
		if meant, ok := slip(field, sessionFields); ok && sessions.Contains(name) {
			l.fail(placeOf(ref, 1), "a session has no field %q; did you mean %q?", field, meant)
		}
		return false
	})
	walkComparisons(clause, func(ref ast.Ref, text string, at *ast.Location) {
		name, _ := ref[0].Value.(ast.Var)
		field, _ := terms.NameAt(ref, len(ref)-1)
		ofSession := isSession(ref[:len(ref)-1]) || len(ref) == 2 && sessions.Contains(name)
		if meant, ok := slip(text, sessionStatuses); ok && ofSession && field == "status" {
			l.fail(at, "no session has the status %q; did you mean %q?", text, meant)
		}
	})
}

// checkLookups finds an object.get that needs every session's entry to return one.
func (l *Linter) checkLookups(clause *ast.Rule) {
	check := func(call []*ast.Term) {
		if len(call) < 2 || !ast.ObjectGet.Ref().Equal(call[0].Value) {
			return
		}
		if ref, ok := call[1].Value.(ast.Ref); ok && ref.HasPrefix(graphPath) && len(ref) <= len(graphPath)+1 {
			l.warn(call[1].Location, "this reads all of %v, at each event; index it, as in data.graph.facts[input.session]", ref)
		}
	}
	ast.NewGenericVisitor(func(node any) bool {
		switch node := node.(type) {
		case ast.Call:
			check(node)
		case *ast.Expr:
			call, _ := node.Terms.([]*ast.Term)
			check(call)
		}
		return false
	}).Walk(clause)
}

var comparisons = []*ast.Builtin{ast.Equal, ast.NotEqual, ast.Equality, ast.Member}

// walkComparisons visits each string with which a clause compares a reference, or a call of one, alone or in a collection.
func walkComparisons(clause *ast.Rule, visit func(ref ast.Ref, text string, at *ast.Location)) {
	ast.WalkExprs(clause, func(expr *ast.Expr) bool {
		if !expr.IsCall() || len(expr.Operands()) != 2 ||
			!slices.ContainsFunc(comparisons, func(b *ast.Builtin) bool { return b.Ref().Equal(expr.Operator()) }) {
			return false
		}
		for i, operand := range expr.Operands() {
			if call, isCall := operand.Value.(ast.Call); isCall {
				operand = call[0]
			}
			ref, isRef := operand.Value.(ast.Ref)
			each := func(option *ast.Term) {
				if text, ok := option.Value.(ast.String); ok && isRef {
					visit(ref, string(text), option.Location)
				}
			}
			other := expr.Operand(1 - i)
			if collection, ok := other.Value.(interface{ Foreach(func(*ast.Term)) }); ok {
				collection.Foreach(each)
			}
			each(other)
		}
		return false
	})
}

func (l *Linter) checkEventType(ref ast.Ref, text string, at *ast.Location) {
	if !ref.Equal(policyfile.InputType.Value) {
		return
	}
	for _, violation := range schemas.Event.Check(map[string]any{"type": text, "session": "s", "tool": "t"}) {
		l.fail(at, "no event has the type %q: it %s", text, violation.Message)
	}
}
