package actions

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tmpolicy/tmpolicy/internal/actions/disk"
	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// maxStdin is the most text that a run's stdin field holds.
const maxStdin = 4096

// record adds the command's run, unless a loop has already given the same one.
func (c *command) record(words []word, folder string) {
	run := Action{
		Kind: KindRun, Program: c.at.by, Argv: make([]string, len(words)), Cwd: c.show(c.at.cwd), Parent: c.sc.parent, Remote: c.sc.remote,
		Builtin: c.Traits.Has(table.Builtin) && folder == "", Help: c.Help, FoldsCase: c.sc.dialect != "", Foreign: c.st.hijacked,
		Unlisted: c.row == unlisted,
	}
	c.fedBy = c.sc.fed
	for i, w := range words {
		c.spend(wordCost + len(w.text))
		run.Argv[i], c.fedBy = strings.ReplaceAll(c.show(w.text), listSeparator, ","), c.feeders(c.fedBy, w.text)
	}
	if text := writtenLine(words); text != strings.Join(run.Argv, " ") {
		run.Text = text
	}
	if in := c.sc.in; in != nil {
		c.fedBy = c.union(c.fedBy, in.from...)
		if text := in.text(); len(text) < maxStdin && !onlyHoles(text) && c.spend(len(text)) {
			run.Stdin = c.show(text)
		}
	}
	run.FedBy = c.fedBy
	if len(c.row.Aliases) > 0 {
		run.Aliases = slices.DeleteFunc(append([]string{c.row.Name}, c.row.Aliases...), func(name string) bool { return name == c.name })
	}
	c.describeWords(&run)
	c.env = append(c.exported(c.st), c.sc.env...)
	for _, pair := range c.env {
		name, value, _ := strings.Cut(pair, "=")
		if c.spend(wordCost + len(pair)); run.Env == nil {
			run.Env = map[string]string{}
		}
		run.Env[name], run.Foreign = c.show(value), run.Foreign || slices.Contains(c.table.Hijackers, name)
	}
	run.Foreign = run.Foreign && !run.Builtin
	if folder != "" && !c.isSystemFolder(folder) {
		run.Foreign = true
		if !c.sc.remote {
			run.Script = c.scriptPath(words[0].text, site{cwd: c.st.cwd, dialect: c.sc.dialect})
		}
	}
	if c.sc.remote {
		run.Cwd = ""
	}
	c.index = len(c.Actions)
	if c.sc.repeated {
		key := strings.Join(slices.Concat(run.Argv, run.FedBy, c.env, []string{run.Cwd, run.Stdin}), "\x00")
		if earlier, seen := c.seenRuns[key]; seen && sameParent(c.Actions[earlier].Parent, run.Parent) && c.Actions[earlier].Foreign == run.Foreign {
			c.index = earlier
			return
		}
		if c.seenRuns == nil {
			c.seenRuns = map[string]int{}
		}
		c.seenRuns[key] = c.index
	}
	c.Actions = append(c.Actions, run)
}

func sameParent(x, y *int) bool { return x == y || x != nil && y != nil && *x == *y }

func (c *command) scriptPath(name string, at site) string {
	if name = c.locate(name, at); hasHole(name) {
		return ""
	}
	return name
}

func (c *command) isSystemFolder(folder string) bool {
	if folder[0] != '/' && !disk.IsWindows(folder) || strings.Contains(folder, "..") {
		return false
	}
	folder = c.disk.Abs("/", folder)
	return slices.ContainsFunc(c.table.SystemFolders, func(pattern string) bool {
		if disk.IsWindows(pattern) {
			matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(folder))
			return matches
		}
		matches, _ := path.Match(pattern, folder)
		return matches
	})
}

// describeWords fills in a run's operands and options.
func (c *command) describeWords(run *Action) {
	run.Operands = append(make([]string, 0, len(c.Subcommands)+len(c.Operands)), c.Subcommands...)
	for _, operand := range c.Operands {
		run.Operands = append(run.Operands, strings.Split(c.show(operand.Text), listSeparator)...)
	}
	if c.Dashes >= 0 {
		run.Dashes = new(len(c.Subcommands) + c.Dashes)
	}
	run.Options = make([]string, 0, len(c.Options))
	if len(c.Options) > 0 {
		run.Spellings = make(map[string]string, 2*len(c.Options))
	}
	add := func(name string, spellings []string) {
		if _, seen := run.Spellings[name]; !seen {
			run.Options, run.Spellings[name] = append(run.Options, name), name
			for _, spelling := range spellings {
				run.Spellings[spelling] = name
			}
		}
	}
	for _, given := range c.Options {
		name := c.show(given.Name)
		if len(name) == 1 { // one of find's brackets
			continue
		}
		add(name, given.Spellings)
		if c.row == unlisted && c.sc.dialect == "" && len(name) <= 4 && syntax.ValidName(name[1:]) { // it may be a cluster
			for _, letter := range name[1:] {
				add("-"+string(letter), nil)
			}
		}
		for _, value := range given.Values {
			if run.Values == nil {
				run.Values = map[string][]string{}
			}
			run.Values[name] = append(run.Values[name], strings.Split(c.show(value), listSeparator)...)
		}
	}
}

// starredWords returns the program and its operands, with "*" for each computed part.
func (c *command) starredWords() []string {
	words := append([]string{starred(c.name)}, c.Subcommands...)
	for _, operand := range c.Operands {
		words = append(words, starred(operand.Text))
	}
	return words
}
