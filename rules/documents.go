package rules

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// passingFields differ from one event to the next, so whatever reads them is not worth remembering.
var passingFields = []string{"args", "call", "commands", "paths", "text"}

// document is a Rego rule or function, with all that its value can depend on besides its
// arguments and the folder's data. That takes in whatever it refers to.
type document struct {
	// fields are the fields of input that it reads. lasting stands for all but the passingFields.
	fields  []*ast.Term
	lasting bool
	graph   bool
	// fleeting says that its value is not to be remembered.
	fleeting bool
	// isEffect says that the evaluator remembers it, without going through OPA.
	isEffect bool

	clauses  []*ast.Rule
	resolved bool
	children map[ast.String]*document
}

// analyse returns the tree of a policy's documents, by path below data.
func analyse(compiler *ast.Compiler) *document {
	a := analysis{compiler: compiler, root: &document{}, of: map[*ast.Rule]*document{}}
	for _, module := range compiler.Modules {
		for _, clause := range module.Rules {
			a.add(clause)
		}
	}
	for _, doc := range a.of {
		a.resolve(doc)
	}
	for _, doc := range a.of {
		// A key may hold the output of other clauses, and `with` may change what anything means.
		doc.fleeting = doc.fleeting || doc.children != nil || a.replacesData
	}
	return a.root
}

// find returns the document at a path that starts with data, or nil.
func (d *document) find(path ast.Ref) *document {
	for _, step := range path[1:] {
		name, _ := step.Value.(ast.String)
		if d = d.children[name]; d == nil {
			return nil
		}
	}
	return d
}

type analysis struct {
	compiler     *ast.Compiler
	root         *document
	of           map[*ast.Rule]*document
	replacesData bool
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
	for ; clause != nil; clause = clause.Else {
		doc.clauses, a.of[clause] = append(doc.clauses, clause), doc
	}
}

// resolve ends, since Rego has no recursion.
func (a *analysis) resolve(doc *document) {
	if doc.resolved {
		return
	}
	doc.resolved = true
	fields := map[string]bool{}
	for _, clause := range doc.clauses {
		a.scan(clause, doc, fields)
		for dependency := range a.compiler.Graph.Dependencies(clause) {
			other := a.of[dependency.(*ast.Rule)]
			a.resolve(other)
			for _, field := range other.fields {
				fields[string(field.Value.(ast.String))] = true
			}
			doc.lasting, doc.graph, doc.fleeting = doc.lasting || other.lasting, doc.graph || other.graph, doc.fleeting || other.fleeting
		}
	}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		doc.fields = append(doc.fields, ast.StringTerm(field))
		doc.fleeting = doc.fleeting || slices.Contains(passingFields, field)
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
			a.replacesData = a.replacesData || !target.HasPrefix(ast.InputRootRef)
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
			calls = append(calls, node)
			if node.IsEquality() && node.Operand(1).Equal(ast.NewTerm(ast.InputRootRef)) {
				if name, ok := node.Operand(0).Value.(ast.Var); ok {
					copies = append(copies, name)
				}
			}
		case ast.Ref:
			var first ast.String
			named := len(node) > 1
			if named {
				first, named = node[1].Value.(ast.String)
			}
			switch {
			case node[0].Equal(ast.DefaultRootDocument):
				doc.graph = doc.graph || !named || first == "graph"
			case !node[0].Equal(ast.InputRootDocument):
			case named:
				fields[string(first)] = true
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
