package programs

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

var hostCommands = []string{"claude", "codex", "copilot", "opencode"}

// hideHosts takes the developer's own hosts off PATH, since `doctor` would find them, and tests must never run them.
// A folder that holds one gives way to a folder in scratch, of links to all else in it.
func hideHosts(scratch string) error {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for i, dir := range dirs {
		if !slices.ContainsFunc(hostCommands, func(name string) bool { _, err := exec.LookPath(filepath.Join(dir, name)); return err == nil }) {
			continue
		}
		dirs[i] = filepath.Join(scratch, "path", strconv.Itoa(i))
		entries, err := os.ReadDir(dir)
		if err == nil {
			err = os.MkdirAll(dirs[i], 0o700)
		}
		for _, entry := range entries {
			// On Windows a link takes a privilege, and such a folder has little else.
			if name := entry.Name(); err == nil && runtime.GOOS != "windows" && !slices.Contains(hostCommands, name) {
				err = os.Symlink(filepath.Join(dir, name), filepath.Join(dirs[i], name))
			}
		}
		if err != nil {
			return err
		}
	}
	return os.Setenv("PATH", strings.Join(dirs, string(os.PathListSeparator)))
}
