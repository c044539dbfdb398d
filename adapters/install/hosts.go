// Package install wires a host up to tmpolicy, by writing hooks or a plugin into its settings.
package install

import (
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/claudecode"
	"github.com/tmpolicy/tmpolicy/adapters/codex"
	"github.com/tmpolicy/tmpolicy/adapters/dialect"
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
	// Name is tmpolicy's for the host, and Program is the host's own command.
	Name, Program string

	// projectFormat is set where it differs.
	format, projectFormat format
	// projectFile is relative to the workspace or, with atRoot, to the root of its repository.
	projectFile string
	atRoot      bool
	// userFile is relative to the folder that userVariable names, which by default is userDir in the home.
	userVariable, userDir, userFile string
	trust                           map[Scope]string
}

// format edits the text of a settings file. Nil text is a file that is not there.
type format interface {
	add(text []byte, client Client) ([]byte, error)
	remove(text []byte) ([]byte, error)
	// client returns the hook client that the text runs, or nil when it runs none.
	client(text []byte) (Client, error)
}

const codexTrust = "Codex skips hooks until you trust them: start it, and approve them under /hooks"

var hosts = map[string]Host{
	dialect.OpenCode.Name: {
		Program: "opencode", format: openCodePlugin,
		projectFile: ".opencode/plugins/tmpolicy.js", atRoot: true,
		userVariable: "XDG_CONFIG_HOME", userDir: ".config", userFile: "opencode/plugins/tmpolicy.js",
	},
	dialect.ClaudeCode.Name: {
		Program: "claude", format: sharedFile{dialect.ClaudeCode, claudecode.HookNames()},
		projectFile:  ".claude/settings.json",
		userVariable: "CLAUDE_CONFIG_DIR", userDir: ".claude", userFile: "settings.json",
		trust: map[Scope]string{Project: "Claude Code runs these hooks once you trust this folder; it asks when it first starts here"},
	},
	dialect.Copilot.Name: {
		Program: "copilot", format: copilotHooks("", ""), projectFormat: copilotHooks(bashGivesWay, powerShellGivesWay),
		projectFile: ".github/hooks/tmpolicy.json", atRoot: true,
		userVariable: "COPILOT_HOME", userDir: ".copilot", userFile: "hooks/tmpolicy.json",
		trust: map[Scope]string{Project: "Copilot skips these hooks until you trust this folder; with -p, pass --trust-folder"},
	},
	dialect.Codex.Name: {
		Program: "codex", format: sharedFile{dialect.Codex, codex.HookNames()},
		projectFile: ".codex/hooks.json", atRoot: true,
		userVariable: "CODEX_HOME", userDir: ".codex", userFile: "hooks.json",
		trust: map[Scope]string{Project: codexTrust, User: codexTrust},
	},
}

// For returns the host with a name.
func For(name string) (Host, error) {
	_, err := dialect.Of(name)
	host := hosts[name]
	host.Name = name
	return host, err
}

func (h Host) formatOf(scope Scope) format {
	if scope == Project && h.projectFormat != nil {
		return h.projectFormat
	}
	return h.format
}

// Trust says what the user must do before the host will run hooks of a scope, or is "".
func (h Host) Trust(scope Scope) string {
	return h.trust[scope]
}

// Settings returns a whole file that wires the host up and does nothing else, for a caller that
// hands it over for one run: hooks as JSON, or OpenCode's plugin.
func (h Host) Settings(client Client) ([]byte, error) {
	return h.format.add(nil, client)
}

// File returns the path of the file that holds the hooks of a scope.
func (h Host) File(scope Scope, workspace string) (string, error) {
	if scope == User {
		if dir := os.Getenv(h.userVariable); dir != "" {
			return filepath.Abs(filepath.Join(dir, h.userFile))
		}
		home, err := os.UserHomeDir()
		return filepath.Join(home, h.userDir, h.userFile), err
	}
	dir, err := filepath.Abs(workspace)
	if h.atRoot {
		dir = repositoryRoot(dir)
	}
	return filepath.Join(dir, h.projectFile), err
}

// SwitchedOff returns the settings file that turns all of Claude Code's hooks off in a workspace, or "".
func (h Host) SwitchedOff(workspace string) string {
	if h.Name != dialect.ClaudeCode.Name {
		return ""
	}
	project, _ := h.File(Project, workspace) // a file that cannot be found or read turns nothing off
	user, _ := h.File(User, workspace)
	for _, file := range []string{filepath.Join(filepath.Dir(project), "settings.local.json"), project, user} {
		text, _ := os.ReadFile(file)
		if off := gjson.GetBytes(text, "disableAllHooks"); off.Bool() {
			return file
		} else if off.Exists() {
			break // the narrowest setting wins
		}
	}
	return ""
}

// repositoryRoot returns the workspace itself when it is in no repository.
func repositoryRoot(workspace string) string {
	for dir := workspace; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return workspace
}
