package actions

import (
	"reflect"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// keys holds the term of each field's JSON name, made once.
var keys = func() map[string]*ast.Term {
	terms := map[string]*ast.Term{}
	for field := range reflect.TypeFor[Action]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		terms[name] = ast.StringTerm(name)
	}
	return terms
}()

// Value returns actions as Rego sees them. It equals their JSON, without the trip through it.
func Value(actions []Action) ast.Value {
	terms := make([]*ast.Term, len(actions))
	for i := range actions {
		terms[i] = ast.NewTerm(actions[i].Value())
	}
	return ast.NewArray(terms...)
}

// Value returns one action as Rego sees it.
func (a *Action) Value() ast.Value {
	o := make(object, 0, 12)
	o.text("kind", a.Kind)
	o.text("program", a.Program)
	o.list("aliases", a.Aliases, false)
	o.list("argv", a.Argv, true)
	o.text("text", a.Text)
	o.list("operands", a.Operands, true)
	o.number("dashes", a.Dashes)
	o.list("options", a.Options, true)
	if len(a.Values) > 0 {
		o.add("values", mapTerm(a.Values, listTerm))
	}
	if len(a.Spellings) > 0 {
		o.add("spellings", mapTerm(a.Spellings, ast.StringTerm))
	}
	if len(a.Env) > 0 {
		o.add("env", mapTerm(a.Env, ast.StringTerm))
	}
	o.text("cwd", a.Cwd)
	o.number("parent", a.Parent)
	o.flag("wrapper", a.Wrapper)
	o.flag("runner", a.Runner)
	o.flag("remote", a.Remote)
	o.flag("foreign", a.Foreign)
	o.flag("builtin", a.Builtin)
	o.flag("unlisted", a.Unlisted)
	o.flag("help", a.Help)
	o.list("fed_by", a.FedBy, false)
	o.text("stdin", a.Stdin)
	o.text("script", a.Script)
	o.text("code_from", a.CodeFrom)
	o.text("branch", a.Branch)
	if len(a.Mentions) > 0 {
		o.add("mentions", ast.NewTerm(Value(a.Mentions)))
	}
	o.text("path", a.Path)
	o.list("names", a.Names, false)
	o.text("zone", a.Zone)
	o.flag("recursive", a.Recursive)
	o.flag("partial", a.Partial)
	o.list("contents", a.Contents, false)
	o.flag("moved", a.Moved)
	o.flag("quiet", a.Quiet)
	o.text("glob", a.Glob)
	o.flag("computed", a.Computed)
	o.flag("guessed", a.Guessed)
	o.flag("folds_case", a.FoldsCase)
	o.text("by", a.By)
	o.text("url", a.URL)
	o.flag("loopback", a.Loopback)
	o.text("why", a.Why)
	o.list("words", a.Words, false)
	o.text("access", a.Access)
	o.flag("from_input", a.FromInput)
	return ast.NewObject(o...)
}

type object [][2]*ast.Term

func (o *object) add(key string, value *ast.Term) { *o = append(*o, [2]*ast.Term{keys[key], value}) }

func (o *object) text(key, value string) {
	if value != "" {
		o.add(key, ast.StringTerm(value))
	}
}

func (o *object) flag(key string, value bool) {
	if value {
		o.add(key, ast.InternedTerm(true))
	}
}

func (o *object) number(key string, value *int) {
	if value != nil {
		o.add(key, ast.InternedTerm(*value))
	}
}

func (o *object) list(key string, items []string, evenEmpty bool) {
	if len(items) > 0 || evenEmpty && items != nil {
		o.add(key, listTerm(items))
	}
}

func listTerm(items []string) *ast.Term {
	terms, block := make([]*ast.Term, len(items)), make([]ast.Term, len(items))
	for i, item := range items {
		block[i].Value = ast.String(item)
		terms[i] = &block[i]
	}
	return ast.ArrayTerm(terms...)
}

func mapTerm[V any](entries map[string]V, term func(V) *ast.Term) *ast.Term {
	pairs := make([][2]*ast.Term, 0, len(entries))
	for key, value := range entries {
		pairs = append(pairs, [2]*ast.Term{ast.StringTerm(key), term(value)})
	}
	return ast.ObjectTerm(pairs...)
}
