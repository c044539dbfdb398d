package site

import (
	"io/fs"

	"golang.org/x/sys/windows"
)

// defaultSystemDir asks Windows, since a project's host settings can set %ProgramData%.
func defaultSystemDir() string {
	dir, err := windows.KnownFolderPath(windows.FOLDERID_ProgramData, 0)
	if err != nil {
		dir = `C:\ProgramData`
	}
	return dir + `\tmpolicy`
}

// trustedInstaller is the service that owns what Windows itself installs.
const trustedInstaller = "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464"

// systemOwnerCheck leaves a folder that the build chose to whoever chose it.
func systemOwnerCheck() func(string) (bool, error) {
	if systemDir != "" {
		return nil
	}
	return func(path string) (bool, error) {
		security, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
		if err != nil {
			return false, &fs.PathError{Op: "read the owner of", Path: path, Err: err}
		}
		owner, _, err := security.Owner()
		if err != nil || owner == nil {
			return false, err
		}
		return owner.IsWellKnown(windows.WinBuiltinAdministratorsSid) || owner.IsWellKnown(windows.WinLocalSystemSid) || owner.String() == trustedInstaller, nil
	}
}
