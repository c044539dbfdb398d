package actions

import (
	"strconv"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

const patchStart = "*** Begin Patch"

func isPatch(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), patchStart) }

// patch reports the files of a patch in the hosts' format, or of a unified diff.
func (a *analysis) patch(text string, at site) {
	touch := func(name string, role table.Role) {
		name = upTo(strings.TrimSpace(name), "\t")
		a.work += fileCost + 8*len(at.cwd) // a patch's cost is linear, so none is too long
		a.viewPath(at.cwd, name)
		a.file(word{text: a.tilde(name)}, role, at)
	}
	unified, previous := !strings.Contains(text, patchStart), ""
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if header, name, ok := strings.Cut(line, ":"); ok && strings.HasPrefix(header, "*** ") {
			switch header {
			case "*** Add File", "*** Update File":
				touch(name, table.Write)
				previous = name
			case "*** Delete File":
				touch(name, table.Delete)
			case "*** Move to":
				touch(previous, table.Read|table.Delete|table.Moved)
				touch(name, table.Write)
			}
		}
		if !unified {
			continue
		}
		if name, ok := strings.CutPrefix(line, "--- "); ok {
			previous = diffName(name, "a/")
		} else if name, ok := strings.CutPrefix(line, "+++ "); ok && previous != "" {
			name = diffName(name, "b/")
			if previous != name && previous != "/dev/null" {
				touch(previous, table.Delete)
			}
			if name != "/dev/null" {
				touch(name, table.Write)
			}
		} else if name, ok := strings.CutPrefix(line, "rename from "); ok {
			touch(diffName(name, ""), table.Read|table.Delete|table.Moved)
		} else if name, ok := strings.CutPrefix(line, "rename to "); ok {
			touch(diffName(name, ""), table.Write)
		} else {
			previous = ""
		}
	}
}

func diffName(name, prefix string) string {
	name = upTo(name, "\t")
	if plain, err := strconv.Unquote(name); err == nil {
		name = plain
	}
	return strings.TrimPrefix(name, prefix)
}
