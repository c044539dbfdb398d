package install

import (
	"bytes"
	"errors"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/copilot"
	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/opencode"
)

// ownFile is a file that is tmpolicy's alone, for a host that reads a whole folder of them.
type ownFile struct {
	write func(Client) ([]byte, error)
	read  func(text []byte) Client
}

func (f ownFile) add(text []byte, client Client) ([]byte, error) {
	if _, err := f.client(text); err != nil {
		return nil, err
	}
	written, err := f.write(client)
	if bytes.Equal(written, bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))) {
		return text, err // as git checks it out on Windows
	}
	return written, err
}

func (f ownFile) remove(text []byte) ([]byte, error) {
	_, err := f.client(text)
	return nil, err
}

func (f ownFile) client(text []byte) (Client, error) {
	client := f.read(text)
	if client == nil && len(text) > 0 {
		return nil, errors.New("this is not a file that tmpolicy wrote; move it away")
	}
	return client, nil
}

var pluginClient = regexp.MustCompile(`(?m)^const CLIENT = (\[.+\])`)

var openCodePlugin = ownFile{
	write: func(client Client) ([]byte, error) { return opencode.Plugin(client) },
	read: func(text []byte) (client Client) {
		if match := pluginClient.FindSubmatch(text); match == nil || json.Unmarshal(match[1], &client) != nil || len(client) == 0 {
			return nil
		}
		return client
	},
}

// A project's hooks give way to the user's. Copilot would run both, and it has no call ids to tell a repeat by.
const (
	bashGivesWay       = `[ -s "${COPILOT_HOME:-$HOME/.copilot}/hooks/tmpolicy.json" ] || `
	powerShellGivesWay = `if (Test-Path "$(if ($env:COPILOT_HOME) {$env:COPILOT_HOME} else {"$HOME/.copilot"})/hooks/tmpolicy.json") {exit}; `
)

// copilotHooks starts each command with a prefix for its shell.
func copilotHooks(bash, powerShell string) ownFile {
	return ownFile{
		write: func(client Client) ([]byte, error) { return writeCopilotHooks(client, bash, powerShell) },
		read: func(text []byte) Client {
			line := gjson.GetBytes(text, "hooks.preToolUse.0.bash").Str
			return parseClient(strings.TrimPrefix(line, bashGivesWay), dialect.Copilot.Name)
		},
	}
}

// Copilot denies a call whose hook cannot run, so its commands need nothing more.
func writeCopilotHooks(client Client, bash, powerShell string) ([]byte, error) {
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
	for _, hook := range copilot.HookNames() {
		line, err := client.commandLine(dialect.Copilot.Name, hook)
		if err != nil {
			return nil, err
		}
		file.Hooks[hook] = []handler{{"command", bash + line, powerShell + client.powerShellLine(dialect.Copilot.Name, hook), timeoutSeconds}}
	}
	text, err := json.Marshal(file, json.Deterministic(true), jsontext.WithIndent("  "))
	return append(text, '\n'), err
}
