// Package home finds a user's tmpolicy files, and the policy folder for a workspace.
package home

import (
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"runtime"
)

// Home is the folder of a user's socket, journal and logs.
type Home string

// Find returns TMPOLICY_HOME, or else a folder in the user's state directory.
func Find() (Home, error) {
	dir := os.Getenv("TMPOLICY_HOME")
	if dir == "" {
		base, err := stateDir()
		if err != nil {
			return "", fmt.Errorf("%w; set TMPOLICY_HOME", err)
		}
		dir = filepath.Join(base, "tmpolicy")
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

func stateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	if runtime.GOOS == "windows" {
		return os.UserCacheDir() // %LocalAppData%
	}
	dir, err := os.UserHomeDir()
	return filepath.Join(dir, ".local", "state"), err
}

// Make creates the folder, for its owner alone.
func (h Home) Make() error {
	return os.MkdirAll(string(h), 0o700)
}

// File returns the path of a file in the folder.
func (h Home) File(name string) string {
	return filepath.Join(string(h), name)
}

// Log is where a daemon that a hook started writes.
func (h Home) Log() string {
	return h.File("daemon.log")
}

// The shortest limit on a socket's path among the systems, which is macOS's.
const maxSocketPath = 103

// Socket returns the path of the daemon's socket. If the home's path is too long for one,
// it is in a private folder under the system's temporary one.
func (h Home) Socket() (string, error) {
	if path := h.File("daemon.sock"); len(path) <= maxSocketPath {
		return path, nil
	}
	dir, err := privateTempDir()
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(h))
	return filepath.Join(dir, fmt.Sprintf("%x.sock", hash.Sum64())), err
}

// PolicyDirName is the name of a project's policy folder.
const PolicyDirName = ".tmpolicy"

// PolicyIn takes a project's own folder to mean its policy's. Read as it stands, it would load with none of its rules.
func PolicyIn(dir string) string {
	if inner := filepath.Join(dir, PolicyDirName); isThere(inner) && !isThere(filepath.Join(dir, "data.yaml")) {
		return inner
	}
	return dir
}

// A folder that is there but cannot be read must fail loudly later, not give way to another.
func isThere(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
