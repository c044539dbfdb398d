//go:build linux

package hosts

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/tests/model"
)

// OpenCode's two major versions, which share little but their name.
var (
	OpenCode2 = Host{
		Name:      "opencode-v2",
		Adapter:   "opencode",
		Command:   "opencode",
		Format:    model.Chat,
		Tools:     Tools{Spawn: "subagent", Shell: "shell", Write: "write", Read: "read"},
		NamedLead: true,
		release:   openCode2Release,
		driver:    openCode2{},
	}
	OpenCode1 = Host{
		Name:      "opencode-v1",
		Adapter:   "opencode",
		Command:   "opencode",
		Format:    model.Chat,
		Tools:     Tools{Spawn: "task", Shell: "bash", Write: "write", Read: "read"},
		NamedLead: true,
		release:   openCode1Release,
		driver:    openCode1{},
	}
)

// Each configuration takes the model's URL, the key, the spawn depth, the agents and the MCP servers.
const (
	openCode2Config = `{
		"model": "mock/m1", "update": "disable", "share": "disabled",
		"providers": {"mock": {
			"package": "@opencode/ai/providers/openai-compatible",
			"settings": {"baseURL": "%s/v1", "apiKey": %q},
			"models": {"m1": {"limit": {"context": 100000, "output": 4000}}, "small": {"limit": {"context": 100000, "output": 4000}}}}},
		"experimental": {"subagent_depth": %d},
		"agents": %s,
		"mcp": {"servers": %s}}`
	openCode1Config = `{
		"model": "mock/m1", "autoupdate": false, "share": "disabled",
		"provider": {"mock": {
			"npm": "@ai-sdk/openai-compatible",
			"options": {"baseURL": "%s/v1", "apiKey": %q},
			"models": {"m1": {"limit": {"context": 100000, "output": 4000}}, "small": {"limit": {"context": 100000, "output": 4000}}}}},
		"subagent_depth": %d,
		"agent": %s,
		"mcp": %s}`
)

type openCodeAgent struct {
	Mode        string            `json:"mode"`
	Description string            `json:"description"`
	System      string            `json:"system,omitzero"`     // v2
	Prompt      string            `json:"prompt,omitzero"`     // v1
	Permission  map[string]string `json:"permission,omitzero"` // v1
}

type openCodeServer struct {
	Type     string   `json:"type"`
	Command  []string `json:"command"`
	CodeMode *bool    `json:"codemode,omitzero"` // v2
}

// openCode is what both versions share.
type openCode struct{}

func (openCode) writeConfig(s *Sandbox, config string, agents map[string]openCodeAgent, codeMode *bool) {
	s.Env = append(s.Env,
		"OPENCODE_DISABLE_AUTOUPDATE=1",
		"OPENCODE_DISABLE_MODELS_FETCH=1",
		"npm_config_offline=true", // Or v1 spends over a minute trying to fetch its plugin package.
	)
	servers := map[string]openCodeServer{}
	if s.options.MCP != NoMCP {
		servers[mcpServer] = openCodeServer{Type: "local", Command: s.mcpCommandLine(), CodeMode: codeMode}
	}
	text := fmt.Sprintf(config, s.modelURL, dummyKey, maxSpawnDepth, s.toJSON(agents), s.toJSON(servers))
	s.WriteFile("~/.config/opencode/opencode.json", s.toJSON(jsontext.Value(text)))
}

func (openCode) poll(*model.Request) []model.Call { return nil }

func (openCode) overflow() model.Reply { return model.Reply{InputTokens: 99_000} }

type openCode2 struct{ openCode }

func (o openCode2) configure(s *Sandbox) {
	agents := map[string]openCodeAgent{}
	for _, name := range s.options.Agents {
		agents[name] = openCodeAgent{Mode: "all", Description: description(name), System: Instructions(name)}
	}
	o.writeConfig(s, openCode2Config, agents, new(s.options.MCP == CodeModeMCP))
}

func (openCode2) args(p Prompt) []string {
	return append([]string{"run", p.Text, "--standalone"}, sessionFlags(p)...)
}

func (openCode2) spawn(agent, brief string, background bool) model.Call {
	return model.Tool("subagent", args{"agent": agent, "description": taskName(brief), "prompt": brief, "background": background})
}

func (openCode2) shell(command string) model.Call {
	return model.Tool("shell", args{"command": command})
}

func (openCode2) write(path, text string) model.Call {
	return model.Tool("write", args{"path": path, "content": text})
}

func (openCode2) read(path string) model.Call {
	return model.Tool("read", args{"path": path})
}

type openCode1 struct{ openCode }

func (o openCode1) configure(s *Sandbox) {
	s.Env = append(s.Env, "OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS=1")
	if s.options.MCP == CodeModeMCP {
		s.Env = append(s.Env, "OPENCODE_EXPERIMENTAL_CODE_MODE=1")
	}
	agents := map[string]openCodeAgent{}
	for _, name := range s.options.Agents {
		agents[name] = openCodeAgent{
			Mode:        "all",
			Description: description(name),
			Prompt:      Instructions(name),
			Permission:  map[string]string{"task": "allow"}, // A child may only spawn if its agent says so.
		}
	}
	o.writeConfig(s, openCode1Config, agents, nil)
}

func (openCode1) args(p Prompt) []string {
	return append([]string{"run", p.Text}, sessionFlags(p)...)
}

func (openCode1) spawn(agent, brief string, background bool) model.Call {
	return model.Tool("task", args{"subagent_type": agent, "description": taskName(brief), "prompt": brief, "background": background})
}

func (openCode1) shell(command string) model.Call {
	return model.Tool("bash", args{"command": command, "description": "Run a command"})
}

func (openCode1) write(path, text string) model.Call {
	return model.Tool("write", args{"filePath": path, "content": text})
}

func (openCode1) read(path string) model.Call {
	return model.Tool("read", args{"filePath": path})
}

func (openCode2) interactive(*Sandbox) []string { return []string{"--standalone"} }

func (openCode1) interactive(*Sandbox) []string { return nil }

func (openCode) ready() string { return "Ask anything" }

func (openCode) mcp(s *Sandbox, tool string) model.Call {
	if s.options.MCP == CodeModeMCP {
		return model.Tool("execute", args{"code": fmt.Sprintf("return await tools.%s.%s({})", mcpServer, tool)})
	}
	return model.Call{Name: mcpServer + "_" + tool}
}
