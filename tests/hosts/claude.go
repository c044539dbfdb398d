//go:build linux

package hosts

import (
	"fmt"

	"github.com/tmpolicy/tmpolicy/tests/model"
)

// ClaudeCode is Claude Code with its default model.
var ClaudeCode = Host{
	Name:      "claude-code",
	Adapter:   "claude-code",
	Command:   "claude",
	Format:    model.Messages,
	Tools:     Tools{Spawn: "Agent", Shell: "Bash", Write: "Write", Read: "Read"},
	NamedLead: true,
	release:   claudeRelease,
	driver:    claude{},
}

type claude struct{}

func (claude) configure(s *Sandbox) {
	s.Env = append(s.Env,
		"ANTHROPIC_BASE_URL="+s.modelURL,
		"ANTHROPIC_API_KEY="+dummyKey,
		"CLAUDE_CODE_MAX_RETRIES=0",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_TELEMETRY=1",
		"DISABLE_AUTOUPDATER=1",
	)
	if s.options.MCP != NoMCP {
		line := s.mcpCommandLine()
		s.WriteFile("~/.claude.json", s.toJSON(args{"mcpServers": args{mcpServer: args{"command": line[0], "args": line[1:], "alwaysLoad": true}}}))
	}
	for _, agent := range s.options.Agents {
		s.WriteFile("~/.claude/agents/"+agent+".md", agentMarkdown(agent))
	}
}

func (claude) args(p Prompt) []string {
	// Root may not skip permissions, so the tools are allowed by name.
	line := []string{"-p", p.Text, "--permission-mode", "dontAsk", "--allowedTools", "Agent,Bash,Edit,Read,Write,mcp__demo"}
	return append(line, sessionFlags(p)...)
}

func (claude) spawn(agent, brief string, background bool) model.Call {
	return model.Tool("Agent", args{
		"subagent_type": agent, "description": taskName(brief), "prompt": brief, "run_in_background": background,
	})
}

func (claude) shell(command string) model.Call {
	return model.Tool("Bash", args{"command": command})
}

func (claude) write(path, text string) model.Call {
	return model.Tool("Write", args{"file_path": path, "content": text})
}

func (claude) read(path string) model.Call {
	return model.Tool("Read", args{"file_path": path})
}

func (claude) mcp(_ *Sandbox, tool string) model.Call {
	return model.Call{Name: "mcp__" + mcpServer + "__" + tool}
}

func (claude) poll(*model.Request) []model.Call { return nil }

func (claude) overflow() model.Reply { return model.Reply{InputTokens: 990_000} }

func (claude) interactive(s *Sandbox) []string {
	const state = `{"hasCompletedOnboarding": true, "theme": "dark", "customApiKeyResponses": {"approved": [%q]},
		"projects": {%q: {"hasTrustDialogAccepted": true}}}`
	if _, exists := s.ReadFile("~/.claude.json"); !exists {
		s.WriteFile("~/.claude.json", fmt.Sprintf(state, dummyKey, s.Workspace))
	}
	// The host itself asks about none of these, so any question is tmpolicy's.
	return []string{"--permission-mode", "default", "--allowedTools", "Agent,Bash,Edit,Read,Skill,Write"}
}

func (claude) ready() string { return "for shortcuts" }
