package actions

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// function is one that the line defines.
type function struct {
	shell  *shell
	body   *syntax.Stmt
	state  state
	called bool
	// running stops a function that calls itself.
	running bool
}

// call follows a simple command.
func (sh *shell) call(call *syntax.CallExpr, redirections []*syntax.Redirect, st state, sc scope) outcome {
	written := make([]word, len(call.Args))
	for i, arg := range call.Args {
		written[i].written = sh.unquote(arg)
	}
	sh.viewWords(written, sc)

	e := sh.expander(st, sc)
	assigned := st
	for _, assignment := range call.Assigns {
		assigned = sh.assignment(assignment, assigned, sc)
		if assignment.Name == nil {
			continue
		}
		if value, _ := assigned.list(assignment.Name.Value); len(value) == 1 && sh.spend(len(value[0])+8*len(sc.env)) {
			sc.env = append(slices.Clip(sc.env), assignment.Name.Value+"="+value[0])
		}
	}
	words := e.fieldsOf(call.Args, written)
	sc, targets := sh.redirect(redirections, st, sc)
	sc.fed = sh.union(sc.fed, e.fed...)
	result := succeeded(assigned)
	if len(words) > 0 {
		twice := sh.usesAssigned(call)
		sc.repeated = sc.repeated || twice
		result = sh.dispatch(words, st, sc)
		// In "D=/x rm -r $D" the shell expands $D before it sets it. The writer meant the new value, so both count.
		if twice {
			sh.dispatch(sh.expander(assigned, sc).fieldsOf(call.Args, written), st, sc)
		}
	}
	sh.reportRedirections(targets, st, sc)
	return result
}

func (sh *shell) usesAssigned(call *syntax.CallExpr) bool {
	if len(call.Assigns) == 0 {
		return false
	}
	words := sh.source[min(int(call.Args[0].Pos().Offset()), len(sh.source)):min(int(call.End().Offset()), len(sh.source))]
	return slices.ContainsFunc(call.Assigns, func(assignment *syntax.Assign) bool {
		return assignment.Name != nil && sh.spend(len(words)/8) &&
			(strings.Contains(words, "$"+assignment.Name.Value) || strings.Contains(words, "${"+assignment.Name.Value))
	})
}

// dispatch runs an alias or a function of the line, or else a program.
func (sh *shell) dispatch(words []word, st state, sc scope) outcome {
	if st.names == nil {
		return sh.run(words, st, sc)
	}
	if alias, ok := st.list(aliasPrefix + words[0].text); ok {
		// A shell that is not interactive ignores aliases, so the plain command counts too.
		sh.line(alias[0]+" "+quoteAll(texts(words[1:])), st.without(aliasPrefix+words[0].text), sc.deeper())
	}
	value, _ := st.get(functionPrefix + words[0].text)
	f, ok := value.(*function)
	if !ok {
		return sh.run(words, st, sc)
	}
	if f.running || sc.depth > maxDepth {
		sh.unknownProgram([]string{"*"}, sc)
		return either(st)
	}
	if row := sh.table.Programs[words[0].text]; row != nil && !row.Traits.Has(table.Builtin) {
		sh.run(words, st, sc) // the definition may be on a branch that is not taken
	}
	inner := st.withList(parameters, texts(words[1:]))
	for _, pair := range sc.env {
		name, value, _ := strings.Cut(pair, "=")
		inner = sh.assign(inner, name, value)
	}
	f.called, f.running = true, true
	result := f.shell.statement(f.body, []state{inner}, sc.deeper())
	f.running = false
	after := slices.Clone(sh.join(result.ok, result.failed))
	if len(after) == 0 {
		return either(st)
	}
	for i := range after {
		after[i] = after[i].without(parameters)
		if outer, ok := st.get(parameters); ok {
			after[i] = after[i].with(parameters, outer)
		}
		after = append(after, sh.leaveLocals(after[i], st))
	}
	return either(sh.join(after[len(after)/2:])...)
}

