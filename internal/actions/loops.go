package actions

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxTurns is how many turns of one loop are followed. For the rest, its variable is unknown.
const maxTurns = 256

func (sh *shell) forLoop(clause *syntax.ForClause, st state, sc scope) []state {
	sc.repeated = true
	body := func(in []state) outcome { return sh.list(clause.Do, in, sc) }
	loop, ok := clause.Loop.(*syntax.WordIter)
	if !ok || loop.Name == nil {
		sh.substitutions(clause.Loop, st, sc)
		return sh.repeat(st, body)
	}
	var items []string
	if len(loop.Items) > 0 {
		items = texts(sh.expander(st, sc).fields(loop.Items))
	} else if items, ok = st.list(parameters); !ok {
		items = []string{sh.newHole(hole{source: "$" + loop.Name.Value})}
	}
	return sh.each(loop.Name.Value, items, st, body)
}

// each follows a loop's body for each value of its variable.
func (a *analysis) each(name string, items []string, st state, body func([]state) outcome) []state {
	if len(items) == 0 {
		body([]state{a.assign(st, name, a.newHole(hole{source: "$" + name}))})
	}
	states := []state{st}
	for turn, item := range items {
		last := turn == maxTurns || turn > 0 && a.work < baseWork/2
		if last {
			item = a.newHole(hole{source: "$" + name, plain: !slices.ContainsFunc(items, func(item string) bool { return strings.Contains(item, "/") || hasHole(item) })})
		}
		in := make([]state, len(states))
		for i := range states {
			in[i] = a.assign(states[i], name, item)
		}
		result := body(in)
		if states = a.join(result.ok, result.failed); len(states) == 0 {
			states = in
		}
		if last {
			break
		}
	}
	return states
}

func (sh *shell) whileLoop(clause *syntax.WhileClause, st state, sc scope) []state {
	sc.repeated = true
	entered := false
	turn := func(in []state) outcome {
		test := sh.list(clause.Cond, in, sc)
		if entered && len(test.ok) == 0 && !clause.Until { // the input has run out
			return test
		}
		entered = true
		return sh.list(clause.Do, sh.join(test.ok, test.failed), sc)
	}
	unread := func() int {
		if sc.in == nil {
			return 0
		}
		return len(sc.in.text())
	}
	// A loop that reads its input turns once for each line of it.
	return sh.repeat(st, func(in []state) outcome {
		for turns := 1; ; turns++ {
			before := unread()
			result := turn(in)
			if unread() == 0 || unread() >= before || sh.work < 0 {
				return result
			}
			if turns == maxTurns {
				sc.in.pieces = []string{sh.newHole(hole{source: "*", fedBy: sc.in.from})}
			}
		}
	})
}

// repeat follows a body that runs any number of times: once as things stand, and once with all that it changes unknown.
func (a *analysis) repeat(st state, body func([]state) outcome) []state {
	result := body([]state{st})
	after := a.join([]state{st}, result.ok, result.failed)
	if len(after) > 1 || after[0] != st {
		widened := st
		for _, other := range after {
			widened = a.merge(widened, other)
		}
		body([]state{widened})
	}
	return after
}
