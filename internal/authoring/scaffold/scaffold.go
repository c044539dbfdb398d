// Package scaffold starts a policy folder, and keeps its copy of the built-in rules current.
package scaffold

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path"

	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
)

// ConfigFile is where a new folder's config goes.
const ConfigFile = "data.yaml"

const (
	schemaLine     = "# yaml-language-server: $schema=" + schemaFile + "\n"
	exampleSetting = `
  # A key of your own is accepted once one of your rules reads it, as protected_branches.rego does.
  # protected_branches: [main]
`
)

//go:embed starter
var starter embed.FS

// Change is something that Init did to a file.
type Change struct {
	Verb   string
	File   string // slash-separated, below the folder
	Remark string
}

// Result is what Init did.
type Result struct {
	Changes []Change
	// KeptConfig says that the folder had a config already, and the one given was not used.
	KeptConfig bool
}

// Init gives a folder a config if it has none, an example rule if it is new, and a current builtin/.
func Init(dir string, config []byte) (result Result, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return result, err
	}
	source, err := policyfile.ReadFolder(dir)
	if err != nil {
		return result, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return result, err
	}
	defer func() { _ = root.Close() }()
	f := &folder{root: root}

	for name := range source.Files {
		result.KeptConfig = result.KeptConfig || path.Ext(name) != ".rego"
	}
	switch {
	case len(source.Files) == 0:
		err = errors.Join(f.create(ConfigFile, schemaLine+string(config)+exampleSetting), f.createExample())
	case !result.KeptConfig:
		err = f.create(ConfigFile, schemaLine+string(config))
	}
	if err == nil {
		err = f.refresh(source)
	}
	result.Changes = f.changes
	return result, err
}

// folder writes below a root, which no link can lead out of.
type folder struct {
	root    *os.Root
	changes []Change
}

// create leaves a file that is there already as it is.
func (f *folder) create(name, text string) error {
	file, err := f.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	f.changes = append(f.changes, Change{Verb: "created", File: name})
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func (f *folder) createExample() error {
	entries, _ := starter.ReadDir("starter") // embedded
	for _, entry := range entries {
		text, _ := starter.ReadFile("starter/" + entry.Name()) // listed just above
		if err := f.create(entry.Name(), string(text)); err != nil {
			return err
		}
	}
	return nil
}
