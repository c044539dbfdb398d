package lint

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/types"

	"github.com/tmpolicy/tmpolicy/internal/base/suggest"
	"github.com/tmpolicy/tmpolicy/internal/base/terms"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
	"github.com/tmpolicy/tmpolicy/schemas"
)

// foreignEffects are what other Rego tools act on, with what to write here.
var foreignEffects = map[string]string{
	"allow":     "a call is allowed unless a rule adds to deny or ask",
	"violation": `did you mean "deny"?`,
	"warn":      `did you mean "ask" or "advice"?`,
}

// checkEffects finds the clauses that look like decisions, but that the engine would not act on.
func (l *Linter) checkEffects(module *ast.Module) {
	path := module.Package.Path
	isRule := path.HasPrefix(policyfile.RulesPath)
	for _, clause := range module.Rules {
		name := clause.Head.Ref()[0].String()
		isSet := clause.Head.RuleKind() == ast.MultiValue
		isEffect := slices.Contains(effects.Names(), name)
		switch {
		case isRule && isEffect:
			if isSet {
				l.checkItem(name, clause)
				l.checkReach(name, clause)
			}
		case !couldDecide(clause.Head), strings.HasPrefix(name, "_"), strings.HasPrefix(name, "test_"):
		case l.isRead(path.Append(ast.StringTerm(name))):
		case isRule:
			l.reportUnread(name, clause)
		case isEffect || isSet && effectThatFits(clause) != "":
			last, _ := terms.NameAt(path, len(path)-1)
			l.fail(module.Package.Location, "nothing reads this package's %s, since it is no rule; did you mean `package tmpolicy.rules.%s`?", name, last)
		}
	}
}

// couldDecide reports whether a head is a set or a condition, rather than a function or a constant.
func couldDecide(head *ast.Head) bool {
	if head.RuleKind() == ast.MultiValue || len(head.Args) > 0 {
		return len(head.Args) == 0
	}
	_, isComprehension := head.Value.Value.(*ast.SetComprehension)
	return isComprehension || head.Value.Equal(ast.BooleanTerm(true))
}

// isRead reports whether any of the team's references could lead to a document.
func (l *Linter) isRead(path ast.Ref) bool {
	return slices.ContainsFunc(l.reads, func(ref ast.Ref) bool {
		for i := 1; i < min(len(ref), len(path)); i++ {
			if _, isName := terms.NameAt(ref, i); isName && !ref[i].Equal(path[i]) {
				return false
			}
		}
		return ref[0].Equal(path[0])
	})
}

func (l *Linter) reportUnread(name string, clause *ast.Rule) {
	const unread = "%s is not an effect, and nothing reads it"
	if advice := foreignEffects[name]; advice != "" {
		l.fail(clause.Location, unread+"; %s", name, advice)
	} else if i := slices.IndexFunc(effects.Names(), func(effect string) bool { return isSwap(name, effect) }); i >= 0 {
		l.fail(clause.Location, unread+"; did you mean %q?", name, effects.Names()[i])
	} else if hint := suggest.Hint(name, effects.Names()); hint != "" {
		l.fail(clause.Location, unread+"%s", name, hint)
	} else if effect := effectThatFits(clause); effect != "" {
		l.fail(clause.Location, unread+"; did you mean %q?", name, effect)
	} else {
		l.warn(clause.Location, unread+"; the effects are %s", name, strings.Join(effects.Names(), ", "))
	}
}

// effectThatFits returns the first effect whose items are like the one that a clause writes out.
func effectThatFits(clause *ast.Rule) string {
	if item := itemOf(clause); item != nil {
		for _, effect := range effects.Names() {
			if violations, known := misfits(effect, item); known && len(violations) == 0 {
				return effect
			}
		}
	}
	return ""
}

func (l *Linter) checkItem(effect string, clause *ast.Rule) {
	item := itemOf(clause)
	violations, _ := misfits(effect, item)
	if len(violations) == 0 {
		return
	}
	var messages []string
	for _, violation := range violations {
		violation.Path = violation.Path[2:] // below the effect and the index
		messages = append(messages, violation.Error())
	}
	if _, isObject := item.Value.(ast.Object); !isObject {
		needs, _ := misfits(effect, ast.ObjectTerm())
		messages = append(messages, needs[0].Message)
	}
	l.fail(item.Location, "wrong shape for an item of %s: %s", effect, strings.Join(messages, "; "))
}

// itemOf returns what a clause adds to its set, looking through `item := …`. It is nil for other clauses.
func itemOf(clause *ast.Rule) *ast.Term {
	item := clause.Head.Key
	for _, expr := range clause.Body {
		if item != nil && expr.IsAssignment() && len(expr.Operands()) == 2 && expr.Operand(0).Equal(item) {
			return expr.Operand(1)
		}
	}
	return item
}

// misfits checks as much of an item as is known before it runs, and says whether any is.
func misfits(effect string, item *ast.Term) (violations []schemas.Violation, known bool) {
	var value any
	var computed []string
	switch literal := item.Value.(type) {
	case ast.Object:
		fields := map[string]any{}
		for _, key := range literal.Keys() {
			name, ok := key.Value.(ast.String)
			if !ok {
				return nil, false
			}
			field, err := ast.JSON(literal.Get(key).Value)
			if fields[string(name)] = field; err != nil {
				computed = append(computed, string(name))
			}
		}
		value = fields
	case *ast.Array, ast.Set:
		value = []any{}
	case *ast.TemplateString:
		value = ""
	case ast.Call:
		if builtin := ast.BuiltinMap[literal[0].String()]; builtin == nil || types.Compare(builtin.Decl.Result(), types.S) != 0 {
			return nil, false
		}
		value = ""
	default:
		var err error
		if value, err = ast.JSON(literal); err != nil {
			return nil, false
		}
	}
	return slices.DeleteFunc(schemas.Output.Check(map[string]any{effect: []any{value}}), func(v schemas.Violation) bool {
		return len(v.Path) > 2 && slices.Contains(computed, v.Path[2]) && !strings.HasPrefix(v.Message, "unknown key")
	}), true
}
