package actions

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/disk"
	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// treeTop is git's name for the top of the working tree, which rows use too.
const treeTop = ":/"

// use is a word with the role that a row gives it.
type use struct {
	word
	role table.Role
	// next is the index of the argument after it.
	next    int
	operand bool
}

// follow reports what a listed program does. It returns an outcome only if the program changes the shell's state.
func (c *command) follow() *outcome {
	if c.Help {
		c.print()
		return nil
	}
	if result, done := c.builtin(); done {
		return result
	}
	out := c.sc.out
	printed := 0
	if out != nil {
		printed = len(out.pieces)
	}
	switch cmp.Or(c.Row.Grammar, c.row.Grammar) {
	case "find":
		c.find()
		return nil
	case "fd":
		c.fd()
		return nil
	case "xargs":
		c.xargs()
	case "parallel":
		c.parallel()
	case "start-process":
		c.startProcess()
	case "git":
		c.git()
		c.applyRoles()
	default:
		c.applyRoles()
	}
	if !c.started || out != nil && len(out.pieces) == printed && !c.Traits.Has(table.Wrapper) {
		c.print()
	} else if out != nil {
		out.from = c.union(out.from, append([]string{c.at.by}, c.fedBy...)...)
	}
	return nil
}

// uses returns the values and operands that have a role, values first.
func (c *command) uses() []use {
	var uses []use
	add := func(text string, role table.Role, index int, operand bool) {
		if role&^table.Text == 0 {
			return
		}
		w := c.args[index]
		for item := range strings.SplitSeq(text, listSeparator) {
			if item != w.text {
				w.text, w.written = item, item
			}
			uses = append(uses, use{w, role, index + 1, operand || c.Traits.Has(table.Cmdlet)})
		}
	}
	for _, given := range c.Options {
		if len(given.Values) > 0 {
			add(given.Values[len(given.Values)-1], given.Role, given.Index, false)
		}
	}
	for _, operand := range c.Operands {
		add(operand.Text, operand.Role, operand.Index, true)
	}
	return uses
}

func (c *command) applyRoles() {
	uses := c.uses()
	if c.row.Grammar == "sed" {
		uses = c.sedUses(uses)
	}
	if !c.sc.remote {
		before := len(c.Actions)
		c.touchAll(uses)
		c.noteOutputFiles(c.Actions[before:], uses)
	}
	c.hooks(uses)
	for _, u := range uses {
		if c.Dry {
			break
		}
		if c.runs(u) {
			return
		}
	}
	if !c.hasCode && !c.Dry {
		c.readInput()
	}
}

// noteOutputFiles remembers that files hold what the command downloaded or was fed, in case the line runs one.
func (c *command) noteOutputFiles(actions []Action, uses []use) {
	if len(c.fedBy) == 0 && !slices.ContainsFunc(uses, func(u use) bool { return u.role.Has(table.Fetch) }) {
		return
	}
	for _, action := range actions {
		if action.Kind != KindWrite || action.Zone == disk.Device {
			continue
		}
		if c.Prints == "input" { // as tee does
			c.written[action.Path] = c.input(c.sc)
		} else if c.written[action.Path] == "" {
			c.written[action.Path] = c.newHole(hole{source: "*", fedBy: c.union(c.fedBy, c.at.by)})
		}
	}
}

// touchAll reports the files and URLs of a command.
func (c *command) touchAll(uses []use) {
	var sources []use
	for _, u := range uses {
		switch {
		case u.role.Has(table.Into) && !u.role.Has(table.Access):
			c.into = c.locate(u.text, c.at)
		case u.role.Has(table.Suffix) && u.text != "":
			c.Suffix = u.text
		case u.role.Has(table.Cd) && u.operand:
			c.at.cwd = c.locate(u.text, c.at)
		}
	}
	for _, u := range uses {
		if u.role.Has(table.Keyed) { // as in dd's of=FILE, where the row lists "-of"
			key, value, _ := strings.Cut(u.text, "=")
			if u.text, u.role = value, 0; c.Row.Options["-"+key] != nil {
				u.role = c.Row.Options["-"+key].Role
			}
		}
		switch {
		case u.role.Has(table.Dest):
		case u.role.Has(table.Fetch) && (!u.role.Has(table.Access) || strings.Contains(u.text, "://")):
			c.download(u)
		case u.role.Has(table.Source):
			sources = append(sources, c.expandWildcards(u)...)
			fallthrough
		default:
			for _, u := range c.expandWildcards(u) {
				c.touch(u)
			}
		}
	}
	destined := false
	for _, u := range uses {
		if u.role.Has(table.Dest) {
			c.copyTo(u, sources)
			destined = true
		}
	}
	if !destined && len(sources) > 0 && c.Default != "" {
		c.copyTo(use{word: word{text: c.Default}, role: table.Dest | table.Folder}, sources)
	}
	c.touchImplied(uses)
}

