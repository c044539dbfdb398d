package actions

import (
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/disk"
	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

const (
	// maxContents is how many names a recursive action lists.
	maxContents = 200
	// zoneUnknown is the zone of a path whose folder the call does not show.
	zoneUnknown = "unknown"
)

// site says who uses a path, and from where.
type site struct {
	cwd, by, dialect string
	guessed          bool
}

type fileKey struct {
	kind, path, by                   string
	recursive, partial, moved, quiet bool
}

var accesses = []struct {
	role table.Role
	kind string
}{{table.Read, KindRead}, {table.Write, KindWrite}, {table.Delete, KindDelete}}

// joined returns a name made absolute, with its ".." kept. It starts with a hole when its folder is unknown.
func (a *analysis) joined(name string, at site) string {
	if at.dialect != "" {
		name = a.tilde(strings.ReplaceAll(name, `\`, "/"))
	}
	if h, _, ok := a.leadingHole(name); ok && !h.plain {
		return name
	}
	if at.by != "" && at.dialect == "" && !a.disk.Windows && disk.IsWindows(name) { // to a POSIX shell, "C:" is just a name
		name = "./" + name
	}
	return a.disk.Join(at.cwd, name)
}

// locate returns the clean form of a name.
func (a *analysis) locate(name string, at site) string {
	name = a.joined(name, at)
	if _, _, adrift := a.leadingHole(name); adrift {
		return name
	}
	return disk.Clean(name)
}

func (a *analysis) kindOf(joined string) disk.Kind {
	if hasHole(joined) {
		return disk.Missing
	}
	return a.disk.KindOf(joined)
}

// file reports what a role does to the file that a word names.
func (a *analysis) file(w word, role table.Role, at site) {
	if w.text == "" || !role.Has(table.Access) || !a.spend(fileCost+4*(len(at.cwd)+len(w.text))) {
		return
	}
	h, rest, _ := a.leadingHole(w.text)
	if h.pipe != nil && rest == "" {
		return
	}
	if strings.HasPrefix(w.text, "./") && h.found == nil {
		h, rest, _ = a.leadingHole(w.text[2:])
	}
	if h.found != nil && !strings.Contains(rest, "..") {
		a.searched(h.found, role, at)
		return
	}
	name := a.joined(w.text, at)
	for _, access := range accesses {
		if !role.Has(access.role) {
			continue
		}
		action := Action{Kind: access.kind, By: at.by, Guessed: at.guessed, Glob: w.glob, Moved: access.role == table.Delete && role.Has(table.Moved)}
		action.Quiet = access.role == table.Read && (role.Has(table.Quiet) || a.exporting)
		action.Recursive = role.Has(table.Tree) && a.kindOf(name) != disk.File
		// Removing, renaming or replacing a link leaves its target alone.
		follow := access.role != table.Delete && !role.Has(table.Link) && (access.role != table.Read || !role.Has(table.Moved) || !role.Has(table.Source))
		if !follow && !hasHole(name) && a.disk.IsLink(name) {
			action.Recursive = false
		}
		action.Partial = action.Recursive && role.Has(table.Partial)
		if action.Recursive && access.role == table.Delete && !hasHole(name) {
			var filter disk.Filter
			if role.Has(table.Pathspec) {
				filter = outsideGit
			}
			action.Contents = a.disk.Below(name, maxContents, false, filter)
		}
		action.Computed = w.wide
		a.report(action, name, follow)
		if w.wide {
			folder := name[:strings.LastIndexByte(name[:strings.IndexAny(name+"*", "*?[(")], '/')+1]
			action.Recursive, action.Partial, action.Computed = true, true, false
			a.report(action, folder, true)
		}
	}
}

// report adds an action for a joined path, and one more for where its links lead.
func (a *analysis) report(action Action, name string, follow bool) {
	action.FoldsCase = a.disk.FoldsCase || disk.IsWindows(name)
	if h, rest, adrift := a.leadingHole(name); adrift {
		if action.Kind != KindPath {
			a.unknown(Action{Why: WhyTarget, Access: action.Kind, Recursive: action.Recursive, By: action.By, FromInput: h.fromInput})
		}
		if rest = starred(rest); strings.Trim(rest, "*/.") == "" {
			return
		}
		if rest[0] != '/' {
			rest = "/*" + rest
		}
		action.Computed, action.Zone = true, zoneUnknown
		action.Path = "/*" + disk.Clean(rest)
		action.Names = []string{action.Path}
		a.addFile(action)
		return
	}
	if hasHole(name) {
		action.Computed, name = true, starred(name)
	}
	for _, place := range a.disk.Places(name, follow) {
		action.Path, action.Names, action.Zone = place.Path, place.Names, place.Zone
		a.addFile(action)
	}
}

func (a *analysis) addFile(action Action) {
	if action.Kind == KindWrite && action.Zone != disk.Device {
		if a.written == nil {
			a.written = map[string]string{}
		}
		if _, known := a.written[action.Path]; !known { // a later chmod must not erase what is known of the text
			a.written[action.Path] = ""
		}
	}
	// Two searches of one folder may remove different files.
	key := fileKey{action.Kind, action.Path, action.By, action.Recursive, action.Partial, action.Moved, action.Quiet}
	if action.Partial {
		key.path += "\x00" + strings.Join(action.Contents, "\x00")
	}
	if a.spend(len(key.path)) && a.isNew(key) {
		a.Actions = append(a.Actions, action)
	}
}