// leaveLocals gives the variables that a function declared local their outer values again.
func (sh *shell) leaveLocals(inner, outer state) state {
	inner.names.Root().WalkPrefix([]byte(localPrefix), func(key []byte, _ any) bool {
		if name := string(key[len(localPrefix):]); !outer.has(string(key)) {
			inner = inner.without(string(key)).without(name)
			if value, ok := outer.get(name); ok {
				inner = inner.with(name, value)
			}
		}
		return !sh.spend(fileCost)
	})
	return inner
}

func (sh *shell) define(declaration *syntax.FuncDecl, st state, sc scope) state {
	if declaration.Name == nil { // zsh runs a function with no name at once
		sh.statement(declaration.Body, []state{st}, sc)
		return st
	}
	f := &function{shell: sh, body: declaration.Body}
	f.state = st.with(functionPrefix+declaration.Name.Value, f)
	sh.functions = append(sh.functions, f)
	sh.spend(fileCost)
	return f.state
}

// uncalledFunctions follows the functions that the line only defines, since a later call could use them.
func (sh *shell) uncalledFunctions(sc scope) {
	for i := 0; i < len(sh.functions) && sh.work >= 0; i++ {
		if f := sh.functions[i]; !f.called {
			f.called, f.running = true, true
			sh.statement(f.body, []state{f.state.without(parameters)}, sc.deeper())
			f.running = false
		}
	}
}

func (sh *shell) assignment(assignment *syntax.Assign, st state, sc scope) state {
	if assignment.Name == nil {
		return st
	}
	e, name := sh.expander(st, sc), assignment.Name.Value
	old, known := st.list(name)
	if assignment.Append && !known {
		old = []string{sh.newHole(hole{source: "$" + name})}
	}
	switch {
	case assignment.Index != nil:
		sh.substitutions(assignment, st, sc)
		return sh.assign(st, name, sh.newHole(hole{source: "$" + name}))
	case assignment.Array != nil:
		var items []string
		if assignment.Append && sh.spend(16*len(old)) {
			items = slices.Clone(old)
		}
		for _, element := range assignment.Array.Elems {
			if element.Index != nil {
				sh.substitutions(assignment, st, sc)
				return sh.assign(st, name, sh.newHole(hole{source: "$" + name}))
			}
			items = append(items, texts(e.fields([]*syntax.Word{element.Value}))...)
		}
		return st.withList(name, items)
	case assignment.Append:
		return sh.assign(st, name, strings.Join(old, " ")+e.value(assignment.Value))
	}
	return sh.assign(st, name, e.value(assignment.Value))
}

// declare follows export, local, declare and the like, whose arguments are assignments.
func (sh *shell) declare(clause *syntax.DeclClause, st state, sc scope) state {
	sh.viewCommand(sh.sourceOf(clause), sc)
	words := []word{{text: clause.Variant.Value}}
	before, exports, refers := st, clause.Variant.Value == "export", false
	for _, arg := range clause.Args {
		var names []string
		if arg.Name != nil {
			text := arg.Name.Value
			if !arg.Naked {
				st = sh.assignment(arg, st, sc)
				value, _ := st.list(text)
				text += "=" + strings.Join(value, " ")
			}
			names, words = []string{arg.Name.Value}, append(words, word{text: text})
		} else {
			wasExporting := sh.exporting
			sh.exporting = true
			fields := sh.expander(st, sc).fields([]*syntax.Word{arg.Value})
			sh.exporting = wasExporting
			for _, w := range fields {
				words = append(words, w)
				if name, value, ok := strings.Cut(w.text, "="); ok && syntax.ValidName(name) {
					st, names = sh.assign(st, name, value), append(names, name)
				} else if strings.HasPrefix(w.text, "-") {
					exports, refers = exports || strings.Contains(w.text, "x"), refers || strings.ContainsAny(w.text, "nilu")
				}
			}
		}
		for _, name := range names {
			if refers { // the value is not the text that was assigned
				st = sh.assign(st, name, sh.newHole(hole{source: "$" + name}))
			}
			if exports {
				st = st.with(exportedPrefix+name, true)
			} else if clause.Variant.Value == "local" {
				st = st.with(localPrefix+name, true)
			}
		}
	}
	sh.run(words, before, sc)
	return st
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, text := range words {
		quoted[i] = "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
