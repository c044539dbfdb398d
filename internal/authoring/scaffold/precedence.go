package scaffold

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/actions"
	"github.com/tmpolicy/tmpolicy/rules"
)

// A host lets the last matching rule win, and a matrix the narrower, or else the stricter. Dropping the rules that
// can never win makes the two agree for the usual lists. The policy itself is asked about the rest.

func withoutOverridden(grants []grant) (live []grant) {
	for i, earlier := range grants {
		if !slices.ContainsFunc(grants[i+1:], func(later grant) bool { return later.covers(earlier.tool, earlier.pattern) }) {
			live = append(live, earlier)
		}
	}
	return live
}

// covers reports whether a grant applies to a call, or to all the calls that two globs describe.
func (g grant) covers(tool, subject string) bool {
	return matches(g.tool, tool) && (matches(g.pattern, subject) || matches(strings.TrimSuffix(g.pattern, " *"), subject))
}

// meets returns a call to which both grants apply.
func (g grant) meets(other grant) (tool, subject string, ok bool) {
	tool, toolsMeet := commonText(g.tool, other.tool, true)
	subject, patternsMeet := commonText(g.pattern, other.pattern, true)
	return tool, subject, toolsMeet && patternsMeet
}

func matches(glob, text string) bool {
	_, ok := commonText(glob, text, false)
	return ok
}

// commonText finds a text that a glob and another text, which may be a glob too, both match.
func commonText(glob, other string, otherIsGlob bool) (string, bool) {
	a, b, tried := []rune(glob), []rune(other), map[[2]int]bool{}
	var from func(i, j int, text string) (string, bool)
	from = func(i, j int, text string) (string, bool) {
		if i == len(a) && j == len(b) {
			return text, true
		}
		if tried[[2]int{i, j}] {
			return "", false
		}
		tried[[2]int{i, j}] = true
		starA, starB := i < len(a) && a[i] == '*', otherIsGlob && j < len(b) && b[j] == '*'
		type move struct {
			possible bool
			i, j     int
			adds     []rune
		}
		moves := []move{{starA, i + 1, j, nil}, {starB, i, j + 1, nil}}
		if i < len(a) && j < len(b) {
			moves = []move{
				{starA && starB, i + 1, j + 1, []rune("x")},
				{starA && starB, i + 1, j, []rune("x")}, {starA && starB, i, j + 1, []rune("x")}, moves[0], moves[1],
				{starA && !starB, i, j + 1, b[j : j+1]},
				{starB && !starA, i + 1, j, a[i : i+1]},
				{!starA && b[j] != '*' && (a[i] == '?' || a[i] == b[j]), i + 1, j + 1, b[j : j+1]},
				{!starA && otherIsGlob && b[j] == '?', i + 1, j + 1, a[i : i+1]},
			}
		}
		for _, m := range moves {
			if m.possible {
				if found, ok := from(m.i, m.j, text+string(m.adds)); ok {
					return found, true
				}
			}
		}
		return "", false
	}
	return from(0, 0, "")
}

func hostEffect(grants []grant, tool, subject string) string {
	for _, g := range slices.Backward(grants) {
		if g.covers(tool, subject) {
			return g.effect
		}
	}
	return effects[0]
}

// compare tries a call for each rule, and for each two that disagree, and notes where the policy differs from the host.
func (im *importer) compare(ctx context.Context, policy *rules.Policy, r role) error {
	live := withoutOverridden(r.grants)
	for i, first := range live {
		for _, second := range live[i:] {
			tool, subject, ok := first.meets(second)
			if !ok || first != second && first.effect == second.effect {
				continue
			}
			got, err := policyEffect(ctx, policy, r.name, tool, subject)
			if err != nil {
				return err
			}
			if want := hostEffect(r.grants, tool, subject); got != want {
				im.caveat("role %q: a call such as %q was %s, and is now %s", r.name, tool+" "+subject, want, got)
			}
		}
	}
	return nil
}

func policyEffect(ctx context.Context, policy *rules.Policy, agent, tool, subject string) (string, error) {
	// The subject goes in the argument that the tool is gated by.
	argument := map[string]string{"bash": "command", "shell": "command", "webfetch": "url", "read": "path", "edit": "path", "write": "path"}
	args := ast.NewObject(ast.Item(ast.StringTerm(cmp.Or(argument[strings.ToLower(tool)], "agent")), ast.StringTerm(subject)))
	does := actions.Builtin().Of(actions.Call{Tool: tool, Args: []byte(args.String()), Cwd: "/project", Roots: []string{"/project"}, Home: "/home", NoDisk: true})
	call := ast.MustInterfaceToValue(map[string]string{"type": "tool.call", "session": "s", "agent": agent, "tool": tool}).(ast.Object)
	call.Insert(ast.StringTerm("args"), ast.NewTerm(args))
	call.Insert(ast.StringTerm("actions"), ast.NewTerm(actions.Value(does.Actions)))
	verdict, err := policy.Eval(ctx, call, nil)
	if err != nil {
		return "", err
	}
	if gate := engine.DecisionOf(verdict.Items).Gate; gate != nil {
		return gate.Effect, nil
	}
	return effects[0], nil
}
