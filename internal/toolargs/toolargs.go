// Package toolargs parses a tool call's arguments into the two views that Rego cannot make itself.
package toolargs

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Views are what a call would run and touch.
type Views struct {
	// Commands holds each simple command of a shell line, without quotes.
	Commands []string
	// Paths holds the files named by path arguments, in a patch, or written by a redirection.
	Paths []string
	// Unparsed says that Commands holds a line that could not be taken apart, that the call was too big
	// to follow, or that it starts a shell whose commands come from elsewhere.
	Unparsed bool
}

// A folder is repeated in each path below it, and a nested command in each command around it.
// Past this many bytes of such work, the rest of a call counts as unparsed.
const maxWork = 16 << 20

// collector gathers the views of one call.
type collector struct {
	Views
	work int
}

func (v *collector) affords(bytes int) bool {
	v.work += bytes
	v.Unparsed = v.Unparsed || v.work > maxWork
	return v.work <= maxWork
}

func (v *collector) resolve(dir, name string) string {
	if !v.affords(len(dir)) {
		dir = ""
	}
	return absolute(dir, name)
}

var (
	commandFields   = []string{"command", "cmd"}
	directoryFields = []string{"workdir", "cwd"}
	patchFields     = []string{"patch", "patchText", "input"}
	pathFields      = []string{"path", "paths", "file_path", "filePath", "filepath", "notebook_path", "file"}
)

// Parse reads arguments given as JSON. Relative paths start from workspace.
func Parse(args []byte, workspace string) Views {
	var views collector
	parsed := gjson.ParseBytes(args)
	if parsed.Type == gjson.String {
		views.addPatch(parsed.Str, workspace)
		parsed = gjson.Parse(parsed.Str) // OpenAI's API gives the object inside a string
	}
	dir := workspace
	parsed.ForEach(func(key, value gjson.Result) bool {
		if value.Type == gjson.String && slices.Contains(directoryFields, key.Str) {
			dir = views.resolve(workspace, value.Str)
		}
		return true
	})
	parsed.ForEach(func(key, value gjson.Result) bool {
		switch {
		case slices.Contains(pathFields, key.Str):
			for _, name := range stringsOf(value) {
				views.addPath(dir, name)
			}
		case slices.Contains(patchFields, key.Str), key.Str == "command" && isPatch(value.Str):
			views.addPatch(value.Str, dir)
		case slices.Contains(commandFields, key.Str):
			shell := shell{views: &views, dir: dir}
			if value.IsArray() {
				shell.command(stringsOf(value), 0)
			} else {
				shell.line(value.Str, 0)
			}
		}
		return true
	})
	views.Commands, views.Paths = unique(views.Commands), unique(views.Paths)
	return views.Views
}

func stringsOf(value gjson.Result) (list []string) {
	for _, item := range value.Array() {
		if item.Type == gjson.String {
			list = append(list, item.Str)
		}
	}
	return list
}

func unique(list []string) []string {
	if len(list) < 2 {
		return list
	}
	seen := make(map[string]bool, len(list))
	return slices.DeleteFunc(list, func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

func (v *collector) addPath(dir, name string) {
	if name != "" {
		v.Paths = append(v.Paths, v.resolve(dir, name))
	}
}

var drivePath = regexp.MustCompile(`^[A-Za-z]:[\\/]`)

// absolute uses forward slashes on every system, so that one policy fits all.
// The daemon's own folder means nothing to a client, so with no workspace paths start from the root.
func absolute(dir, name string) string {
	if drivePath.MatchString(dir) || drivePath.MatchString(name) {
		dir, name = strings.ReplaceAll(dir, `\`, "/"), strings.ReplaceAll(name, `\`, "/")
	}
	switch {
	case path.IsAbs(name), drivePath.MatchString(name), name == "~", strings.HasPrefix(name, "~/"):
		return path.Clean(name)
	case dir == "":
		return path.Join("/", name)
	}
	return path.Join(dir, name)
}

func isPatch(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "*** Begin Patch")
}

// addPatch reads the hosts' patch format and unified diffs.
func (v *collector) addPatch(text, dir string) {
	headers := []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"}
	if !strings.Contains(text, "*** Begin Patch") {
		headers = append(headers, "--- a/", "+++ b/")
	}
	for line := range strings.Lines(text) {
		for _, header := range headers {
			if name, ok := strings.CutPrefix(strings.TrimSpace(line), header); ok {
				name, _, _ = strings.Cut(strings.TrimSpace(name), "\t")
				v.addPath(dir, name)
			}
		}
	}
}
