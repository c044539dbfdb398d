//go:build linux

package hosts

import "github.com/tmpolicy/tmpolicy/tests/model"

// Host is one coding agent, set up for one model.
type Host struct {
	// Name is unique, and suits a subtest.
	Name string
	// Adapter is what tmpolicy calls the host: opencode, claude-code, copilot or codex.
	Adapter string
	// Command is the name of the host's program on a sandbox's PATH.
	Command string
	Format  model.Format
	Tools   Tools
	// NamedLead reports whether a session can start as a custom agent.
	NamedLead bool

	release release
	driver  driver
}

// Tools holds the names under which a host offers its tools to the model.
// Where a host lacks one, it names the tool that does that job.
type Tools struct {
	Spawn, Shell, Write, Read string
}

// All holds the five hosts.
var All = []Host{OpenCode2, OpenCode1, ClaudeCode, Copilot, Codex}

// Variants holds the five hosts, and those again whose wire depends on the model.
var Variants = []Host{
	OpenCode2, OpenCode1, ClaudeCode,
	Copilot, CopilotResponses, CopilotMessages,
	Codex, CodexUnknownModel,
}

// driver is all that differs from host to host.
type driver interface {
	// configure writes the host's settings into the sandbox and sets its variables.
	configure(s *Sandbox)
	// args returns the command line, without the program.
	args(p Prompt) []string

	spawn(agent, brief string, background bool) model.Call
	shell(command string) model.Call
	write(path, text string) model.Call
	read(path string) model.Call
	mcp(s *Sandbox, tool string) model.Call
	// poll returns the calls that wait for background children, if the host has a tool for that.
	poll(r *model.Request) []model.Call
	// overflow returns the usage, and any text, that makes the host compact.
	overflow() model.Reply
}

// sessionFlags are spelled alike by every host but Codex.
func sessionFlags(p Prompt) []string {
	var flags []string
	if p.Agent != "" {
		flags = append(flags, "--agent", p.Agent)
	}
	if p.Resume {
		flags = append(flags, "--continue")
	}
	return append(flags, p.Flags...)
}
