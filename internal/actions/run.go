package actions

import (
	"path"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// command is one simple command, while it is followed.
type command struct {
	*analysis
	*table.Parsed
	// args holds the words after the program's name.
	args []word
	name string
	row  *table.Row
	st   state
	sc   scope
	// at is where its paths start, which an option such as -C may move. top is its git working tree, if it names one.
	at  site
	top string
	// into is the folder that it unpacks or downloads into, if it names one.
	into string
	// index is the place of its run among the actions.
	index int
	env   []string
	fedBy []string
	// started says that it has run other commands, and hasCode that its words gave it its work.
	started, hasCode bool
	// named counts the operands that were paths.
	named int
}

// unlisted is the row of a program that the table lacks. Whether its short options cluster is not known.
var unlisted = &table.Row{Traits: table.SingleDash}

// run follows a program and all that it goes on to do.
func (a *analysis) run(words []word, st state, sc scope) outcome {
	if len(words) == 0 || !a.spend(commandCost+len(st.cwd)) {
		return either(st)
	}
	if sc.depth > maxDepth {
		a.giveUp(strings.Join(texts(words), " "), sc)
		return either(st)
	}
	c := &command{analysis: a, args: words[1:], st: st, sc: sc}
	folder := c.identify(words[0].text)
	if base := path.Base(words[0].written); folder != "" && !strings.Contains(words[0].written, " ") {
		a.viewWords(slices.Concat(wordsOf(base), c.args), sc)
	}
	c.at = site{cwd: st.cwd, by: a.show(c.name), dialect: sc.dialect}
	if c.row.Grammar == "find" {
		c.Parsed = &table.Parsed{Row: c.row, Dashes: -1}
		c.parseFind()
	} else {
		c.Parsed = c.row.Parse(texts(c.args))
	}
	c.move()
	c.record(words, folder)
	if c.row == unlisted {
		c.unlisted(words)
		c.print()
		return either(st)
	}
	if c.Row.Commands != nil && len(c.Operands) > 0 && hasHole(c.Operands[0].Text) {
		a.unknownProgram(c.starredWords(), sc)
	}
	unseen, before := a.unseen, len(a.Actions)
	result := c.follow()
	if run := &a.Actions[c.index]; c.started && !run.Foreign && a.unseen == unseen {
		run.Wrapper, run.Runner = c.Traits.Has(table.Wrapper), c.Traits.Has(table.Runner)
	}
	// "mkdir x && cd x" is taken to arrive. Only what tests, builds or searches is expected to fail.
	changes := slices.ContainsFunc(a.Actions[before:min(before+4, len(a.Actions))], func(action Action) bool { return action.Kind == KindWrite || action.Kind == KindDelete })
	switch {
	case result != nil:
		return *result
	case !c.Traits.Has(table.Test) && (changes || c.Traits.Has(table.Builtin)):
		return succeeded(st)
	}
	return either(st)
}

// identify finds the program's name and row, and returns the folder that it was called from.
func (c *command) identify(typed string) (folder string) {
	separators := "/"
	if c.sc.dialect != "" || c.disk.Windows {
		separators = `/\`
	}
	cut := strings.LastIndexAny(typed, separators) + 1
	folder, c.name = typed[:cut], typed[cut:]
	if at := strings.IndexByte(c.name, '@'); at > 0 && c.sc.parent != nil { // as in "npx prettier@3"
		c.name = c.name[:at]
		typed = folder + c.name
	}
	lower := strings.ToLower(c.name)
	builtins := map[string]map[string]*table.Row{powerShell: c.table.Cmdlets, cmdShell: c.table.Cmd}[c.sc.dialect]
	// A cmdlet may be written with its module, as Microsoft.PowerShell.Management\Remove-Item.
	if c.row = builtins[lower]; c.row != nil && (folder == "" || strings.HasPrefix(strings.ToLower(folder), "microsoft.powershell.")) {
		c.name = c.row.Name
		return ""
	}
	if c.disk.FoldsCase || c.sc.dialect != "" || c.table.Programs[lower] != nil { // even Linux may have a folder that ignores case
		c.name = lower
	}
	if extension := path.Ext(lower); len(extension) < len(lower) && len(lower) == len(typed[cut:]) && slices.Contains([]string{".exe", ".cmd", ".bat", ".com"}, extension) {
		c.name = lower[:len(lower)-len(extension)]
	}
	// A file such as ./scripts/test is not the shell's own command of that name.
	if c.row = c.lookup(c.name); c.row == nil || folder != "" && c.row.Traits.Has(table.Builtin) && !c.isSystemFolder(folder) {
		c.row = unlisted
	}
	return folder
}

// lookup finds a program's row, also under a name with a version, such as python3.12.
func (a *analysis) lookup(name string) *table.Row {
	if row := a.table.Programs[name]; row != nil {
		return row
	}
	row := a.table.Programs[strings.TrimRight(name, "0123456789.-")]
	if row == nil || row.Traits.Has(table.Builtin) {
		return nil
	}
	return row
}

// move applies the options that say where the program works.
func (c *command) move() {
	for _, given := range c.Options {
		if given.Role.Has(table.Cd|table.Top) && len(given.Values) > 0 && c.spend(len(c.at.cwd)) {
			if to := c.locate(given.Values[0], c.at); given.Role.Has(table.Cd) {
				c.at.cwd = to
			} else {
				c.top = to
			}
		}
	}
}

// unlisted follows a program that the table lacks, of which only its words tell anything.
func (c *command) unlisted(words []word) {
	if hasHole(c.name) {
		c.unknownProgram(c.starredWords(), c.sc)
		if len(c.feeders(nil, words[0].text)) > 0 {
			c.Actions[c.index].CodeFrom = codeFromWords
		}
	}
	if script := c.Actions[c.index].Script; script != "" {
		c.ownScript(script, c.args, true)
	}
	if !c.aside && !c.Help {
		c.Actions[c.index].Mentions = c.mentionedWords()
	}
}

// inner returns the scope of what the command starts.
func (c *command) inner() scope {
	sc := c.sc.deeper()
	sc.fed, sc.remote = nil, sc.remote || c.Traits.Has(table.Elsewhere)
	if !c.aside {
		sc.parent = &c.index
	}
	if c.Traits.Has(table.Elsewhere) {
		sc.env, sc.dialect = nil, ""
	}
	c.started = true
	return sc
}

// innerState returns the state of what the command starts.
func (c *command) innerState() state {
	if c.Traits.Has(table.Elsewhere) {
		return state{cwd: c.newHole(hole{source: "$PWD"})}.with("HOME", c.newHole(hole{source: "~"}))
	}
	st := c.st
	st.cwd = c.at.cwd
	return st
}

// start follows a command that this one is given as words.
func (c *command) start(words []word) outcome {
	sc := c.inner()
	for c.Traits.Has(table.Assigns) && len(words) > 0 && (strings.Index(words[0].text, "=") > 0 || words[0].text == "-") {
		if words[0].text != "-" && c.spend(8*len(sc.env)) {
			sc.env = append(slices.Clip(sc.env), words[0].text)
		}
		words = words[1:]
	}
	if len(words) == 0 {
		c.started = false
		return either(c.st)
	}
	c.viewWords(words, sc)
	return c.run(words, c.innerState(), sc)
}
