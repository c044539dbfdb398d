package actions

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/disk"
	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// search is the files that find, or a listing in PowerShell, hands to another command.
type search struct {
	// roots holds the joined paths of the folders searched.
	roots []string
	// partial says that not everything below them is meant.
	partial bool
	// names holds the patterns that it asks for by name.
	names []string
	// filter, if set, picks the files below one of the roots.
	filter func(root int) disk.Filter
}

// searched reports what a role does to each file of a search.
func (a *analysis) searched(s *search, role table.Role, at site) {
	for i, root := range s.roots {
		if !a.spend(fileCost + len(root)) {
			return
		}
		var filter disk.Filter
		if s.filter != nil && s.partial {
			filter = s.filter(i)
		}
		folder := a.kindOf(root) != disk.File
		for _, access := range accesses {
			if !role.Has(access.role) {
				continue
			}
			action := Action{Kind: access.kind, By: at.by, Recursive: folder, Partial: folder && s.partial, Moved: access.role == table.Delete && role.Has(table.Moved)}
			if !hasHole(root) && (access.role == table.Delete || access.role == table.Write && s.partial) {
				action.Contents = a.disk.Below(root, maxContents, role.Has(table.Tree), filter)
			}
			a.report(action, root, true)
		}
		if role.Has(table.Read) && folder {
			a.readByName(root, s.names, filter, at)
		}
	}
}

// readByName reports the files that a search picks by name, since that is no longer a search of the whole folder.
func (a *analysis) readByName(root string, names []string, filter disk.Filter, at site) {
	walk := false
	for _, name := range names {
		// "*.go" could be thousands of files, and the pattern says as much as their names would.
		if ending, ok := strings.CutPrefix(name, "*."); ok && !strings.ContainsAny(ending, "*?[") || !a.disk.Visible || hasHole(root) {
			a.report(Action{Kind: KindRead, By: at.by, Computed: true}, disk.Child(root, name), true)
		} else {
			walk = true
		}
	}
	if walk {
		for _, rel := range a.disk.Below(root, maxContents, false, filter) {
			a.file(word{text: disk.Child(root, rel)}, table.Read, at)
		}
	}
}

// picked reports the files that a filter such as grep's --include=.env singles out below a folder.
// A filter by ending leaves it a search of the folder.
func (a *analysis) picked(root, glob string, at site) {
	name := path.Base(glob)
	if strings.HasPrefix(name, "*") && !strings.HasPrefix(name, "*.env") || strings.HasPrefix(glob, "!") || a.kindOf(root) == disk.File {
		return
	}
	if expression := compileGlob(name, a.disk.FoldsCase); expression != nil {
		a.readByName(root, []string{name}, func(rel string, folder bool) (keep, enter bool) {
			return !folder && expression.MatchString(path.Base(rel)), true
		}, at)
	}
}

// listing returns the output of a cmdlet that lists files, for the next one to act on.
func (c *command) listing() string {
	s := &search{}
	for _, u := range c.uses() {
		switch name := c.joined(u.text, c.at); {
		case u.role.Has(table.Filter):
			s.names = append(s.names, u.text)
		case strings.ContainsAny(path.Base(name), "*?"), c.Add.Has(table.Tree) && c.kindOf(name) == disk.File: // -Recurse looks for the name further down
			s.roots, s.names = append(s.roots, disk.Parent(name)), append(s.names, path.Base(name))
		default:
			s.roots = append(s.roots, name)
		}
	}
	if s.roots == nil {
		s.roots = []string{c.at.cwd}
	}
	s.names = slices.DeleteFunc(s.names, func(name string) bool { return name == "*" })
	deep := c.Add.Has(table.Tree)
	s.partial = len(s.names) > 0 || c.Add.Has(table.Partial)
	s.filter = func(int) disk.Filter {
		return func(rel string, _ bool) (keep, enter bool) {
			return len(s.names) == 0 || slices.ContainsFunc(s.names, func(name string) bool {
				matches, _ := path.Match(strings.ToLower(name), strings.ToLower(path.Base(rel)))
				return c.spend(8) && matches
			}), deep
		}
	}
	return c.newHole(hole{source: "$_", found: s, fedBy: []string{c.at.by}}) + "\n"
}

// fd follows "fd PATTERN FOLDER... -x COMMAND", whose command gets each file in place of "{}", or as its last word.
func (c *command) fd() {
	s := &search{partial: true}
	var template []word
	end := len(c.args)
	for _, given := range c.Options {
		if given.Role.Has(table.Command) && len(given.Values) > 0 {
			template, end = c.args[given.Index:], given.Index
		}
	}
	for _, operand := range c.Operands[min(1, len(c.Operands)):] {
		if operand.Index < end {
			s.roots = append(s.roots, c.joined(operand.Text, c.at))
		}
	}
	if s.roots == nil {
		s.roots = []string{c.at.cwd}
	}
	if len(c.Operands) > 0 && c.Operands[0].Index < end {
		if expression, err := regexp.Compile("(?i)" + c.Operands[0].Text[:min(len(c.Operands[0].Text), maxMentionBytes)]); err == nil {
			s.filter = func(int) disk.Filter {
				return func(rel string, _ bool) (keep, enter bool) {
					return expression.MatchString(path.Base(rel)), rel != ".git"
				}
			}
		}
	}
	each := c.newHole(hole{source: "{}", found: s, fedBy: []string{c.at.by}})
	if template == nil {
		c.emit(each + "\n")
		return
	}
	words := c.fill(template, strings.NewReplacer("{}", each), len(each))
	if !slices.ContainsFunc(template, func(w word) bool { return strings.Contains(w.text, "{") }) {
		words = append(words, word{text: each})
	}
	c.start(words)
}
