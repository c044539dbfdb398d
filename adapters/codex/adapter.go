package codex

import (
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/tmpolicy/tmpolicy/adapters/claudehooks"
	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/install"
)

const trust = "Codex skips hooks until you trust them: start it, and approve them under /hooks"

var speaks = dialect.Dialect{Name: "codex", GateHooks: []string{"PreToolUse"}, Layout: layout()}

// Codex drops new arguments unless the reply says "allow". That word lifts none of its own checks, as a test on the host shows.
func layout() dialect.Layout {
	own := claudehooks.Layout
	own.ArgsEffect = "allow"
	return own
}

// Adapter is Codex.
var Adapter = host.Adapter{
	Dialect: speaks,
	Handle:  hooks.Handle,
	Install: install.Host{
		Name: speaks.Name,
		Format: install.SharedFile{
			Dialect: speaks, Hooks: hooks.Names(),
			Timeouts: map[string]int{"SessionEnd": 3}, // Codex allows no more, and would warn at every start
		},
		ProjectFile: ".codex/hooks.json", AtRoot: true,
		UserVariable: "CODEX_HOME", UserDir: ".codex", UserFile: "hooks.json",
		Trust:          map[install.Scope]string{install.Project: trust, install.User: trust},
		SkipsUntrusted: true,
		OffSwitch:      offSwitch,
	},
	Launch: host.Launcher{
		Command: "codex", Continue: "resume --last", Worktree: []string{"--worktree"},
		Reads: reads, Check: check, Upstream: upstream, Wire: wireUp,
	},
	Sender: sender,
	Routes: map[host.Decision]host.Route{
		host.Deny:              host.Hooks,
		host.Ask:               host.Denied,
		host.Rewrite:           host.Hooks,
		host.DenyPrompt:        host.Hooks,
		host.DenyStop:          host.Hooks,
		host.RedactResults:     host.HooksOrProxy,
		host.RedactErrors:      host.Proxy,
		host.Usage:             host.HooksOrProxy,
		host.Limits:            host.Hooks,
		host.Advice:            host.Hooks,
		host.Remove:            host.Proxy,
		host.SystemNotes:       host.Proxy,
		host.ConversationNotes: host.Hooks,
		host.Keep:              host.Proxy,
		host.Restore:           host.Hooks,
	},
}

// offSwitch looks for features.hooks = false. The project's setting beats the user's.
func offSwitch(project, user string) string {
	for _, hooks := range []string{project, user} {
		var settings settingsLayer
		file := filepath.Join(filepath.Dir(hooks), "config.toml")
		text, _ := os.ReadFile(file) // a file that cannot be read turns nothing off
		if toml.Unmarshal(text, &settings) != nil || settings.hooksSwitch() == nil {
			continue
		}
		if *settings.hooksSwitch() {
			break
		}
		return file
	}
	return ""
}
