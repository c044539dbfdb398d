package actions

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// plainVariables hold a number or a bare name, whatever the environment is.
var plainVariables = []string{"?", "$", "!", "#", "RANDOM", "SECONDS", "PPID", "BASHPID", "UID", "EUID", "USER", "LOGNAME", "HOSTNAME", "LINENO"}

// parameter returns an expansion that package expand can do, or a hole.
func (e *expander) parameter(p *syntax.ParamExp) syntax.WordPart {
	unknown := func(fedBy []string, plain bool) syntax.WordPart {
		e.substitutions(p, e.st, e.sc)
		return &syntax.Lit{Value: e.newHole(hole{source: e.sourceOf(p), fedBy: fedBy, plain: plain})}
	}
	if p.Param == nil || p.Names != 0 || p.Param.Value == "PWD" && e.st.has("PWD") || p.Flags != nil || p.Modifiers != nil {
		return unknown(nil, false)
	}
	variable, known := e.variable(e.st, p.Param.Value)
	value := variable.Str + strings.Join(variable.List, " ")
	defaults := p.Exp != nil && p.Exp.Word != nil && slices.Contains([]syntax.ParExpOperator{syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull}, p.Exp.Op)
	guards := p.Exp != nil && (p.Exp.Op == syntax.ErrorUnset || p.Exp.Op == syntax.ErrorUnsetOrNull)
	cuts := p.Slice != nil || p.Repl != nil || p.Length || p.Excl || p.Exp != nil && !defaults && !guards
	index, _ := p.Index.(*syntax.Word)
	switch {
	case !known && !defaults, !e.spend(len(value)):
		return unknown(nil, p.Length || slices.Contains(plainVariables, p.Param.Value))
	case cuts && (hasHole(value) || len(value) > 4096), p.Index != nil && (index == nil || strings.Trim(index.Lit(), "@*0123456789") != "" || index.Lit() == "" || hasHole(variable.Str)):
		return unknown(e.feeders(nil, value), p.Length)
	case p.Excl && !e.st.has(value), p.Slice != nil && (!isNumber(p.Slice.Offset) || !isNumber(p.Slice.Length)):
		return unknown(nil, false)
	}
	prepared := *p
	if p.Exp != nil {
		prepared.Exp = &syntax.Expansion{Op: p.Exp.Op, Word: e.prepareWord(p.Exp.Word)}
		if defaults { // the environment is read-only, so := is taken as :-
			prepared.Exp.Op = syntax.DefaultUnsetOrNull
		}
	}
	if p.Repl != nil {
		prepared.Repl = &syntax.Replace{All: p.Repl.All, Orig: e.prepareWord(p.Repl.Orig), With: e.prepareWord(p.Repl.With)}
	}
	if cuts {
		e.spend(commandCost) // it compiles a pattern
	}
	return &prepared
}

func isNumber(expression syntax.ArithmExpr) bool {
	w, ok := expression.(*syntax.Word)
	return expression == nil || ok && w.Lit() != "" && strings.Trim(w.Lit(), "0123456789") == ""
}

func (e *expander) prepareWord(w *syntax.Word) *syntax.Word {
	if w == nil {
		return nil
	}
	return &syntax.Word{Parts: e.prepare(w.Parts)}
}
