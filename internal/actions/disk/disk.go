// Package disk says what a path is: its one form, where its links lead, and the names that patterns know it by.
// A Disk serves one tool call. It only looks, and it remembers what it saw.
package disk

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

const (
	// maxEntries bounds the folder entries that one call reads, and maxFolder those of one folder.
	maxEntries = 50_000
	maxFolder  = 10_000
	// maxLinks and maxPath are at or above what a POSIX system follows.
	maxLinks = 64
	maxPath  = 4096
	// maxDepth is how far down a folder is assumed, or a worktree looked for.
	maxDepth = 48
)

// ErrTooMany says that a folder was not listed in full.
var ErrTooMany = errors.New("too many files")

// Kind is what a path names.
type Kind uint8

// The kinds. Everything is Missing on a disk that cannot be seen.
const (
	Missing Kind = iota
	File
	Folder
	Symlink
)

type entry struct {
	kind   Kind
	target string
}

type listing struct {
	entries []fs.DirEntry
	err     error
}

// Disk is the client's file system.
type Disk struct {
	Cwd, Home, Temp    string
	Windows, FoldsCase bool
	// Visible says that the client's files are this machine's.
	Visible bool

	roots     []string
	anchors   []anchor
	entries   map[string]entry
	listings  map[string]listing
	checkouts map[string]checkout
	listed    int
}

// New describes a client's file system. With remote set, nothing is read.
func New(cwd, home string, roots []string, remote bool) *Disk {
	d := &Disk{Windows: IsWindows(cwd) || cwd == "" && IsWindows(home) || IsWindows(home) && !remote && runtime.GOOS == "windows", Temp: "/tmp"}
	d.Visible = !remote && d.Windows == (runtime.GOOS == "windows")
	d.FoldsCase = d.Windows || d.Visible && runtime.GOOS == "darwin" || remote && strings.HasPrefix(home, "/Users/")
	if home != "" {
		d.Home = d.Abs("/", home)
	}
	if d.Windows {
		d.Temp = "C:/Windows/Temp"
		if d.Home != "" {
			d.Temp = Child(d.Home, "AppData/Local/Temp")
		}
	}
	d.Cwd = d.Abs("/", cmp.Or(cwd, "/"))
	for _, root := range roots {
		if root != "" {
			if root = d.Abs("/", root); !slices.Contains(d.roots, root) {
				d.roots = append(d.roots, root)
			}
		}
	}
	return d
}

// sees reports whether a path may be looked at. Looking at another machine's share would send it the user's
// credentials, and the links under /proc and /dev/fd would be the daemon's own.
func (d *Disk) sees(name string) bool {
	if strings.HasPrefix(name, "//") {
		volume, _ := split(d.Cwd)
		_, same := d.Within(volume, name)
		return d.Visible && same
	}
	return d.Visible && hasDrive(name) == d.Windows && !strings.HasPrefix(name, "/proc/") && !isDevice(name) && name != "/dev/fd"
}

// lstat looks at a path whose folders are not links.
func (d *Disk) lstat(name string) entry {
	found, seen := d.entries[name]
	if seen || !d.sees(name) {
		return found
	}
	if info, err := os.Lstat(name); err == nil {
		found.kind = File
		if info.IsDir() {
			found.kind = Folder
		}
		if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 { // a Windows junction is irregular
			if target, err := os.Readlink(name); err == nil {
				found = entry{Symlink, target}
			}
		}
	}
	d.remember(name, found)
	return found
}

func (d *Disk) remember(name string, found entry) {
	if d.entries == nil {
		d.entries = make(map[string]entry, 16)
	}
	d.entries[name] = found
}

// AssumeFolder records a folder that an earlier command of the call makes.
func (d *Disk) AssumeFolder(name string) {
	for name = d.Real(name, true); strings.Count(name, "/") < maxDepth && d.lstat(name).kind == Missing; name = Parent(name) {
		d.remember(name, entry{kind: Folder})
	}
}

// AssumeFile records a file that an earlier command of the call makes.
func (d *Disk) AssumeFile(name string) {
	if name, kind := d.resolve(name, true); kind == Missing && d.lstat(Parent(name)).kind == Folder {
		d.remember(name, entry{kind: File})
	}
}

// AssumeLink records a link that an earlier command of the call makes.
func (d *Disk) AssumeLink(name, target string) {
	name = d.Real(name, false)
	d.AssumeFolder(Parent(name))
	d.remember(name, entry{Symlink, target})
}

