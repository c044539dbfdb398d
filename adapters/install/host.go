// Package install wires a host up to tmpolicy, by writing hooks or a plugin into its settings.
package install

import (
	"os"
	"path/filepath"
)

// Scope says whose settings hold the hooks.
type Scope string

// The scopes.
const (
	Project Scope = "project"
	User    Scope = "user"
)

// Host is where one host keeps its hooks, and in what form.
type Host struct {
	// Name is that of the host's dialect.
	Name string
	// ProjectFormat is set where it differs.
	Format, ProjectFormat Format
	// ProjectFile is relative to the workspace or, with AtRoot, to the root of its repository.
	ProjectFile string
	AtRoot      bool
	// UserFile is relative to the folder that UserVariable names, which by default is UserDir in the home.
	UserVariable, UserDir, UserFile string
	// Trust says what the user must do, if anything, before the host will run hooks of a scope.
	Trust map[Scope]string
	// SkipsUntrusted says that until then the host runs without them, where another would not start.
	SkipsUntrusted bool
	// OffSwitch, given the files of both scopes, returns the file that turns all hooks off, or "". It may be nil.
	OffSwitch func(project, user string) string
}

// Format edits the text of a settings file. Nil text is a file that is not there.
// It is a SharedFile or an OwnFile.
type Format interface {
	add(text []byte, client Client) ([]byte, error)
	remove(text []byte) ([]byte, error)
	// client returns the hook client that the text runs, or nil when it runs none.
	client(text []byte) (Client, error)
}

func (h Host) formatOf(scope Scope) Format {
	if scope == Project && h.ProjectFormat != nil {
		return h.ProjectFormat
	}
	return h.Format
}

// Settings returns a whole file that wires the host up and does nothing else, for a caller that
// hands it over for one run: hooks as JSON, or a plugin.
func (h Host) Settings(client Client) ([]byte, error) {
	return h.Format.add(nil, client)
}

// File returns the path of the file that holds the hooks of a scope.
func (h Host) File(scope Scope, workspace string) (string, error) {
	if scope == User {
		if dir := os.Getenv(h.UserVariable); dir != "" {
			return filepath.Abs(filepath.Join(dir, h.UserFile))
		}
		home, err := os.UserHomeDir()
		return filepath.Join(home, h.UserDir, h.UserFile), err
	}
	dir, err := filepath.Abs(workspace)
	if h.AtRoot {
		dir = RepositoryRoot(dir)
	}
	return filepath.Join(dir, h.ProjectFile), err
}

// CoversSubfolders reports whether the hooks of a scope govern a session that starts below the project's folder.
func (h Host) CoversSubfolders(scope Scope) bool {
	return scope == User || h.AtRoot
}

// SwitchedOff returns the settings file that turns all of the host's hooks off in a workspace, or "".
func (h Host) SwitchedOff(workspace string) string {
	if h.OffSwitch == nil {
		return ""
	}
	project, _ := h.File(Project, workspace) // a file that cannot be found turns nothing off
	user, _ := h.File(User, workspace)
	return h.OffSwitch(project, user)
}

// DisablingFile returns the file whose disableAllHooks is on, or "". The first file that has the setting decides.
func DisablingFile(files ...string) string {
	for _, file := range files {
		var off *bool
		text, _ := os.ReadFile(file) // a file that cannot be read turns nothing off
		if doc, err := parse(text); err == nil {
			decode(doc.root.Find("/disableAllHooks"), &off)
		}
		if off != nil && *off {
			return file
		} else if off != nil {
			break
		}
	}
	return ""
}

// RepositoryRoot returns the workspace itself when it is in no repository.
func RepositoryRoot(workspace string) string {
	for dir := workspace; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return workspace
}
