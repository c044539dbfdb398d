//go:build linux

package hosts

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tmpolicy/tmpolicy/tests/model"
)

// Copilot CLI, on each of its three wires.
var (
	Copilot          = copilotHost("copilot", model.Chat, "create")
	CopilotResponses = copilotHost("copilot-responses", model.Responses, "apply_patch")
	CopilotMessages  = copilotHost("copilot-messages", model.Messages, "create")
)

func copilotHost(name string, format model.Format, writeTool string) Host {
	return Host{
		Name:      name,
		Adapter:   "copilot",
		Command:   "copilot",
		Format:    format,
		Tools:     Tools{Spawn: "task", Shell: "bash", Write: writeTool, Read: "view"},
		NamedLead: true,
		release:   copilotRelease,
		driver:    copilot{format},
	}
}

type copilot struct{ format model.Format }

func (c copilot) configure(s *Sandbox) {
	baseURL := s.modelURL + "/v1"
	switch c.format {
	case model.Chat:
		s.Env = append(s.Env, "COPILOT_MODEL=gpt-4.1")
	case model.Responses:
		s.Env = append(s.Env, "COPILOT_MODEL=gpt-5.4", "COPILOT_PROVIDER_WIRE_API=responses")
	case model.Messages:
		s.Env = append(s.Env, "COPILOT_MODEL=claude-sonnet-4.6", "COPILOT_PROVIDER_TYPE=anthropic")
		baseURL = s.modelURL
	}
	s.Env = append(s.Env,
		"COPILOT_PROVIDER_BASE_URL="+baseURL,
		"COPILOT_PROVIDER_API_KEY="+dummyKey,
		"COPILOT_PROVIDER_MAX_PROMPT_TOKENS=40000",
		"COPILOT_OFFLINE=true",
		"COPILOT_AUTO_UPDATE=false",
		// Shared between sandboxes, since the first start unpacks 235 MB into it.
		"XDG_CACHE_HOME="+filepath.Join(copilotRelease.dir(s.cache), "cache"),
	)
	// The flag --trust-folder would do the same, but not together with --continue.
	s.WriteFile("~/.copilot/config.json", fmt.Sprintf(`{"trustedFolders": [%q]}`, s.Workspace))
	if s.options.MCP != NoMCP {
		line := s.mcpCommandLine()
		server := args{"type": "local", "command": line[0], "args": line[1:], "tools": []string{"*"}}
		s.WriteFile("~/.copilot/mcp-config.json", s.toJSON(args{"mcpServers": args{mcpServer: server}}))
	}
	for _, agent := range s.options.Agents {
		s.WriteFile("~/.copilot/agents/"+agent+".agent.md", agentMarkdown(agent))
	}
}

func (copilot) args(p Prompt) []string {
	return append([]string{"-p", p.Text, "--allow-all-tools"}, sessionFlags(p)...)
}

func (copilot) spawn(agent, brief string, background bool) model.Call {
	mode := "sync"
	if background {
		mode = "background"
	}
	name := taskName(brief)
	return model.Tool("task", args{"agent_type": agent, "name": name, "description": name, "prompt": brief, "mode": mode})
}

func (copilot) shell(command string) model.Call {
	return model.Tool("bash", args{"command": command, "description": "Run a command"})
}

func (c copilot) write(path, text string) model.Call {
	if c.format == model.Responses {
		return model.Call{Name: "apply_patch", Args: addFilePatch(path, text), Custom: true}
	}
	return model.Tool("create", args{"path": path, "file_text": text})
}

func (copilot) read(path string) model.Call {
	return model.Tool("view", args{"path": path})
}

func (copilot) mcp(_ *Sandbox, tool string) model.Call {
	return model.Call{Name: mcpServer + "-" + tool}
}

var copilotChild = regexp.MustCompile(`started in background with agent_id: ([\w-]+)`)

func (copilot) poll(r *model.Request) []model.Call {
	var calls []model.Call
	for _, match := range copilotChild.FindAllStringSubmatch(r.Text(), -1) {
		calls = append(calls, model.Tool("read_agent", args{"agent_id": match[1], "wait": true, "timeout": 5}))
	}
	return calls
}

// overflow brings real text, as Copilot counts the history's tokens itself.
func (copilot) overflow() model.Reply {
	return model.Reply{Text: strings.Repeat("Filler to use up the context. ", 1500), InputTokens: 36_000}
}

func (copilot) interactive(*Sandbox) []string { return []string{"--allow-all-tools"} }

func (copilot) ready() string { return "? help" }
