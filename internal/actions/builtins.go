package actions

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tmpolicy/tmpolicy/internal/actions/disk"
	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// builtin follows a command that changes the shell itself. It reports whether the row names one.
func (c *command) builtin() (result *outcome, done bool) {
	st := c.st
	switch c.row.Grammar {
	case "cd":
		return new(c.cd(st)), true
	case "pushd":
		stack, _ := st.list(folderStack)
		return new(c.cd(st.withList(folderStack, append(slices.Clip(stack[max(0, len(stack)-maxDepth):]), st.cwd)))), true
	case "popd":
		if stack, _ := st.list(folderStack); len(stack) > 0 {
			st = st.withList(folderStack, stack[:len(stack)-1])
			st.cwd = stack[len(stack)-1]
		}
	case "exit":
		return &outcome{}, true
	case "eval":
		return new(c.eval()), true
	case "source":
		return new(c.source()), true
	case "same-shell":
		if len(c.Operands) == 0 || !c.Operands[0].Role.Has(table.Command) {
			return nil, false
		}
		return new(c.start(c.args[c.Operands[0].Index:])), true
	case "trap":
		if len(c.Operands) > 1 && c.Operands[0].Text != "-" {
			c.evaluate(c.Operands[0].Text, st, c.shellScope())
		}
	case "read":
		return new(either(c.read())), true
	default:
		if st, done = c.bookkeeping(); !done {
			return nil, false
		}
	}
	return new(succeeded(st)), true
}

// bookkeeping follows the builtins that only set names.
func (c *command) bookkeeping() (st state, done bool) {
	st = c.st
	switch c.row.Grammar {
	case "export", "alias":
		for _, operand := range c.Operands {
			if name, value, ok := strings.Cut(operand.Text, "="); ok && c.row.Grammar == "alias" {
				st = c.assign(st, aliasPrefix+name, value)
			} else if ok {
				if c.sc.dialect == cmdShell {
					name = strings.ToUpper(name)
				}
				st = c.assign(st, name, value).with(exportedPrefix+name, true)
			}
		}
	case "unset":
		for _, operand := range c.Operands {
			if st = st.without(functionPrefix + operand.Text); !c.Has("-f") {
				st = c.assign(st, operand.Text, "").without(exportedPrefix + operand.Text)
			}
		}
	case "set":
		if len(c.Operands) > 0 || c.Dashes >= 0 {
			st = st.withList(parameters, c.operandTexts())
		}
	case "shift":
		if items, known := st.list(parameters); known && !slices.ContainsFunc(items, hasHole) {
			count, err := strconv.Atoi(append(c.operandTexts(), "1")[0])
			if st = st.withList(parameters, items[max(0, min(count, len(items))):]); err != nil {
				st = st.without(parameters)
			}
		}
	case "shopt":
		for _, operand := range c.Operands {
			if c.Has("-s") {
				st = c.assign(st, optionPrefix+operand.Text, "")
			}
		}
	default:
		// "printf -v NAME" prints into a variable.
		if name, ok := c.Value("-v"); ok && c.Prints == "format" {
			return c.assign(st, name, c.formatted()), true
		}
		return st, false
	}
	return st, true
}

func (c *command) operandTexts() []string {
	list := make([]string, len(c.Operands))
	for i, operand := range c.Operands {
		list[i] = operand.Text
	}
	return list
}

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

func (c *command) eval() outcome {
	text := strings.Join(c.operandTexts(), " ")
	for _, given := range c.Options { // Invoke-Expression -Command
		if given.Role.Has(table.Shell) {
			text = strings.Join(given.Values, " ")
		}
	}
	if text == "" && c.Input.Has(table.Shell) {
		c.readInput()
		return either(c.st)
	}
	c.noteComputed(text)
	sc := c.shellScope()
	sc.env = c.sc.env
	return c.evaluate(text, c.st, sc)
}

func (c *command) source() outcome {
	if len(c.Operands) == 0 {
		return either(c.st)
	}
	name := c.Operands[0].Text
	if c.script(name, c.args[c.Operands[0].Index+1:]); isStdin(name) {
		c.readInput()
	} else if !c.sc.remote {
		c.file(c.args[c.Operands[0].Index], table.Read, c.at)
	}
	c.started = false
	return succeeded(c.st)
}

// read takes one line from the input, and gives its words to the variables.
func (c *command) read() state {
	names := c.operandTexts()
	if len(names) == 0 {
		names = []string{"REPLY"}
	}
	if array, ok := c.Value("-a"); ok {
		names = append(names, array)
	}
	line := ""
	if in := c.sc.in; in != nil && !c.Has("-u") {
		var rest string
		line, rest, _ = strings.Cut(in.text(), "\n")
		if !onlyHoles(line) {
			in.pieces = []string{rest}
		}
	}
	// The variables of a builtin that has no -r, such as mapfile and getopts, are always unknown.
	exact := line != "" && !hasHole(line) && c.row.Options["-r"] != nil && !c.Has("-a", "-d", "-n", "-N") && (len(names) == 1 || len(c.sc.env) == 0 && !c.st.has("IFS"))
	st := c.st
	for i, name := range names {
		value := strings.TrimSpace(line)
		switch h, _, _ := c.leadingHole(line); {
		case !syntax.ValidName(name):
			continue
		case !exact:
			value = c.newHole(hole{source: "$" + name, fedBy: c.fedBy, found: h.found, fromInput: true})
		case i < len(names)-1:
			cut := strings.IndexAny(value+" ", " \t")
			value, line = value[:cut], value[cut:]
		}
		st = c.assign(st, name, value)
	}
	return st
}
