package actions

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// Where a shell or an interpreter gets code that the call does not show.
const (
	codeFromStdin = "stdin"
	codeFromWords = "words"
	codeFromFile  = "file"
)

// runs follows a word that is a command, a script or code. It reports whether the remaining words went with it.
func (c *command) runs(u use) (done bool) {
	rest := c.args[u.next:]
	switch {
	case u.role.Has(table.Command):
		c.start(append([]word{u.word}, rest...))
		return true
	case u.role.Has(table.Line) && u.text == "-":
	case u.role.Has(table.Line):
		words := append([]string{u.text}, texts(rest)...)
		for i, text := range words {
			if c.Row.Dialect == cmdShell && len(words) > 1 && strings.Contains(text, " ") { // cmd sees the quotes
				words[i] = `"` + text + `"`
			}
		}
		c.shellCode(strings.Join(words, " "), nil)
		return true
	case u.role.Has(table.Base64):
		c.shellCode(c.decodeCommand(u.text), nil)
	case u.role.Has(table.Shell) && u.operand:
		c.shellCode(u.text, rest)
		return true
	case u.role.Has(table.Shell):
		c.shellCode(u.text, nil)
	case u.role.Has(table.Script):
		c.script(u.text, rest)
	case u.role.Has(table.Code):
		c.noteComputed(u.text)
		c.inlineCode(u.text)
	case u.role.Has(table.Patch):
		c.hasCode = true
		c.patch(u.text, c.at)
	}
	return false
}

func (c *command) noteComputed(code string) {
	if onlyHoles(code) || len(c.feeders(nil, code)) > 0 {
		c.Actions[c.index].CodeFrom = codeFromWords
	}
}

// shellCode follows a command line that the command hands to a new shell. The words after it are $0, $1 and so on.
func (c *command) shellCode(text string, rest []word) {
	c.noteComputed(text)
	st := c.newShell().withList(parameters, texts(rest[min(1, len(rest)):]))
	if len(rest) > 0 {
		st = st.with("0", rest[0].text)
	}
	c.evaluate(text, st, c.shellScope())
}

func (c *command) shellScope() scope {
	sc := c.inner()
	sc.env, c.hasCode = nil, true
	switch c.Row.Dialect {
	case "posix":
		sc.dialect = ""
	case powerShell, cmdShell:
		sc.dialect = c.Row.Dialect
	}
	return sc
}

// newShell returns the state of a new shell, which has only what was exported.
func (c *command) newShell() state {
	st := c.innerState()
	if c.Traits.Has(table.Elsewhere) {
		return st
	}
	fresh := state{cwd: st.cwd, hijacked: st.hijacked}
	for _, pair := range c.env {
		name, value, _ := strings.Cut(pair, "=")
		fresh = c.assign(fresh, name, value).with(exportedPrefix+name, true)
	}
	if st.names != nil { // "export -f" passes functions on
		st.names.Root().WalkPrefix([]byte(functionPrefix), func(key []byte, f any) bool {
			if st.has(exportedPrefix + string(key[len(functionPrefix):])) {
				fresh = fresh.with(string(key), f)
			}
			return !c.spend(wordCost)
		})
	}
	return fresh
}

// evaluate follows text as a command line, unless none of it shows.
func (c *command) evaluate(text string, st state, sc scope) outcome {
	if onlyHoles(text) {
		if c.Actions[c.index].CodeFrom == codeFromWords {
			c.viewCommand(text, sc)
		}
		c.unknownProgram([]string{"*"}, sc)
		return either(st)
	}
	return c.line(text, st, sc)
}

func isStdin(name string) bool { return name == "-" || name == "/dev/stdin" || name == "/dev/fd/0" }

// script notes the file that the command runs. One that is really a pipe is code.
func (c *command) script(name string, rest []word) {
	if isStdin(name) {
		return
	}
	c.hasCode = true
	if h, _, _ := c.leadingHole(name); h.pipe != nil {
		c.Actions[c.index].CodeFrom = codeFromWords
		c.feed(h.pipe.text())
		return
	}
	if !c.sc.remote {
		script := c.scriptPath(name, c.at)
		c.Actions[c.index].Script = script
		c.ownScript(script, rest, c.Input.Has(table.Shell))
	}
}

