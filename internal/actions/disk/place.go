package disk

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// The zones of a path.
const (
	Workspace = "workspace"
	Home      = "home"
	Temp      = "temp"
	Device    = "device"
	Other     = "other"
)

var tempFolders = []string{"/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/tmp", "/var/folders", "/private/var/folders", "C:/Windows/Temp"}

// Place is one path, with the names that a pattern may know it by.
type Place struct {
	Path  string
	Names []string
	Zone  string
}

// anchor is a root or the home folder, as it was given and with its links followed.
type anchor struct {
	prefix, given, real string
}

// checkout is a git working tree. The worktrees of one repository have the same common folder.
type checkout struct {
	top, common string
}

// Places returns the place of a joined path, and a second one if links lead elsewhere.
func (d *Disk) Places(name string, follow bool) []Place {
	written := Clean(name)
	if isDevice(written) || d.Windows && strings.EqualFold(path.Base(written), "nul") {
		if !isDevice(written) {
			written = "NUL"
		}
		return []Place{{written, []string{written}, Device}}
	}
	first := d.place(written)
	target := d.Real(name, follow)
	if target == written {
		return []Place{first}
	}
	second := d.place(target)
	if first.Names[0] != second.Names[0] {
		return []Place{first, second}
	}
	// Only a link above the root differs, so this is one file under two spellings.
	for _, name := range second.Names {
		first.Names = add(first.Names, name)
	}
	return []Place{first}
}

func add(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

func (d *Disk) place(name string) Place {
	if isDevice(name) {
		return Place{name, []string{name}, Device}
	}
	if d.anchors == nil {
		for _, root := range d.roots {
			d.anchors = append(d.anchors, anchor{"./", root, d.Real(root, true)})
		}
		if d.Home != "" {
			d.anchors = append(d.anchors, anchor{"~/", d.Home, d.Real(d.Home, true)})
		}
	}
	p := Place{Path: name, Names: make([]string, 0, 3)}
	var buffer [4]string
	absolute := append(buffer[:0], name)
	for _, a := range d.anchors {
		zone := Home
		if a.prefix == "./" {
			zone = Workspace
			if twin := d.inCheckoutOf(a.real, name); twin != "" {
				if rel, ok := d.Within(a.real, twin); ok {
					p.Names, p.Zone, absolute = add(p.Names, a.prefix+rel), zone, append(absolute, Child(a.given, rel))
				}
			}
		}
		rel, ok := d.Within(a.given, name)
		if !ok {
			rel, ok = d.Within(a.real, name)
		}
		if ok {
			p.Names, p.Zone = add(p.Names, a.prefix+rel), cmp.Or(p.Zone, zone)
			if a.given != a.real {
				absolute = append(absolute, Child(a.given, rel), Child(a.real, rel))
			}
		}
	}
	for _, form := range absolute {
		p.Names = add(p.Names, form)
	}
	if (p.Zone == "" || p.Zone == Home && d.Windows) && d.isTemp(name) {
		p.Zone = Temp
	}
	p.Zone = cmp.Or(p.Zone, Other)
	return p
}

// isTemp leaves out a temporary folder that holds the workspace or the home folder.
func (d *Disk) isTemp(name string) bool {
	holds := func(dir, name string) bool {
		_, ok := d.Within(dir, name)
		return ok
	}
	return (holds(d.Temp, name) || slices.ContainsFunc(tempFolders, func(dir string) bool { return holds(dir, name) })) &&
		!slices.ContainsFunc(d.anchors, func(a anchor) bool { return holds(name, a.given) || holds(name, a.real) })
}

// inCheckoutOf returns the path that a file of another worktree has in the root's own, or "".
func (d *Disk) inCheckoutOf(root, name string) string {
	ours := d.checkoutOf(root)
	if ours.common == "" {
		return ""
	}
	theirs := d.checkoutOf(name)
	if theirs.common != ours.common || theirs.top == ours.top {
		return ""
	}
	rel, _ := d.Within(theirs.top, name)
	return Child(ours.top, rel)
}

// Top returns the top of the git working tree that holds a folder. Where none shows, the root or the folder stands in.
func (d *Disk) Top(dir string) string {
	if found := d.checkoutOf(dir); found.top != "" {
		return found.top
	}
	for _, root := range d.roots {
		if _, ok := d.Within(root, dir); ok {
			return root
		}
	}
	return dir
}

func (d *Disk) checkoutOf(name string) checkout {
	if !d.Visible {
		return checkout{}
	}
	if strings.Count(name, "/") > maxDepth {
		name = strings.Join(strings.SplitN(name, "/", maxDepth+1)[:maxDepth], "/")
	}
	found, seen := d.checkouts[name]
	if seen {
		return found
	}
	if d.KindOf(name) == Folder {
		switch marker := Child(name, ".git"); d.KindOf(marker) {
		case Folder:
			found = checkout{name, d.Real(marker, true)}
		case File:
			found = checkout{name, d.commonFolder(name, marker)}
		}
	}
	if parent := Parent(name); found.top == "" && parent != name {
		found = d.checkoutOf(parent)
	}
	if d.checkouts == nil {
		d.checkouts = make(map[string]checkout, 8)
	}
	d.checkouts[name] = found
	return found
}

// commonFolder follows a .git file. The repository must point back, since anyone can write such a file.
func (d *Disk) commonFolder(top, marker string) string {
	target, ok := strings.CutPrefix(firstLine(marker), "gitdir: ")
	own := d.Real(d.Join(top, target), true)
	if !ok || !d.sees(own) {
		return ""
	}
	common := firstLine(Child(own, "commondir"))
	if common == "" {
		return own // a submodule, or a repository kept apart from its checkout
	}
	if d.Real(d.Join(own, firstLine(Child(own, "gitdir"))), true) != d.Real(marker, true) {
		return ""
	}
	return d.Real(d.Join(own, common), true)
}
