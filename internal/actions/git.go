package actions

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/disk"
	"github.com/tmpolicy/tmpolicy/internal/actions/table"
	"github.com/tmpolicy/tmpolicy/internal/base/signals"
)

// git follows what git's settings do to its words: another working tree, and an alias made in the line.
func (c *command) git() {
	hidden := false
	for _, pair := range c.env {
		if tree, ok := strings.CutPrefix(pair, "GIT_WORK_TREE="); ok && c.top == "" {
			c.top = c.locate(tree, c.at)
		}
		hidden = hidden || strings.HasPrefix(pair, "GIT_CONFIG") && strings.Contains(strings.ToLower(pair), "alias.")
	}
	if slices.Contains(c.Subcommands, "push") && c.disk.Visible && !c.sc.remote && !hasHole(c.at.cwd) && c.disk.Top(c.at.cwd) != c.disk.Top(c.disk.Cwd) {
		c.Actions[c.index].Branch = signals.BranchOf(filepath.FromSlash(c.at.cwd))
	}
	if len(c.Subcommands) > 0 || len(c.Operands) == 0 { // an alias cannot replace one of git's own commands
		return
	}
	called, alias := c.Operands[0], ""
	for _, given := range c.Options {
		if !given.Role.Has(table.Setting) || len(given.Values) == 0 {
			continue
		}
		name, value, _ := strings.Cut(given.Values[0], "=")
		if named := strings.EqualFold(name, "alias."+called.Text); named && given.Name == "-c" {
			alias = value
		} else if named || hasHole(name) {
			hidden = true
		}
	}
	rest := c.args[called.Index+1:]
	if line, ok := strings.CutPrefix(alias, "!"); ok {
		c.shellCode(line+" "+quoteAll(texts(rest)), nil)
	} else if alias != "" {
		c.at.cwd = c.st.cwd // the options that moved it are given again
		expansion := strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(alias))
		c.start(slices.Concat(wordsOf(c.name), c.args[:called.Index], wordsOf(expansion...), rest))
	} else if hidden {
		c.unknownProgram([]string{c.name, "*"}, c.sc)
	}
}

// pathspec turns one of git's pathspecs into a path. It reports false if nothing is left to do.
func (c *command) pathspec(u *use, at *site) bool {
	switch {
	case strings.HasPrefix(u.text, ":!"), strings.HasPrefix(u.text, ":^"), strings.HasPrefix(u.text, ":(") && strings.Contains(u.text, "exclude"):
		return false
	case strings.HasPrefix(u.text, treeTop):
		at.cwd, u.text = c.workingTree(), "./"+u.text[len(treeTop):]
	case strings.HasPrefix(u.text, ":("):
		magic, rest, _ := strings.Cut(u.text, ")")
		if u.text = "./" + rest; strings.Contains(magic, "top") {
			at.cwd = c.workingTree()
		}
	}
	wild := strings.IndexAny(u.text, "*?[")
	if wild < 0 || c.kindOf(c.joined(u.text, *at)) != disk.Missing {
		return true
	}
	// git matches a wildcard itself, at any depth.
	folder := u.text[:strings.LastIndexByte(u.text[:wild], '/')+1]
	s := &search{roots: []string{c.joined(folder+".", *at)}, partial: u.text[len(folder):] != "*" || u.role.Has(table.Partial), names: []string{path.Base(u.text)}}
	expression := compileGlob(u.text[len(folder):], false)
	s.filter = func(int) disk.Filter {
		return func(rel string, _ bool) (keep, enter bool) {
			return expression == nil || expression.MatchString(rel), rel != ".git"
		}
	}
	if !s.partial {
		s.names = nil
	}
	c.named++
	c.searched(s, u.role, *at)
	return false
}

// outsideGit leaves out the repository itself, which no pathspec reaches.
func outsideGit(rel string, _ bool) (keep, enter bool) {
	keep = path.Base(rel) != ".git"
	return keep, keep
}
