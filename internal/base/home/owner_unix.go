//go:build unix

package home

import (
	"os"
	"syscall"
)

// ownerOf returns the owner of a link itself, and not of its target.
func ownerOf(path string) (uid int, err error) {
	info, err := os.Lstat(path)
	if err != nil {
		return 0, err
	}
	return int(info.Sys().(*syscall.Stat_t).Uid), nil
}

func isUserOrAdministrator(uid int) bool {
	return uid == os.Geteuid() || uid == 0
}

// isOpenToAll also takes the sticky bit for a sign that users who do not trust each other write there.
func isOpenToAll(dir string) bool {
	info, err := os.Stat(dir)
	return err != nil || info.Mode()&(os.ModeSticky|0o002) != 0
}
