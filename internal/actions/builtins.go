package actions

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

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
			c.trap()
		}
	case "read":
		if in := c.sc.in; in != nil && in.text() == "" {
			return &outcome{failed: []state{c.read()}}, true
		}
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
		onlyFunctions := c.Has("-f")
		for _, operand := range c.Operands {
			if st = st.without(functionPrefix + operand.Text); !onlyFunctions {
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
		if c.Has("-s") {
			for _, operand := range c.Operands {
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

var variableUse = regexp.MustCompile(`\$\{?([A-Za-z_]\w*)`)

// trap notes a command for the end of the line. If its variables are set already, it could run at once too.
func (c *command) trap() {
	c.sc.repeated, c.traps = true, append(c.traps, c)
	text := c.Operands[0].Text
	if !slices.ContainsFunc(variableUse.FindAllStringSubmatch(text, -1), func(use []string) bool { return !c.st.has(use[1]) }) && !c.st.has(functionPrefix+text) {
		c.evaluate(text, c.st, c.shellScope())
	}
}

// springTraps follows the traps that a line has set, in the states that it ends in.
func (a *analysis) springTraps(from int, end outcome) {
	traps := slices.Clone(a.traps[from:])
	a.traps = a.traps[:from]
	for _, c := range traps {
		states := a.join(end.ok, end.failed)
		if len(states) == 0 {
			states = []state{c.st}
		}
		for _, st := range states {
			c.evaluate(c.Operands[0].Text, st, c.shellScope())
		}
	}
}

func (c *command) source() outcome {
	if len(c.Operands) == 0 {
		return either(c.st)
	}
	name := c.Operands[0].Text
	if c.script(name, c.args[c.Operands[0].Index+1:]); isStdin(name) {
		c.readInput()
	} else if !c.sc.remote {
		c.file(c.args[c.Operands[0].Index], table.Read|table.Quiet, c.at)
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
