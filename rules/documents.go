package rules

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/base/terms"
	"github.com/tmpolicy/tmpolicy/internal/policy/inputs"
)

// recurringPath is the input without its one-off fields. It reads the whole input, but depends only on the rest.
var recurringPath = ast.MustParseRef("data.tmpolicy.lib.inputs.recurring")

const anyCollection = ""

// document is a Rego rule or function, with all that its value can depend on besides its
// arguments and the folder's data. That takes in whatever it refers to.
type document struct {
	// fields are the fields of input that it reads. recurring stands for all that are not one-off.
	fields    []*ast.Term
	recurring bool
	// collections are those of data.graph that it reads, or anyCollection.
	collections map[string]bool
	// uncacheable says that its value is not to be remembered.
	uncacheable bool
	// overrides says that it changes what other documents mean, as `with data.x as y` does.
	overrides bool
	// isEffect says that the evaluator remembers it, without going through OPA.
	isEffect bool

	clauses  []*ast.Rule
	children map[ast.String]*document
}

// analyse returns the tree of a policy's documents, by path below data.
func analyse(compiler *ast.Compiler) *document {
	a := analysis{root: &document{}, of: map[*ast.Rule]*document{}, fields: map[*document]map[string]bool{}, refers: map[*document][]*document{}}
	for _, module := range compiler.Modules {
		for _, clause := range module.Rules {
			a.add(clause)
		}
	}
	for clause, doc := range a.of {
		if doc.recurring = clause.Ref().Equal(recurringPath); !doc.recurring {
			a.scan(clause, doc, a.fields[doc])
		}
		for dependency := range compiler.Graph.Dependencies(clause) {
			a.refers[doc] = append(a.refers[doc], a.of[dependency.(*ast.Rule)])
		}
	}
	for doc := range a.fields {
		a.resolve(doc)
	}
	a.root.excludeOverlaps(false)
	return a.root
}

// find returns the document at a path that starts with data, or nil.
func (d *document) find(path ast.Ref) *document {
	for _, step := range path[1:] {
		name, named := step.Value.(ast.String)
		if d = d.children[name]; d == nil || !named {
			return nil
		}
	}
	return d
}

type analysis struct {
	root *document
	of   map[*ast.Rule]*document
	// fields and refers hold what a document's own clauses mention.
	fields map[*document]map[string]bool
	refers map[*document][]*document
}

func (a *analysis) add(clause *ast.Rule) {
	doc := a.root
	for _, step := range clause.Ref().StringPrefix()[1:] {
		name := step.Value.(ast.String)
		if doc.children == nil {
			doc.children = map[ast.String]*document{}
		}
		if doc.children[name] == nil {
			doc.children[name] = &document{}
		}
		doc = doc.children[name]
	}
	a.fields[doc], doc.collections = map[string]bool{}, map[string]bool{}
	for ; clause != nil; clause = clause.Else {
		doc.clauses, a.of[clause] = append(doc.clauses, clause), doc
	}
}

// reach returns the documents that one refers to, at any remove, and itself. Rego has no recursion
// among clauses, but p[1] may lead to p[2], and both are in one document.
func (a *analysis) reach(doc *document, found map[*document]bool) map[*document]bool {
	if !found[doc] {
		found[doc] = true
		for _, other := range a.refers[doc] {
			a.reach(other, found)
		}
	}
	return found
}

// resolve adds to a document all that those within its reach depend on.
func (a *analysis) resolve(doc *document) {
	fields := map[string]bool{}
	for other := range a.reach(doc, map[*document]bool{}) {
		maps.Copy(fields, a.fields[other])
		maps.Copy(doc.collections, other.collections)
		doc.recurring, doc.uncacheable = doc.recurring || other.recurring, doc.uncacheable || other.uncacheable || other.overrides
		doc.overrides = doc.overrides || other.overrides
	}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		doc.fields = append(doc.fields, ast.StringTerm(field))
		doc.uncacheable = doc.uncacheable || inputs.IsOneOff(field)
	}
}

// excludeOverlaps marks p[x] and p.a alike, since OPA caches the output of both under either's path.
func (d *document) excludeOverlaps(inside bool) {
	d.uncacheable = d.uncacheable || inside || d.children != nil
	for _, child := range d.children {
		child.excludeOverlaps(inside || d.clauses != nil)
	}
}

// scan notes what one clause reads by itself.
func (a *analysis) scan(clause *ast.Rule, doc *document, fields map[string]bool) {
	// The compiler turns f(input) into `x = input; f(x)`. Each such x that is used once, in an
	// object.get of a named field, accounts for one mention of the whole input.
	wholeInputs, uses := 0, map[ast.Var]int{}
	var copies []ast.Var
	var calls []*ast.Expr

	var visitor *ast.GenericVisitor
	visitor = ast.NewGenericVisitor(func(node any) (skip bool) {
		switch node := node.(type) {
		case *ast.With:
			target, _ := node.Target.Value.(ast.Ref)
			doc.overrides = doc.overrides || !target.HasPrefix(ast.InputRootRef)
			visitor.Walk(node.Value)
			return true
		case ast.Var:
			uses[node]++
		case *ast.Expr:
			if !node.IsCall() {
				break
			}
			builtin := ast.BuiltinMap[node.Operator().String()]
			doc.uncacheable = doc.uncacheable || builtin != nil && builtin.Nondeterministic
			// In the old form f(x, result), OPA may take an `else` for the value of f(x), and cache that.
			if callee := a.root.find(node.Operator()); builtin == nil && !node.Generated && callee != nil && callee.clauses != nil {
				doc.overrides = doc.overrides || len(node.Operands()) > len(callee.clauses[0].Head.Args)
			}
			calls = append(calls, node)
			if node.IsEquality() && node.Operand(1).Equal(ast.NewTerm(ast.InputRootRef)) {
				if name, ok := node.Operand(0).Value.(ast.Var); ok {
					copies = append(copies, name)
				}
			}
		case ast.Ref:
			first, named := terms.NameAt(node, 1)
			switch {
			case node[0].Equal(ast.DefaultRootDocument):
				if !named {
					doc.collections[anyCollection] = true
				} else if collection, _ := terms.NameAt(node, 2); first == "graph" {
					doc.collections[collection] = true
				}
			case !node[0].Equal(ast.InputRootDocument):
			case named:
				fields[first] = true
			default:
				wholeInputs++
			}
		}
		return false
	})
	visitor.Walk(clause.Head)
	visitor.Walk(clause.Body)

	for _, call := range calls {
		if len(call.Operands()) < 2 {
			continue
		}
		name, _ := call.Operand(0).Value.(ast.Var)
		field, isNamed := call.Operand(1).Value.(ast.String)
		if uses[name] == 2 && slices.Contains(copies, name) && isNamed && call.Operator().Equal(ast.ObjectGet.Ref()) {
			fields[string(field)] = true
			wholeInputs--
		}
	}
	doc.uncacheable = doc.uncacheable || wholeInputs > 0
}

// mayUse reports whether a read of the graph can have gone into the document's value.
func (d *document) mayUse(read graphRead) bool {
	return len(read.path) == 0 || d.collections[anyCollection] || d.collections[read.path[0]]
}
