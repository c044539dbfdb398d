package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
)

// Change is an edit to one file. Nil text is a file that is not there.
type Change struct {
	File          string
	Before, After []byte
	// folders counts those above the file that are there only for its sake.
	folders int
}

// Wiring is a file that has tmpolicy's hooks.
type Wiring struct {
	Scope  Scope
	File   string
	Client Client
	// Current is false when the hooks differ from those that this build installs.
	Current bool
}

// Installed returns the files through which the host runs tmpolicy in a workspace.
func (h Host) Installed(workspace string) (found []Wiring, err error) {
	for _, scope := range []Scope{User, Project} {
		wiring, readErr := h.wiring(scope, workspace)
		// In the home folder, the two scopes can be one file.
		if wiring != nil && (found == nil || !isSameFile(found[0].File, wiring.File)) {
			found = append(found, *wiring)
		}
		err = errors.Join(err, readErr)
	}
	return found, err
}

func (h Host) wiring(scope Scope, workspace string) (*Wiring, error) {
	var client Client
	change, err := h.plan(scope, workspace, func(text []byte) (_ []byte, err error) {
		if client, err = h.Format.client(text); client == nil {
			return text, err
		}
		return h.formatOf(scope).add(text, client)
	})
	if client == nil || err != nil {
		return nil, err
	}
	return &Wiring{scope, change.File, client, change.IsEmpty()}, nil
}

// Install plans the change that wires the host up. It refuses to add a second set of hooks for a workspace,
// unless the first leaves its subfolders ungoverned.
func (h Host) Install(scope Scope, workspace string, client Client) (Change, error) {
	if scope == Project {
		client = client.portable()
	}
	change, err := h.plan(scope, workspace, func(text []byte) ([]byte, error) { return h.formatOf(scope).add(text, client) })
	if err != nil {
		return change, err
	}
	found, _ := h.Installed(workspace) // the host runs no hooks from a file that is broken
	if len(found) == 1 && !isSameFile(found[0].File, change.File) && h.CoversSubfolders(found[0].Scope) {
		return change, fmt.Errorf("%s has the hooks already, and one set is enough\nto move them, first run `%s`",
			found[0].File, h.Command("uninstall", found[0].Scope))
	}
	return change, nil
}

// Uninstall plans the change that takes the hooks out.
func (h Host) Uninstall(scope Scope, workspace string) (Change, error) {
	change, err := h.plan(scope, workspace, h.Format.remove)
	if _, shared := h.Format.(SharedFile); shared && change.Before != nil && change.After == nil && isLink(change.File) {
		change.After = []byte("{}\n") // the user made the link, so it must still lead somewhere
	}
	return change, err
}

// Command returns the command line that installs or uninstalls the host for a scope.
func (h Host) Command(verb string, scope Scope) string {
	if scope == User {
		return "tmpolicy " + verb + " " + h.Name + " --user"
	}
	return "tmpolicy " + verb + " " + h.Name
}

func (h Host) plan(scope Scope, workspace string, edit func([]byte) ([]byte, error)) (change Change, err error) {
	if change.File, err = h.File(scope, workspace); err != nil {
		return change, err
	}
	if change.folders = strings.Count(h.ProjectFile, "/"); scope == User {
		change.folders = strings.Count(h.UserFile, "/")
	}
	if change.Before, err = os.ReadFile(change.File); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return change, err
	}
	if change.After, err = edit(change.Before); err != nil {
		return change, fmt.Errorf("%s: %w", change.File, err)
	}
	return change, nil
}

// IsEmpty reports whether the file is as it should be already.
func (c Change) IsEmpty() bool {
	return bytes.Equal(c.Before, c.After)
}

// Apply makes the change, all at once. A link stays a link, and the file keeps its mode.
func (c Change) Apply() error {
	switch {
	case c.IsEmpty():
		return nil
	case c.After == nil:
		return c.remove()
	}
	target := c.File
	if isLink(target) {
		var err error
		if target, err = filepath.EvalSymlinks(target); err != nil {
			return fmt.Errorf("%s is a broken link: %w", c.File, err)
		}
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	// A new file gets its mode from the umask, and the write below carries that over.
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), atomic.WriteFile(target, bytes.NewReader(c.After)))
}

// remove also takes away the folders that installing made, when nothing else is in them.
func (c Change) remove() error {
	if err := os.Remove(c.File); err != nil {
		return err
	}
	dir := filepath.Dir(c.File)
	for i := 0; i < c.folders && !isLink(dir) && os.Remove(dir) == nil; i++ {
		dir = filepath.Dir(dir)
	}
	return nil
}

func isLink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().Type() == fs.ModeSymlink
}
