package claudecode

import (
	"path/filepath"

	"github.com/tmpolicy/tmpolicy/adapters/claudehooks"
	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/install"
)

var speaks = dialect.Dialect{
	Name: "claude-code", GateHooks: []string{"PreToolUse", "PreSkillShellCommand"}, Layout: layout(),
	PlainHooks: []string{"PreCompact", "PostCompact"},
}

func layout() dialect.Layout {
	own := claudehooks.Layout
	own.Result = "hookSpecificOutput.updatedToolOutput"
	return own
}

// Adapter is Claude Code.
var Adapter = host.Adapter{
	Dialect: speaks,
	Handle:  hooks.Handle,
	Install: install.Host{
		Name:         speaks.Name,
		Format:       install.SharedFile{Dialect: speaks, Hooks: hooks.Names(), NamesShell: true},
		ProjectFile:  ".claude/settings.json",
		UserVariable: "CLAUDE_CONFIG_DIR", UserDir: ".claude", UserFile: "settings.json",
		Trust:     map[install.Scope]string{install.Project: "Claude Code runs these hooks once you trust this folder; it asks when it first starts here"},
		OffSwitch: offSwitch,
	},
	Launch: host.Launcher{
		Command: "claude", Continue: "--continue", Worktree: []string{"-w", "--worktree"},
		Reads: reads, Check: check, Upstream: upstream, Wire: wireUp,
	},
	Sender: sender,
	Routes: map[host.Decision]host.Route{
		host.Deny:              host.Hooks,
		host.Ask:               host.Hooks,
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
		host.Keep:              host.HooksOrProxy,
		host.Restore:           host.Hooks,
	},
}

func offSwitch(project, user string) string {
	return install.DisablingFile(append(localSettings(filepath.Join(project, "../..")), project, user)...)
}
