//go:build oracles && unix

package hookline

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters"
	"github.com/tmpolicy/tmpolicy/adapters/install"
)

// The stand-in for the hook client prints its arguments and its input.
const standIn = "#!/bin/sh\necho \"$* $(cat)\"\n"

const payload = `{"text": "é"}`

// A UNC path is a Windows one to `install`, and names a local file here too.
const (
	bareName    = "tmpolicy-hook"
	windowsPath = "/%s/tmpolicy-hook"
	oddPath     = "/%s/Ann O'Neil’s $HOME (x86)/tmpolicy-hook"
)

func TestGateReachesTheClientAndFailsClosedWithoutIt(t *testing.T) {
	_, err := exec.LookPath("pwsh")
	require.NoError(t, err, "this test needs PowerShell")
	for _, c := range []struct {
		host, program, field string
		shells               []string
	}{
		{"claude-code", bareName, "command", []string{"sh", "pwsh"}},
		{"claude-code", windowsPath, "command", []string{"sh", "pwsh"}},
		{"claude-code", oddPath, "command", []string{"pwsh"}},
		{"codex", bareName, "command", []string{"sh", "pwsh"}},
		{"codex", oddPath, "command", []string{"pwsh"}},
		{"copilot", bareName, "bash", []string{"sh"}},
		{"copilot", bareName, "powershell", []string{"pwsh"}},
		{"copilot", oddPath, "powershell", []string{"pwsh"}},
	} {
		for _, shell := range c.shells {
			t.Run(c.host+"_"+shell, func(t *testing.T) {
				t.Parallel()
				dir, err := os.MkdirTemp("", "hookline") // TempDir's name could need quotes
				require.NoError(t, err)
				t.Cleanup(func() { _ = os.RemoveAll(dir) })
				program := strings.Replace(c.program, "%s", dir, 1)
				gate, hook := installedGate(t, c.host, program)
				line := gate.Get(c.field).Str
				if shell == "pwsh" {
					assert.NotRegexp(t, `\|\||&&`, line, "Windows PowerShell 5.1 has neither operator")
				}
				assert.Equal(t, c.host == "claude-code" && c.program == oddPath, gate.Get("shell").Str == "powershell")

				output, err := run(shell, line, dir)
				if c.host == "copilot" {
					assert.Equal(t, "deny", gjson.Get(output, "permissionDecision").Str, line)
				} else {
					assert.Error(t, err, line)
					assert.Equal(t, "block", gate.Get("onFailure").Str)
				}

				if c.program == bareName {
					program = filepath.Join(dir, program)
				}
				require.NoError(t, os.MkdirAll(filepath.Dir(program), 0o700))
				// Written by a child, since a parallel test's fork could hold the file open, and so keep it from running.
				require.NoError(t, exec.Command("sh", "-c", `printf %s "$1" > "$0" && chmod +x "$0"`, program, standIn).Run())
				output, err = run(shell, line, dir)
				require.NoError(t, err, line)
				assert.Equal(t, c.host+" "+hook+" "+payload+"\n", output)
			})
		}
	}
}

// installedGate returns the gate's handler from a project's file, which must be known again as this build's.
func installedGate(t *testing.T, host, program string) (gate gjson.Result, hook string) {
	adapter, err := adapters.For(host)
	require.NoError(t, err)
	adapter.Install.UserVariable, adapter.Install.UserDir = "", "no-such-folder" // the developer may have hooks too
	hook = adapter.Dialect.GateHooks[0]
	project := t.TempDir()
	change, err := adapter.Install.Install(install.Project, project, install.Client{program})
	require.NoError(t, err)
	require.NoError(t, change.Apply())
	found, err := adapter.Install.Installed(project)
	require.NoError(t, err)
	require.Equal(t, []install.Wiring{{Scope: install.Project, File: change.File, Client: install.Client{program}, Current: true}}, found)

	if gate = gjson.GetBytes(change.After, "hooks."+hook+".0"); host != "copilot" {
		gate = gate.Get("hooks.0")
	}
	return gate, hook
}

func run(shell, line, dir string) (string, error) {
	command := exec.Command(shell, "-c", line)
	if shell == "pwsh" {
		command = exec.Command(shell, "-NoProfile", "-NonInteractive", "-Command", line)
	}
	command.Env = append(os.Environ(), "PATH="+dir+":/usr/bin:/bin", "HOME="+dir, "COPILOT_HOME=", "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
	command.Stdin = strings.NewReader(payload)
	output, err := command.Output()
	return string(output), err
}
