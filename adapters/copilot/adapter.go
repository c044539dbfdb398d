package copilot

import (
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/install"
)

const (
	name     = "copilot"
	gateHook = "preToolUse"
)

// Adapter is GitHub Copilot CLI.
var Adapter = host.Adapter{
	Dialect: dialect.Dialect{Name: name, GateHooks: []string{gateHook}, Layout: dialect.Layout{
		Effect: "permissionDecision", DenyReason: "permissionDecisionReason", AskReason: "permissionDecisionReason", Text: "additionalContext",
		Args: "modifiedArgs", Result: "modifiedResult",
		Block: "decision", BlockReason: "reason", Tell: "message", TellLine: `{"type":"progress"}`,
	}},
	Handle: handle,
	Install: install.Host{
		Name:   name,
		Format: hooksFile("", ""), ProjectFormat: hooksFile(bashGivesWay, powerShellGivesWay),
		ProjectFile: ".github/hooks/tmpolicy.json", AtRoot: true,
		UserVariable: "COPILOT_HOME", UserDir: ".copilot", UserFile: "hooks/tmpolicy.json",
		Trust:          map[install.Scope]string{install.Project: "Copilot skips these hooks until you trust this folder; with -p, pass --trust-folder"},
		SkipsUntrusted: true,
		OffSwitch:      offSwitch,
	},
	Launch: host.Launcher{
		Command: name, Continue: "--continue", Worktree: []string{"-w", "--worktree"},
		Reads: reads, Check: check, Upstream: upstream, Wire: wireUp,
	},
	Sender: sender, Recognize: recognize,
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
		host.Keep:              host.Proxy,
		host.Restore:           host.Hooks,
	},
}

// Copilot also obeys the project's settings for Claude Code.
func offSwitch(project, user string) string {
	own, claudes := filepath.Join(project, "../../copilot"), filepath.Join(project, "../../../.claude")
	return install.DisablingFile(
		filepath.Join(own, "settings.local.json"), filepath.Join(claudes, "settings.local.json"),
		filepath.Join(own, "settings.json"), filepath.Join(claudes, "settings.json"),
		filepath.Join(user, "../../settings.json"),
	)
}

// A project's hooks give way to the user's. Copilot would run both, and it has no call ids to tell a repeat by.
const (
	bashGivesWay       = `[ -s "${COPILOT_HOME:-$HOME/.copilot}/hooks/tmpolicy.json" ] || `
	powerShellGivesWay = `if (Test-Path "$(if ($env:COPILOT_HOME) {$env:COPILOT_HOME} else {"$HOME/.copilot"})/hooks/tmpolicy.json") {exit}; `
)

// hooksFile starts each command with a prefix for its shell.
func hooksFile(bash, powerShell string) install.OwnFile {
	return install.OwnFile{
		Write: func(client install.Client) ([]byte, error) { return writeHooks(client, bash, powerShell) },
		Read: func(text []byte) install.Client {
			line := gjson.GetBytes(text, "hooks.preToolUse.0.bash").Str
			return install.ParseClient(strings.TrimPrefix(line, bashGivesWay), name)
		},
	}
}

// cannotRun answers for a gate whose program is missing. Copilot would deny the call by itself, but not say what to do.
const cannotRun = `'{"permissionDecision":"deny","permissionDecisionReason":"tmpolicy: its hook could not run here. ` +
	`Install tmpolicy on this machine (for the cloud agent, in .github/workflows/copilot-setup-steps.yml), or run tmpolicy doctor."}'`

func writeHooks(client install.Client, bash, powerShell string) ([]byte, error) {
	type handler struct {
		Type       string `json:"type"`
		Bash       string `json:"bash"`
		PowerShell string `json:"powershell"`
		Timeout    int    `json:"timeoutSec"`
	}
	file := struct {
		Version int                  `json:"version"`
		Hooks   map[string][]handler `json:"hooks"`
	}{1, map[string][]handler{}}
	for hook := range hooks {
		line, err := client.CommandLine(name, hook)
		if err != nil {
			return nil, err
		}
		call := client.PowerShellLine(name, hook)
		if hook == gateHook {
			line += " || echo " + cannotRun
			call = "try {" + call + "; exit $LASTEXITCODE} catch {" + cannotRun + "}"
		}
		file.Hooks[hook] = []handler{{"command", bash + line, powerShell + call, install.TimeoutSeconds}}
	}
	text, err := json.Marshal(file, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(text, '\n'), err
}