// Real returns where the system would look for a joined path. The last name's own link is followed only if asked.
func (d *Disk) Real(name string, follow bool) string {
	name, _ = d.resolve(name, follow)
	return name
}

// KindOf says what a joined path names, after links.
func (d *Disk) KindOf(name string) Kind {
	_, kind := d.resolve(name, true)
	return kind
}

// IsLink reports whether a joined path is itself a link.
func (d *Disk) IsLink(name string) bool {
	_, kind := d.resolve(name, false)
	return kind == Symlink
}

func (d *Disk) resolve(name string, follow bool) (string, Kind) {
	if d.Windows || len(name) > maxPath { // Windows removes ".." before it looks, and so may a host's file tool
		name = Clean(name)
	}
	if !d.Visible && d.entries == nil || len(name) > maxPath {
		return Clean(name), Missing
	}
	volume, rest := split(name)
	at, kind, links := volume+"/", Folder, 0
	for rest != "" {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		switch {
		case part == "" || part == ".":
			continue
		case part == "..":
			at = Parent(at)
			kind = d.lstat(at).kind
			continue
		case kind != Folder && (links == maxLinks || !strings.Contains(rest, "..")):
			return Clean(Child(Child(at, part), rest)), Missing
		case kind != Folder: // ".." may lead back to what exists
			links++
			volume, rest = split(Clean(Child(Child(at, part), rest)))
			at, kind = volume+"/", Folder
			continue
		}
		next := Child(at, part)
		found := d.lstat(next)
		if found.kind != Symlink || links == maxLinks || !follow && rest == "" && !strings.HasSuffix(name, "/") {
			at, kind = next, found.kind
			continue
		}
		links++
		volume, rest = split(Child(d.Join(at, found.target), rest))
		at, kind = volume+"/", Folder
	}
	return at, kind
}

// List returns a folder's entries by name. Past the bounds it returns those it has read, and ErrTooMany.
func (d *Disk) List(dir string) ([]fs.DirEntry, error) {
	dir, kind := d.resolve(dir, true)
	if kind == File {
		return nil, syscall.ENOTDIR
	}
	if kind != Folder || !d.sees(dir) {
		return nil, fs.ErrNotExist
	}
	found, seen := d.listings[dir]
	if !seen {
		found = d.read(dir)
		if d.listings == nil {
			d.listings = map[string]listing{}
		}
		d.listings[dir] = found
	}
	// A listing that is remembered still costs its reader time.
	if d.listed += len(found.entries)/8 + 1; d.listed > 2*maxEntries {
		return nil, ErrTooMany
	}
	return found.entries, found.err
}

func (d *Disk) read(dir string) listing {
	room := min(maxFolder, maxEntries-d.listed)
	if room <= 0 {
		return listing{err: ErrTooMany}
	}
	folder, err := os.Open(dir)
	if err != nil {
		return listing{} // it is not made yet, or the shell cannot list it either
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(room + 1) // an empty folder is an error too
	d.listed += len(entries) + 8
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	if len(entries) > room {
		return listing{entries, ErrTooMany}
	}
	return listing{entries: entries}
}

// Filter says whether a name under a folder is wanted, and whether to look inside it.
type Filter func(rel string, folder bool) (keep, enter bool)

// Below returns the names under a folder that a filter keeps, breadth first, up to a limit.
// With whole set, all that is under a kept folder is kept.
func (d *Disk) Below(dir string, limit int, whole bool, filter Filter) (names []string) {
	type place struct {
		rel  string
		kept bool
	}
	queue, start := []place{{}}, d.listed
	for ; len(queue) > 0 && d.listed-start < maxFolder; queue = queue[1:] {
		entries, _ := d.List(Child(dir, queue[0].rel)) // a part is enough
		for _, item := range entries {
			rel, keep, enter := strings.TrimPrefix(queue[0].rel+"/"+item.Name(), "/"), true, true
			if filter != nil && !queue[0].kept {
				keep, enter = filter(rel, item.IsDir())
			}
			if keep {
				if names = append(names, rel); len(names) == limit {
					return names
				}
			}
			if item.IsDir() && (enter || keep && whole) {
				queue = append(queue, place{rel, keep && whole})
			}
		}
	}
	return names
}

// firstLine reads the start of a small regular file. Opening anything else, such as a pipe, could block.
func firstLine(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, 4096)) // an unreadable file names nothing
	line, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimSpace(line)
}
