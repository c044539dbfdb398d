// Package policyfile reads a policy folder: its data files, its Rego modules, and the mistakes in them with their lines.
package policyfile

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/base/textfile"
)

// Limits on a policy folder. They also stop a wrong --policy from reading a whole disk.
const (
	maxFolderBytes   = 8 << 20
	maxFolderEntries = 5000
)

// BuiltinDir is the folder in which init keeps a copy of the built-in rules, for stock OPA.
const BuiltinDir = "builtin"

// Source is the text of a policy folder. The zero Source gives the built-in defaults.
type Source struct {
	Dir   string            `json:"dir"`
	Files map[string]string `json:"files"` // by slash-separated path below Dir
}

// ReadFolder reads the rules and data in dir, leaving out tests, hidden files, opa.yaml and BuiltinDir.
func ReadFolder(dir string) (Source, error) {
	return ReadFiles(dir, func(name string) bool { return isData(name) || isModule(name) })
}

// ReadFiles reads the wanted files in a policy folder, leaving out hidden ones and BuiltinDir.
func ReadFiles(dir string, wanted func(name string) bool) (Source, error) {
	root, err := home.OpenPolicy(dir)
	if err != nil {
		return Source{}, fmt.Errorf("reading the policy folder: %w", err)
	}
	defer func() { _ = root.Close() }()

	source := Source{Dir: dir, Files: map[string]string{}}
	entries, room := 0, int64(maxFolderBytes)
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if entries++; entries > maxFolderEntries {
			return Problems{{File: dir, Message: fmt.Sprintf("a policy folder may hold %d entries at most", maxFolderEntries)}}
		}
		switch {
		case err != nil:
		case name != "." && (name == BuiltinDir || name == home.OPAConfigName || strings.HasPrefix(entry.Name(), ".")):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case home.MeantName(name) != "":
			err = fmt.Errorf("rename this to %s, or move it away", home.MeantName(name))
		case !entry.IsDir() && wanted(name):
			source.Files[name], err = readText(root, name, room)
			room -= int64(len(source.Files[name]))
		}
		if err != nil {
			return Problems{{File: filepath.Join(dir, name), Message: err.Error()}}
		}
		return nil
	})
	return source, err
}

func readText(root *os.Root, name string, room int64) (string, error) {
	// Opening a pipe would wait for ever.
	if info, err := root.Stat(name); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", name)
	}
	file, err := root.Open(name)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(textfile.NewReader(file), room+1))
	if int64(len(text)) > room {
		return "", fmt.Errorf("a policy folder may hold %d MiB at most", maxFolderBytes>>20)
	}
	return string(text), err
}

func isModule(name string) bool {
	return path.Ext(name) == ".rego" && !strings.HasSuffix(name, "_test.rego")
}

// isData reports whether stock OPA would load the file as data.
func isData(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name))
}

// HasData reports whether the folder has any data file.
func (s Source) HasData() bool {
	return slices.ContainsFunc(s.Names(), isData)
}

// Names lists the files in order.
func (s Source) Names() []string {
	return slices.Sorted(maps.Keys(s.Files))
}

// Data returns the folder's data files, merged.
func (s Source) Data() (map[string]any, error) {
	data, problems := s.Load()
	if len(problems) > 0 {
		return nil, problems.Under(s.Dir)
	}
	plain, err := ast.JSON(data)
	merged, _ := plain.(map[string]any)
	return merged, err
}

// Revision is a short digest of the folder's content.
func (s Source) Revision() string {
	hash := sha256.New()
	for _, name := range s.Names() {
		_, _ = fmt.Fprintf(hash, "%q%d:%s", name, len(s.Files[name]), s.Files[name])
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
}
