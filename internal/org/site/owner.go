package site

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// isAdministrators reports whether an administrator owns a file. It is nil on a system where nobody else could have put one there.
var isAdministrators = systemOwnerCheck()

// CheckOwner returns an error if the system's folder, or anything in it, is not an administrator's.
// On Windows any user can make that folder, or add files to it, and so govern the others or lift the policy.
func (s Site) CheckOwner() error {
	if isAdministrators == nil || s != (Site{}) {
		return nil
	}
	if _, err := os.Lstat(s.Folder()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return filepath.WalkDir(s.Folder(), func(path string, _ fs.DirEntry, err error) error {
		owned := false
		if err == nil {
			owned, err = isAdministrators(path)
		}
		if err == nil && !owned {
			return fmt.Errorf("%s is not owned by an administrator; have one remove it, or make the Administrators group its owner", path)
		}
		return err
	})
}