// touchImplied reports the paths that a command uses without naming them.
func (c *command) touchImplied(uses []use) {
	piped := c.sc.in != nil && c.sc.in.text() != ""
	switch role := c.Added(cmp.Or(c.Each&^table.Text, c.AfterDashes)); {
	case c.named > 0:
	case c.Input.Has(table.Access) && piped: // a cmdlet takes paths from the pipeline
		for _, item := range c.inputItems("\n") {
			for name := range strings.SplitSeq(item, listSeparator) {
				c.touch(use{word: word{text: name}, role: c.Added(c.Input)})
			}
		}
	case c.Default != "" && (!piped || !c.Input.Has(table.Text)):
		c.touch(use{word: word{text: c.Default}, role: role&^table.Exists | table.Pathspec})
		uses = append(uses, use{word: word{text: c.Default}, role: role, operand: true})
	}
	for _, fixed := range c.Also {
		c.touch(use{word: word{text: c.tilde(fixed.Path)}, role: fixed.Role | table.Pathspec})
	}
	for _, filter := range uses {
		if !filter.role.Has(table.Filter) || !c.spend(len(uses)) {
			continue
		}
		for _, u := range uses {
			if u.operand && u.role.Has(table.Read) && u.role.Has(table.Tree) && c.spend(fileCost) {
				c.picked(c.joined(u.text, c.at), filter.text, c.at)
			}
		}
	}
}

// touch reports one word that may name a file.
func (c *command) touch(u use) {
	if u.role.Has(table.Upload) {
		u.text, u.role = uploaded(u.text), u.role|table.Read
	}
	if c.Dry {
		u.role &^= table.Write | table.Delete
	}
	if !u.role.Has(table.Access) || u.text == "" {
		return
	}
	at := c.at
	if u.role.Has(table.Into) {
		at.cwd = cmp.Or(c.into, at.cwd)
	}
	if u.role.Has(table.Top) { // the word is a revision, and what changes is the working tree
		u.text, u.role = treeTop, u.role|table.Pathspec
	}
	if u.role.Has(table.Revision) && !strings.HasPrefix(u.text, ":/") && !strings.HasPrefix(u.text, ":(") && !strings.HasPrefix(u.text, ":!") && !disk.IsWindows(u.text) {
		if cut := strings.LastIndexByte(u.text, ':'); cut >= 0 {
			u.text, u.role = u.text[cut+1:], u.role&^(table.Exists|table.Pathspec)
			if !strings.HasPrefix(u.text, "./") && !strings.HasPrefix(u.text, "../") {
				at.cwd = c.workingTree()
			}
		}
	}
	if u.role.Has(table.Pathspec) && !c.pathspec(&u, &at) {
		return
	}
	if u.role.Has(table.Exists) && !c.mayExist(u, at) {
		return
	}
	if u.operand {
		c.named++
	}
	if u.text == "-" || u.role.Has(table.Remote) && c.isRemote(u.text) {
		return
	}
	if u.role.Has(table.Link) && u.role.Has(table.Source) { // a symbolic link only names its target
		return
	}
	c.file(u.word, u.role, at)
	switch name := c.joined(u.text, at); {
	case u.role.Has(table.Folder) && u.role.Has(table.Write) && !hasHole(name):
		c.disk.AssumeFolder(name)
	case c.Suffix == "" || !u.operand || c.Dry || u.role.Has(table.Source):
	case c.kindOf(name) == disk.Folder:
		c.file(u.word, table.Write|u.role&table.Tree, at)
	case c.Suffix == "-":
		c.file(word{text: strings.TrimSuffix(u.text, path.Ext(u.text))}, table.Write, at)
	default:
		c.file(word{text: u.text + c.Suffix}, table.Write, at)
	}
}

// mayExist tells a path from a word of another kind, such as a branch. On a disk that cannot be seen, it goes by looks.
func (c *command) mayExist(u use, at site) bool {
	name := c.joined(u.text, at)
	if h, _, _ := c.leadingHole(u.text); h.found != nil {
		return true
	}
	if !c.disk.Visible || hasHole(name) {
		return strings.HasPrefix(path.Base(u.text), ".") || !u.role.Has(table.Write|table.Delete) && !hasHole(u.text)
	}
	return c.kindOf(name) != disk.Missing || c.disk.IsLink(name)
}

func (c *command) workingTree() string {
	if c.top != "" || hasHole(c.at.cwd) {
		return cmp.Or(c.top, c.at.cwd)
	}
	return c.disk.Top(c.at.cwd)
}
