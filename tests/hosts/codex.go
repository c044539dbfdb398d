//go:build linux

package hosts

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tmpolicy/tmpolicy/tests/model"
)

// Codex CLI. Its default model reaches the shell and files through one JavaScript tool, exec.
// A model that Codex does not know gets ordinary tools, and an older set for delegation.
var (
	Codex             = codexHost("codex", codexDefault{}, "exec")
	CodexUnknownModel = codexHost("codex-unknown-model", codexUnknown{}, "exec_command")
)

func codexHost(name string, d driver, shellTool string) Host {
	return Host{
		Name:    name,
		Adapter: "codex",
		Command: "codex",
		Format:  model.Responses,
		Tools:   Tools{Spawn: "spawn_agent", Shell: shellTool, Write: shellTool, Read: shellTool},
		release: codexRelease,
		driver:  d,
	}
}

// Codex's own sandbox is off, so that scripted calls run as they do on the other hosts.
const codexConfig = `model_provider = "mock"
model_auto_compact_token_limit = 50000
check_for_update_on_startup = false
approval_policy = "never"
sandbox_mode = "danger-full-access"

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
env_key = "MOCK_KEY"
wire_api = "responses"

[analytics]
enabled = false

[features]
plugins = false

[agents]
max_depth = %d

[projects.%q]
trust_level = "trusted"
`

// codexWaitMillis limits one wait, which returns early when a child ends.
const codexWaitMillis = 10_000

// codex is what both models share.
type codex struct{}

func (codex) writeConfig(s *Sandbox, preamble string) {
	s.Env = append(s.Env, "MOCK_KEY="+dummyKey)
	config := preamble + fmt.Sprintf(codexConfig, s.modelURL, maxSpawnDepth, s.Workspace)
	if s.options.MCP != NoMCP {
		const server = "[mcp_servers.%s]\ncommand = %q\nargs = %s\nrequired = true\n"
		line := s.mcpCommandLine()
		config += fmt.Sprintf(server, mcpServer, line[0], s.toJSON(line[1:]))
	}
	s.WriteFile("~/.codex/config.toml", config)
	for _, agent := range s.options.Agents {
		const role = "name = %q\ndescription = %q\ndeveloper_instructions = %q\n"
		s.WriteFile("~/.codex/agents/"+agent+".toml", fmt.Sprintf(role, agent, description(agent), Instructions(agent)))
	}
}

func (codex) args(p Prompt) []string {
	line := append([]string{"exec", "--dangerously-bypass-hook-trust"}, p.Flags...)
	if p.Resume {
		line = append(line, "resume", "--last")
	}
	return append(line, p.Text)
}

func (codex) overflow() model.Reply { return model.Reply{InputTokens: 60_000} }

type codexDefault struct{ codex }

func (c codexDefault) configure(s *Sandbox) { c.writeConfig(s, "") }

func (codexDefault) spawn(agent, brief string, _ bool) model.Call {
	// A forked child would inherit its parent's prompt, and with it the parent's marker.
	return Namespaced("collaboration", "spawn_agent", args{
		"agent_type": agent, "task_name": taskName(brief), "message": brief, "fork_turns": "none",
	})
}

func (codexDefault) shell(command string) model.Call {
	return codexExec("(await tools.exec_command(%s)).output", args{"cmd": command})
}

func (codexDefault) write(path, text string) model.Call {
	return codexExec("await tools.apply_patch(%s)", addFilePatch(path, text))
}

func (c codexDefault) read(path string) model.Call { return c.shell("cat " + shellQuote(path)) }

func (codexDefault) mcp(_ *Sandbox, tool string) model.Call {
	return codexExec("await tools.mcp__"+mcpServer+"__"+tool+"(%s)", args{})
}

func (codexDefault) poll(*model.Request) []model.Call {
	return []model.Call{Namespaced("collaboration", "wait_agent", args{"timeout_ms": codexWaitMillis})}
}

// codexExec prints the value of a JavaScript expression, with the argument in place of its %s.
func codexExec(expression string, argument any) model.Call {
	code := "text(" + fmt.Sprintf(expression, model.Tool("exec", argument).Args) + ")"
	return model.Call{Name: "exec", Args: code, Custom: true}
}

type codexUnknown struct{ codex }

func (c codexUnknown) configure(s *Sandbox) { c.writeConfig(s, "model = \"gpt-5.4\"\n") }

func (codexUnknown) spawn(agent, brief string, _ bool) model.Call {
	return Namespaced("multi_agent_v1", "spawn_agent", args{"agent_type": agent, "message": brief})
}

func (codexUnknown) shell(command string) model.Call {
	return model.Tool("exec_command", args{"cmd": command})
}

// write relies on Codex picking apply_patch out of a shell command.
func (c codexUnknown) write(path, text string) model.Call {
	return c.shell("apply_patch <<'PATCH'\n" + addFilePatch(path, text) + "PATCH")
}

func (c codexUnknown) read(path string) model.Call { return c.shell("cat " + shellQuote(path)) }

func (codexUnknown) mcp(_ *Sandbox, tool string) model.Call {
	return Namespaced("mcp__"+mcpServer, tool, args{})
}

var codexChild = regexp.MustCompile(`"agent_id":"([\w-]+)"`)

// poll waits for each child by itself, since a wait for several ends with the first.
func (codexUnknown) poll(r *model.Request) []model.Call {
	var calls []model.Call
	for _, match := range codexChild.FindAllStringSubmatch(r.Text(), -1) {
		calls = append(calls, Namespaced("multi_agent_v1", "wait_agent", args{"targets": match[1:], "timeout_ms": codexWaitMillis}))
	}
	return calls
}

// Namespaced calls one of the tools that Codex groups.
func Namespaced(namespace, tool string, arguments any) model.Call {
	call := model.Tool(tool, arguments)
	call.Namespace = namespace
	return call
}

func shellQuote(word string) string {
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func (codex) interactive(*Sandbox) []string { return []string{"--dangerously-bypass-hook-trust"} }

func (codex) ready() string { return "for shortcuts" }
