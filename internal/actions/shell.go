package actions

import (
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// shell follows one parsed POSIX command line.
type shell struct {
	*analysis
	source string
	// functions lists those that the line defines.
	functions []*function
}

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// line follows a command line in the scope's dialect.
func (a *analysis) line(text string, st state, sc scope) outcome {
	if strings.TrimSpace(text) == "" || !a.spend(len(text)) {
		return succeeded(st)
	}
	if sc.depth > maxDepth {
		a.giveUp(text, sc)
		return either(st)
	}
	switch sc.dialect {
	case powerShell:
		return a.powerShell(text, st, sc)
	case cmdShell:
		return a.cmdLine(text, st, sc)
	}
	parser := parsers.Get().(*syntax.Parser)
	file, err := parser.Parse(strings.NewReader(text), "")
	if len(text) < 4096 { // a parser holds on to what it last read
		parsers.Put(parser)
	}
	if err != nil {
		if zsh, zshErr := syntax.NewParser(syntax.Variant(syntax.LangZsh)).Parse(strings.NewReader(text), ""); zshErr == nil {
			file, err = zsh, nil
		}
	}
	statements := file.Stmts
	if err != nil {
		a.giveUp(text, sc)
		statements = linesBefore(text, err)
	}
	sh, traps := &shell{analysis: a, source: text}, len(a.traps)
	result := sh.list(statements, []state{st}, sc)
	a.springTraps(traps, result)
	sh.uncalledFunctions(sc)
	return result
}

// linesBefore returns the whole statements above a syntax error, which a shell runs before it meets the error.
func linesBefore(text string, err error) []*syntax.Stmt {
	failure, ok := err.(syntax.ParseError) //nolint:errorlint // the parser does not wrap it
	if !ok {
		return nil
	}
	end := strings.LastIndexByte(text[:min(int(failure.Pos.Offset()), len(text))], '\n')
	file, err := syntax.NewParser().Parse(strings.NewReader(text[:end+1]), "")
	if err != nil {
		return nil
	}
	return file.Stmts
}

func (sh *shell) list(statements []*syntax.Stmt, in []state, sc scope) outcome {
	result, exited := outcome{ok: in}, false
	for _, statement := range statements {
		// What follows an exit is still reported, though no state comes of it.
		if next := sh.join(result.ok, result.failed); len(next) > 0 {
			in = next
		} else {
			exited = true
		}
		result = sh.statement(statement, in, sc)
	}
	if exited {
		return outcome{}
	}
	return result
}

func (sh *shell) statement(statement *syntax.Stmt, in []state, sc scope) (result outcome) {
	if !sh.spend(stepCost * len(in)) {
		return either(in...)
	}
	sc.repeated = sc.repeated || len(in) > 1
	call, simple := statement.Cmd.(*syntax.CallExpr)
	if simple || len(statement.Redirs) > 0 {
		for _, st := range in {
			var one outcome
			if simple {
				one = sh.call(call, statement.Redirs, st, sc)
			} else {
				inner, targets := sh.redirect(statement.Redirs, st, sc)
				one = sh.compound(statement.Cmd, []state{st}, inner)
				sh.reportRedirections(targets, st, inner)
			}
			result = outcome{sh.join(result.ok, one.ok), sh.join(result.failed, one.failed)}
		}
	} else {
		result = sh.compound(statement.Cmd, in, sc)
	}
	switch {
	case statement.Background, statement.Coprocess, statement.Disown:
		return outcome{ok: in}
	case statement.Negated:
		return outcome{result.failed, result.ok}
	}
	return result
}

func (sh *shell) compound(command syntax.Command, in []state, sc scope) outcome {
	switch command := command.(type) {
	case nil:
		return outcome{ok: in}
	case *syntax.Block:
		return sh.list(command.Stmts, in, sc)
	case *syntax.Subshell:
		sh.list(command.Stmts, in, sc)
		return either(in...)
	case *syntax.BinaryCmd:
		return sh.chain(command, in, sc)
	case *syntax.IfClause:
		return sh.branches(command, in, sc)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			return sh.statement(command.Stmt, in, sc)
		}
	}
	var after []state
	for _, st := range in {
		after = sh.join(after, sh.clause(command, st, sc))
	}
	if _, declares := command.(*syntax.DeclClause); declares {
		return outcome{ok: after}
	}
	return either(after...)
}

