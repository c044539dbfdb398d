package claudecode

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/install"
)

var managedDir = cmp.Or(
	map[string]string{"darwin": "/Library/Application Support/ClaudeCode", "windows": `C:\Program Files\ClaudeCode`}[runtime.GOOS],
	"/etc/claude-code",
)

// The sources of settings. The last three are what --setting-sources calls them.
const (
	managedSource = "managed"
	flagSource    = "flag"
	recordsSource = "records"
	localSource   = "local"
	projectSource = "project"
	userSource    = "user"
)

// settingsLayer is one source of settings. The zero layer stands for the environment.
type settingsLayer struct {
	source, file string
	text         []byte
}

func (l settingsLayer) get(path string) gjson.Result { return gjson.GetBytes(l.text, path) }

func (l settingsLayer) isRepositorys() bool {
	return l.source == localSource || l.source == projectSource
}

// settings are the layers in force, the strongest first.
type settings []settingsLayer

func readSettings(r *host.Run) (s settings, err error) {
	dropIns, _ := filepath.Glob(filepath.Join(managedDir, "managed-settings.d", "*.json")) // the pattern is valid
	for _, file := range slices.Backward(append([]string{filepath.Join(managedDir, "managed-settings.json")}, dropIns...)) {
		s = append(s, settingsLayer{source: managedSource, file: file})
	}
	s = append(s, settingsLayer{source: flagSource, file: "--settings"})
	local := localSettings(r.Workspace)
	for _, layer := range []settingsLayer{
		{source: localSource, file: local[0]},
		{source: localSource, file: local[1]},
		{source: projectSource, file: filepath.Join(r.Workspace, ".claude", "settings.json")},
		{source: userSource, file: filepath.Join(r.UserDir, "settings.json")},
	} {
		if loadsSource(r, layer.source) {
			s = append(s, layer)
		}
	}
	for i := range s {
		if s[i].source == flagSource {
			s[i].text, err = givenSettings(r)
		} else {
			s[i].text, err = host.ReadSettings(s[i].file)
		}
		if err != nil {
			return nil, err
		}
	}
	return append(s, records()), nil
}

// localSettings returns the files of local settings: that at the root of the repository, and the workspace's.
func localSettings(workspace string) []string {
	const file = ".claude/settings.local.json"
	return []string{filepath.Join(install.RepositoryRoot(workspace), file), filepath.Join(workspace, file)}
}

func loadsSource(r *host.Run, source string) bool {
	if r.Args.Has("--restricted") || isOn(os.Getenv("CLAUDE_CODE_RESTRICTED")) {
		return false
	}
	return !r.Args.Has("--setting-sources") || strings.Contains(r.Args.Last("--setting-sources").Value, source)
}

// givenSettings returns those of --settings, which is JSON or a file's name.
func givenSettings(r *host.Run) (text []byte, err error) {
	given := cmp.Or(r.Args.Last("--settings").Value, "{}")
	if text = []byte(given); !strings.HasPrefix(strings.TrimSpace(given), "{") {
		if text, err = os.ReadFile(given); err != nil {
			return nil, fmt.Errorf("--settings: %w", err)
		}
	}
	if !gjson.ValidBytes(text) || !gjson.ParseBytes(text).IsObject() {
		return nil, errors.New("--settings: it must hold a JSON object")
	}
	return text, nil
}

// records returns the file in which the host notes its login and the folders that it trusts. It can set variables too.
func records() settingsLayer {
	home, _ := os.UserHomeDir() // without its records, nothing is trusted
	file := filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json")
	text, _ := os.ReadFile(file)
	return settingsLayer{recordsSource, file, text}
}

// trustsWorkspace reports whether the host would apply a repository's settings without asking.
// Trust in a folder covers those below it, as far as the next repository.
func trustsWorkspace(r *host.Run) bool {
	projects := records().get("projects")
	for dir := r.Workspace; !r.Args.Has("-p", "--print"); dir = filepath.Dir(dir) {
		if projects.Get(gjson.Escape(filepath.ToSlash(dir)) + ".hasTrustDialogAccepted").Bool() {
			break
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || filepath.Dir(dir) == dir {
			return false
		}
	}
	return true
}

// lookUp returns a variable as the host will see it, and where it is set. The settings beat the environment.
func (s settings) lookUp(name string) (string, settingsLayer) {
	for _, layer := range s {
		if value := layer.get("env." + gjson.Escape(name)); value.Exists() {
			return value.String(), layer
		}
	}
	return os.Getenv(name), settingsLayer{}
}

func (s settings) getenv(name string) string {
	value, _ := s.lookUp(name)
	return value
}

// variables returns the name of each variable that is set anywhere.
func (s settings) variables() (names []string) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	for _, layer := range s {
		for name := range layer.get("env").ForEach {
			names = append(names, name.Str)
		}
	}
	return names
}

func isOn(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(value)))
}
