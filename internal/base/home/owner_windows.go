package home

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// The security identifiers of the system and of the administrators' group.
const (
	systemSID         = "S-1-5-18"
	administratorsSID = "S-1-5-32-544"
)

func ownerOf(path string) (sid string, err error) {
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return "", err
	}
	owner, _, err := descriptor.Owner()
	if err != nil || owner == nil {
		return "", errors.Join(err, errors.New("the file system records no owner"))
	}
	return owner.String(), nil
}

func isUserOrAdministrator(sid string) bool {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	return sid == systemSID || sid == administratorsSID || err == nil && sid == user.User.Sid.String()
}

// isOpenToAll knows only that by default every user may make folders at the top of a drive.
func isOpenToAll(dir string) bool {
	return filepath.Dir(dir) == dir
}
