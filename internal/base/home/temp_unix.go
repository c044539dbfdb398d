//go:build unix

package home

import (
	"fmt"
	"os"
	"syscall"
)

// privateTempDir ignores TMPDIR, which hosts change for their hooks.
func privateTempDir() (string, error) {
	dir := fmt.Sprintf("/tmp/tmpolicy-%d", os.Getuid())
	_ = os.Mkdir(dir, 0o700) // judged by what is there afterwards
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	if !info.IsDir() || info.Mode().Perm() != 0o700 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return "", fmt.Errorf("%s is not a private folder of this user's; remove it, or choose a shorter TMPOLICY_HOME", dir)
	}
	return dir, nil
}
