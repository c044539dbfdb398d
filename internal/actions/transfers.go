package actions

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/disk"
	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// uploaded returns the file in curl's and httpie's "@file", "name=@file", "name@file" and "name=<file".
func uploaded(value string) string {
	cut := strings.IndexAny(value, "@<")
	if cut < 0 || strings.ContainsAny(strings.TrimRight(value[:cut], ":="), "={[\" :") || value[cut] == '<' && !strings.HasSuffix(value[:cut], "=") {
		return ""
	}
	name, _, _ := strings.Cut(value[cut+1:], ";")
	return strings.Trim(name, `"`)
}

// isRemote reports whether a word is HOST:PATH or a URL.
func (a *analysis) isRemote(text string) bool {
	host, _, found := strings.Cut(text, ":")
	return found && !strings.HasPrefix(host, ".") && !strings.HasPrefix(host, "/") && (!a.disk.Windows || !disk.IsWindows(text))
}

// copyTo reports what a copy, a move or a link writes.
func (c *command) copyTo(dest use, sources []use) {
	if c.Dry || dest.text == "" || dest.text == "-" || dest.role.Has(table.Remote) && c.isRemote(dest.text) {
		return
	}
	to := c.joined(dest.text, c.at)
	_, _, adrift := c.leadingHole(to)
	inside := dest.role.Has(table.Folder) || len(sources) > 1 || strings.HasSuffix(to, "/") || c.kindOf(to) == disk.Folder || !c.disk.Visible && slices.Contains([]string{".", ".."}, path.Base(to))
	if len(sources) == 0 {
		c.file(dest.word, table.Write, c.at)
	}
	for _, source := range sources {
		if !c.spend(fileCost) {
			return
		}
		from := c.joined(source.text, c.at)
		role := table.Write | source.role&(table.Tree|table.Link)
		if source.role.Has(table.Moved) {
			role |= table.Link
		}
		if c.kindOf(from) == disk.File || source.role.Has(table.Link) {
			role &^= table.Tree
		}
		base := path.Base(strings.ReplaceAll(source.text, `\`, "/"))
		if source.role.Has(table.Remote) {
			base = base[strings.LastIndexByte(base, ':')+1:]
		}
		// rsync makes the folder that it is to copy another into.
		within := inside && !dest.role.Has(table.Text) || source.role.Has(table.Contents) && c.kindOf(from) == disk.Folder
		whole := base == "." || base == ".." || base == "" || source.role.Has(table.Contents) && strings.HasSuffix(source.text, "/")
		target := dest.text
		if dest.role.Has(table.Link) { // a new name in the source's own folder
			target, within = disk.Child(disk.Parent(from), dest.text), false
		}
		if h, _, _ := c.leadingHole(base); within && !whole && (!adrift || !hasHole(base)) {
			target = strings.TrimSuffix(target, "/") + "/" + base
		} else if h.found != nil {
			role |= table.Tree
		}
		c.file(word{text: target}, role, c.at)
		if c.Suffix != "" { // a backup of what is replaced
			c.file(word{text: strings.TrimSuffix(target, "/") + c.Suffix}, role, c.at)
		}
		if dest.role.Has(table.Delete) && c.kindOf(from) != disk.File {
			c.file(word{text: target}, table.Delete|table.Tree|table.Partial, c.at)
		}
		if link := c.joined(target, c.at); source.role.Has(table.Link) && !hasHole(link+source.text) && !c.aside {
			c.disk.AssumeLink(link, source.text)
		}
	}
}

// download reports a URL, and the file that is named after it.
func (c *command) download(u use) {
	if u.role.Has(table.Upload) && !strings.Contains(u.text, "://") && c.named > 0 { // httpie's items follow its URL
		c.touch(use{word: u.word, role: table.Upload})
		return
	}
	if u.role.Has(table.Upload) && u.text == strings.ToUpper(u.text) && !strings.ContainsAny(u.text, ":./") && !hasHole(u.text) { // and a method precedes it
		return
	}
	c.named++
	c.fetch(u.text, c.at)
	if !u.role.Has(table.Download) || c.Dry {
		return
	}
	address := u.text[:strings.IndexAny(u.text+"?", "?#")]
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	name := "index.html"
	if cut := strings.LastIndexByte(address, '/'); cut >= 0 && cut < len(address)-1 || hasHole(address) {
		name = address[cut+1:]
	}
	if u.role.Has(table.Tree) {
		name = ""
	}
	c.file(word{text: cmp.Or(c.into, ".") + "/" + name}, table.Write|u.role&table.Tree, c.at)
}