// clause follows a command that has words of its own to expand, and so takes one state at a time.
func (sh *shell) clause(command syntax.Command, st state, sc scope) []state {
	after := []state{st}
	switch command := command.(type) {
	case *syntax.DeclClause:
		return []state{sh.declare(command, st, sc)}
	case *syntax.FuncDecl:
		return []state{sh.define(command, st, sc)}
	case *syntax.ForClause:
		return sh.forLoop(command, st, sc)
	case *syntax.WhileClause:
		return sh.whileLoop(command, st, sc)
	case *syntax.CaseClause:
		sh.substitutions(command.Word, st, sc)
		for _, item := range command.Items {
			for _, pattern := range item.Patterns {
				sh.substitutions(pattern, st, sc)
			}
			result := sh.list(item.Stmts, []state{st}, sc)
			after = sh.join(after, result.ok, result.failed)
		}
	default:
		sh.substitutions(command, st, sc)
	}
	return after
}

// chain follows commands joined by &&, || and pipes. The tree leans left, so a loop keeps a long chain off the stack.
func (sh *shell) chain(command *syntax.BinaryCmd, in []state, sc scope) outcome {
	piped := func(op syntax.BinCmdOperator) bool { return op == syntax.Pipe || op == syntax.PipeAll }
	links := []*syntax.BinaryCmd{command}
	for {
		left := links[len(links)-1].X
		inner, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || left.Negated || len(left.Redirs) > 0 || piped(inner.Op) != piped(command.Op) {
			break
		}
		links = append(links, inner)
	}
	slices.Reverse(links)
	if piped(command.Op) {
		for _, st := range in {
			sh.pipeline(links, st, sc)
		}
		return either(in...)
	}
	result := sh.statement(links[0].X, in, sc)
	for _, link := range links {
		result = sh.andOr(result, link.Op == syntax.AndStmt, in, func(from []state) outcome { return sh.statement(link.Y, from, sc) })
	}
	return result
}

func (sh *shell) pipeline(links []*syntax.BinaryCmd, st state, sc scope) {
	stage, next := sc, links[0].X
	for _, link := range links {
		stage.out = &stream{}
		sh.statement(next, []state{st}, stage)
		stage.in, next = stage.out, link.Y
	}
	stage.out = sc.out
	sh.statement(next, []state{st}, stage)
}

// andOr follows the right side of && or ||. One that seems out of reach is still reported.
func (a *analysis) andOr(left outcome, and bool, before []state, right func([]state) outcome) outcome {
	from, other := left.ok, left.failed
	if !and {
		from, other = other, from
	}
	if len(from) == 0 {
		if len(other) == 0 {
			other = before
		}
		result := right(other)
		if !and { // the writer expects the left side to fail at times
			left.ok = a.join(left.ok, result.ok, result.failed)
		}
		return left
	}
	result := right(from)
	if and {
		return outcome{result.ok, a.join(result.failed, other)}
	}
	return outcome{a.join(other, result.ok), result.failed}
}

func (sh *shell) branches(clause *syntax.IfClause, in []state, sc scope) outcome {
	var after []state
	for ; clause != nil; clause = clause.Else {
		test := sh.list(clause.Cond, in, sc)
		if len(test.ok) == 0 {
			test.ok = in
		}
		result := sh.list(clause.Then, test.ok, sc)
		after = sh.join(after, result.ok, result.failed)
		if len(clause.Cond) == 0 { // the final else
			return either(after...)
		}
		if len(test.failed) > 0 {
			in = test.failed
		}
	}
	return either(sh.join(after, in)...)
}