// ownScript follows a script that the line itself has just written, or notes which programs its text came from.
func (c *command) ownScript(script string, args []word, shell bool) {
	text := c.written[script]
	if !c.spend(len(text)) {
		return
	}
	if from := c.feeders(nil, text); len(from) > 0 {
		run := &c.Actions[c.index]
		run.CodeFrom, run.FedBy = codeFromFile, c.union(run.FedBy, from...)
	}
	first, _, _ := strings.Cut(text, "\n")
	if !shell || text == "" || onlyHoles(text) || strings.HasPrefix(first, "#!") && !strings.Contains(first, "sh") {
		return
	}
	sc := c.shellScope()
	c.started = false // running a file is no harmless wrapping
	c.line(text, c.newShell().withList(parameters, texts(args)), sc)
}

// readInput follows a command that takes its work from standard input.
func (c *command) readInput() {
	in := c.sc.in
	switch {
	case c.Input.Has(table.Patch):
		if text := c.input(c.sc); !onlyHoles(text) && !c.sc.remote {
			c.patch(text, c.at)
		} else if c.Default == "" && c.Also == nil && !c.sc.remote {
			c.unknown(Action{Why: WhyTarget, Access: KindWrite, By: c.at.by, FromInput: true})
		}
	case !c.Input.Has(table.Shell | table.Code):
	case in != nil && in.file != "" && !c.Traits.Has(table.Elsewhere):
		c.script(in.file, nil)
	case in == nil && c.Traits.Has(table.Elsewhere): // as with "ssh -N", nothing may be typed at all
	default:
		if in != nil && len(in.from) > 0 {
			c.Actions[c.index].CodeFrom = codeFromStdin
		}
		text := c.input(c.sc)
		// What is piped or typed into a shell is not in the line, and Codex fires no hook for what is typed.
		c.Unparsed = c.Unparsed || onlyHoles(text) && c.Input.Has(table.Shell) && !c.aside && !c.sc.remote && !c.Traits.Has(table.Elsewhere)
		c.feed(text)
	}
}

// feed gives a shell or an interpreter its code.
func (c *command) feed(text string) {
	if !c.Input.Has(table.Shell) {
		c.inlineCode(text)
		return
	}
	sc := c.shellScope()
	sc.in = &stream{}
	c.evaluate(text, c.newShell(), sc)
}

var quotedText = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"`)

func (c *command) inlineCode(code string) {
	c.hasCode = true
	if c.row.Grammar == "sed" {
		c.sed(code)
		return
	}
	if risky := c.Row.Risky; c.aside || !c.spend(len(code)) || risky != nil && !onlyHoles(code) && !risky.MatchString(quotedText.ReplaceAllString(code, `""`)) {
		return
	}
	c.unknown(Action{Why: WhyCode, By: c.at.by, Remote: c.sc.remote, Mentions: c.mentionedInCode(code, c.at, c.sc.remote)})
}

// hooks follows the settings and variables that the program runs as commands, such as git's core.pager.
func (c *command) hooks(uses []use) {
	if len(c.row.Hooks) == 0 {
		return
	}
	pairs := slices.Clone(c.env)
	for _, u := range uses {
		if u.role.Has(table.Setting) {
			pairs = append(pairs, u.text)
		}
	}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		// A bare name, as in GIT_PAGER=cat, can only be a pager or an editor that the system has.
		if strings.ContainsAny(value, " /;|&<>`$") && slices.ContainsFunc(c.row.Hooks, func(hook string) bool { return strings.EqualFold(hook, name) }) {
			sc := c.sc.deeper()
			sc.env, sc.in, sc.out, sc.dialect = nil, &stream{}, nil, ""
			c.line(strings.TrimPrefix(value, "!"), state{cwd: c.at.cwd}, sc)
		}
	}
}
