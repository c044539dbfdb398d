package site

import "golang.org/x/sys/windows"

// defaultSystemDir asks Windows, since a project's host settings can set %ProgramData%.
func defaultSystemDir() string {
	dir, err := windows.KnownFolderPath(windows.FOLDERID_ProgramData, 0)
	if err != nil {
		dir = `C:\ProgramData`
	}
	return dir + `\tmpolicy`
}
