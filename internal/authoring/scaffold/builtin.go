package scaffold

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
	"github.com/tmpolicy/tmpolicy/schemas"
)

// OPA loads every .json file in a folder as data, so the schema has another extension.
const schemaFile = policyfile.BuiltinDir + "/config.jsonschema"

// The stamp ends a file, so that its line numbers are those of the rule in force.
const stampStart = "\n# A copy for stock OPA, written by `tmpolicy init`. Edits in builtin/ have no effect. Digest "

func stamped(text string) string {
	digest := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s%s%x\n", text, stampStart, digest[:4])
}

// isUntouched reports whether a file is as some version of Init wrote it.
func isUntouched(name, text string) bool {
	body, _, _ := strings.Cut(text, stampStart)
	return name == schemaFile || text == stamped(body)
}

func wantedCopy(source policyfile.Source) map[string]string {
	files := map[string]string{schemaFile: schemas.Config.Text}
	for name, text := range source.Builtins() {
		files[name] = stamped(text)
	}
	return files
}

// presentCopy reads the schema and the Rego in builtin/, whatever Git has done to their line ends.
func presentCopy(dir fs.FS) (map[string]string, error) {
	files := map[string]string{}
	err := fs.WalkDir(dir, policyfile.BuiltinDir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || !entry.Type().IsRegular() || (name != schemaFile && path.Ext(name) != ".rego"):
			return err
		}
		text, err := fs.ReadFile(dir, name)
		files[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
		return err
	})
	return files, err
}

func (f *folder) refresh(source policyfile.Source) error {
	present, err := presentCopy(f.root.FS())
	if err != nil {
		return err
	}
	wanted, changed := wantedCopy(source), false
	for _, name := range slices.Sorted(maps.Keys(present)) {
		switch text := present[name]; {
		case text == wanted[name]:
			continue
		case isUntouched(name, text):
			err = f.root.Remove(name)
			_ = f.root.Remove(path.Dir(name)) // only if that emptied it
		default:
			err = f.setAside(name)
		}
		if changed = true; err != nil {
			return err
		}
	}
	for name, text := range wanted {
		if text == present[name] {
			continue
		}
		changed = true
		if err := f.root.MkdirAll(path.Dir(name), 0o777); err != nil {
			return err
		}
		if err := (&folder{root: f.root}).create(name, text); err != nil {
			return err
		}
	}
	change := Change{"updated", policyfile.BuiltinDir + "/", "a copy of the built-in rules, for stock OPA and editors"}
	if len(present) == 0 {
		change.Verb = "created"
	}
	if changed {
		f.changes = append(f.changes, change)
	}
	return nil
}

// setAside keeps someone's work in builtin/ under a name that OPA does not load.
func (f *folder) setAside(name string) error {
	aside := name + ".edited"
	for n := 2; ; n++ {
		if _, err := f.root.Lstat(aside); err != nil {
			break
		}
		aside = fmt.Sprintf("%s.edited%d", name, n)
	}
	f.changes = append(f.changes, Change{"saved", aside, editsHaveNoEffect})
	return f.root.Rename(name, aside)
}

const editsHaveNoEffect = "edits in builtin/ have no effect; to replace a rule, copy its file out of builtin/"

// Stale tells how a folder's builtin/, if it has one, differs from the rules in force.
func Stale(source policyfile.Source) (warnings policyfile.Problems) {
	dir := filepath.Join(source.Dir, policyfile.BuiltinDir)
	present, err := presentCopy(os.DirFS(source.Dir))
	if err != nil {
		return policyfile.Problems{{File: dir, Message: err.Error()}}
	}
	wanted := wantedCopy(source)
	for _, name := range slices.Sorted(maps.Keys(present)) {
		if !isUntouched(name, present[name]) {
			warnings = append(warnings, policyfile.Problem{File: filepath.Join(source.Dir, name), Message: editsHaveNoEffect})
		}
	}
	if len(present) > 0 && !maps.Equal(present, wanted) {
		warnings = append(warnings, policyfile.Problem{File: dir, Message: "stale, so stock OPA would test other rules than those in force; run `tmpolicy init` on this folder"})
	}
	return warnings
}
