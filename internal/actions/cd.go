package actions

import (
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/disk"
)

// cd moves the shell. A folder that is missing gives a second state, in which it has stayed.
func (c *command) cd(st state) outcome {
	to := c.at.cwd // an option such as -Path has moved it
	switch {
	case len(c.Operands) > 0 && c.Operands[0].Text == "-":
		if previous, ok := st.list("OLDPWD"); ok && len(previous) == 1 {
			to = previous[0]
		} else {
			to = c.newHole(hole{source: "$OLDPWD"})
		}
	case len(c.Operands) > 0:
		to = c.enter(c.Operands[len(c.Operands)-1].Text)
	case to == st.cwd && c.sc.dialect != cmdShell:
		if to = c.homeOf(""); st.has("HOME") {
			home, _ := st.list("HOME")
			to = c.locate(strings.Join(home, ""), c.at)
		}
	}
	if !c.spend(len(to)) {
		return either(st)
	}
	moved := c.assign(st, "OLDPWD", st.cwd).without("PWD")
	moved.cwd = to
	// After a cd that fails, the next command runs where the shell stood.
	if !hasHole(to) && !c.sc.remote && c.kindOf(to) != disk.Folder && c.kindOf(st.cwd) == disk.Folder && !c.mayHaveMade(to) {
		return outcome{ok: []state{moved}, failed: []state{c.st}}
	}
	return succeeded(moved)
}

// enter returns the folder that cd arrives in. It drops ".." by name, as the shell does unless that leads nowhere.
func (c *command) enter(name string) string {
	joined, to := c.joined(name, c.at), c.locate(name, c.at)
	if !hasHole(joined) && (c.Has("-P") || c.kindOf(to) != disk.Folder && c.kindOf(joined) == disk.Folder) {
		return c.disk.Real(joined, true)
	}
	return to
}

// mayHaveMade reports whether an earlier command of the call wrote a folder or one above it, or named it.
func (c *command) mayHaveMade(folder string) bool {
	for ; c.kindOf(folder) != disk.Folder && disk.Parent(folder) != folder; folder = disk.Parent(folder) {
		if _, written := c.written[folder]; written || !c.spend(len(folder)+wordCost*c.index) {
			return true
		}
		name := folder[strings.LastIndexByte(folder, '/')+1:]
		if slices.ContainsFunc(c.Actions[:c.index], func(action Action) bool {
			return action.Kind == KindRun && !action.Builtin && slices.ContainsFunc(action.Argv, func(text string) bool { return strings.Contains(text, name) })
		}) {
			return true
		}
	}
	return false
}
