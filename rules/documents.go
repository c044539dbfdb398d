package rules

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// passingFields differ from one event to the next, so whatever reads them is not worth remembering.
var passingFields = []string{"args", "call", "commands", "paths", "text"}

const anyCollection = ""

// document is a Rego rule or function, with all that its value can depend on besides its
// arguments and the folder's data. That takes in whatever it refers to.
type document struct {
	// fields are the fields of input that it reads. lasting stands for all but the passingFields.
	fields  []*ast.Term
	lasting bool
	// collections are those of data.graph that it reads, or anyCollection.
	collections map[string]bool
	// fleeting says that its value is not to be remembered.
	fleeting bool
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
		a.scan(clause, doc, a.fields[doc])
		for dependency := range compiler.Graph.Dependencies(clause) {
			a.refers[doc] = append(a.refers[doc], a.of[dependency.(*ast.Rule)])
		}
	}
	for doc := range a.fields {
		a.resolve(doc)
		doc.fleeting = doc.fleeting || a.unsafe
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
	// unsafe says that nothing is to be remembered, as when `with` may change what anything means.
	unsafe bool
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
		doc.lasting, doc.fleeting = doc.lasting || other.lasting, doc.fleeting || other.fleeting
	}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		doc.fields = append(doc.fields, ast.StringTerm(field))
		doc.fleeting = doc.fleeting || slices.Contains(passingFields, field)
	}
}

// excludeOverlaps marks p[x] and p.a alike, since OPA caches the output of both under either's path.
func (d *document) excludeOverlaps(inside bool) {
	d.fleeting = d.fleeting || inside || d.children != nil
	for _, child := range d.children {
		child.excludeOverlaps(inside || d.clauses != nil)
	}
}

// scan notes what one clause reads by itself.
func (a *analysis) scan(clause *ast.Rule, doc *document, fields map[string]bool) {
	// The compiler turns f(input) into `x = input; f(x)`. Each such x that is used once, to pick
	// fields by name, accounts for one mention of the whole input.
	wholeInputs, uses := 0, map[ast.Var]int{}
	var copies []ast.Var
	var calls []*ast.Expr

	var visitor *ast.GenericVisitor
	visitor = ast.NewGenericVisitor(func(node any) (skip bool) {
		switch node := node.(type) {
		case *ast.With:
			target, _ := node.Target.Value.(ast.Ref)
			a.unsafe = a.unsafe || !target.HasPrefix(ast.InputRootRef)
			visitor.Walk(node.Value)
			return true
		case ast.Var:
			uses[node]++
		case *ast.Expr:
			if !node.IsCall() {
				break
			}
			builtin := ast.BuiltinMap[node.Operator().String()]
			doc.fleeting = doc.fleeting || builtin != nil && builtin.Nondeterministic
			// In the old form f(x, result), OPA may take an `else` for the value of f(x), and cache that.
			if callee := a.root.find(node.Operator()); builtin == nil && !node.Generated && callee != nil && callee.clauses != nil {
				a.unsafe = a.unsafe || len(node.Operands()) > len(callee.clauses[0].Head.Args)
			}
			calls = append(calls, node)
			if node.IsEquality() && node.Operand(1).Equal(ast.NewTerm(ast.InputRootRef)) {
				if name, ok := node.Operand(0).Value.(ast.Var); ok {
					copies = append(copies, name)
				}
			}
		case ast.Ref:
			first, named := nameAt(node, 1)
			switch {
			case node[0].Equal(ast.DefaultRootDocument):
				if !named {
					doc.collections[anyCollection] = true
				} else if collection, _ := nameAt(node, 2); first == "graph" {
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
		if name, _ := call.Operand(0).Value.(ast.Var); uses[name] == 2 && slices.Contains(copies, name) && doc.picks(call, fields) {
			wholeInputs--
		}
	}
	doc.fleeting = doc.fleeting || wholeInputs > 0
}

// mayUse reports whether a read of the graph can have gone into the document's value.
func (d *document) mayUse(read graphRead) bool {
	return len(read.path) == 0 || d.collections[anyCollection] || d.collections[read.path[0]]
}

// picks reads object.get(input, "name", …), and an object.remove of all the passingFields.
func (d *document) picks(call *ast.Expr, fields map[string]bool) bool {
	switch operand := call.Operand(1).Value.(type) {
	case ast.String:
		if call.Operator().Equal(ast.ObjectGet.Ref()) {
			fields[string(operand)] = true
			return true
		}
	case ast.Set:
		stays := func(field string) bool { return !operand.Contains(ast.StringTerm(field)) }
		if call.Operator().Equal(ast.ObjectRemove.Ref()) && !slices.ContainsFunc(passingFields, stays) {
			d.lasting = true
			return true
		}
	}
	return false
}
