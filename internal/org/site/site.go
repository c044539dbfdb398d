// Package site finds an organisation's files. The hook client links it, so it stays light.
package site

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tmpolicy/tmpolicy/internal/base/home"
)

// RecordName is the file in a home where the daemon keeps the organisation's last good policy.
const RecordName = "org.json"

// systemDir is for packagers and tests to set with the linker's -X. No environment variable
// sets it, since a project's host settings can set those.
var systemDir string

// Site is where an organisation's policy comes from. The zero Site is the system's config directory.
type Site struct {
	// Dir and Config are what --org and --config named.
	Dir    string `json:"dir,omitempty"`
	Config string `json:"config,omitempty"`
}

// Named returns the site that the two flags name. Either may be "".
func Named(dir, config string) (_ Site, err error) {
	for _, name := range []*string{&dir, &config} {
		if *name != "" && err == nil {
			*name, err = filepath.Abs(home.PolicyIn(*name))
		}
	}
	return Site{dir, config}, err
}

// Folder returns the site's policy folder.
func (s Site) Folder() string {
	return cmp.Or(s.Dir, systemDir, defaultSystemDir())
}

// ConfigFile returns the path of the site's OPA configuration.
func (s Site) ConfigFile() string {
	return cmp.Or(s.Config, filepath.Join(s.Folder(), home.OPAConfigName))
}

// OffSwitch is the file that an administrator makes to remove the layer. Files that are merely
// gone may be an accident, and remove nothing.
func (s Site) OffSwitch() string {
	return filepath.Join(s.Folder(), "disabled")
}

// IsOff reports whether the OffSwitch is there. The system's says nothing about a --config.
func (s Site) IsOff() bool {
	info, err := os.Stat(s.OffSwitch())
	return err == nil && info.Mode().IsRegular() && (s.Dir != "" || s.Config == "") && s.CheckOwner() == nil
}

// HasConfig reports whether there is an OPA configuration, or might be.
func (s Site) HasConfig() bool {
	_, err := os.Lstat(s.ConfigFile())
	return s.Config != "" || !errors.Is(err, fs.ErrNotExist)
}

// NamesBundle reports whether the OPA configuration names a bundle, or is too broken to tell.
func (s Site) NamesBundle() bool {
	var config struct{ Bundles map[string]yaml.Node }
	text, err := os.ReadFile(s.ConfigFile())
	return s.HasConfig() && (err != nil || yaml.Unmarshal(text, &config) != nil || len(config.Bundles) > 0)
}

// HoldsPolicy reports whether the folder has any rule or data in it, or might have.
func (s Site) HoldsPolicy() (found bool) {
	if _, err := os.Lstat(s.Folder()); errors.Is(err, fs.ErrNotExist) {
		return false
	}
	_ = fs.WalkDir(os.DirFS(s.Folder()), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err == nil && name != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case err != nil, home.MeantName(name) != "", name != home.OPAConfigName && (isData(name) || path.Ext(name) == ".rego"):
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func isData(name string) bool {
	return name != home.OPAConfigName && slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name))
}
