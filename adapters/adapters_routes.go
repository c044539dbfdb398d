package adapters

import "github.com/tmpolicy/tmpolicy/adapters/dialect"

// Route is the way by which a decision takes effect on a host.
type Route string

// The routes. The proxy is there under `tmpolicy run`.
const (
	Plugin       Route = "plugin"
	PluginFromV2 Route = "plugin; v1 denies"
	Hooks        Route = "hooks"
	Proxy        Route = "proxy"
	HooksOrProxy Route = "hooks, proxy"
	// Denied stands for a question that the host cannot put, so that the call is refused.
	Denied Route = "denies"
)

// Support says how one decision takes effect on each host, by name.
type Support struct {
	Decision string
	Routes   map[string]Route
}

// Supported lists every decision.
func Supported() []Support {
	row := func(decision string, openCode, claudeCode, copilot, codex Route) Support {
		return Support{decision, map[string]Route{
			dialect.OpenCode.Name: openCode, dialect.ClaudeCode.Name: claudeCode, dialect.Copilot.Name: copilot, dialect.Codex.Name: codex,
		}}
	}
	return []Support{
		row("deny a call", Plugin, Hooks, Hooks, Hooks),
		row("ask about a call", PluginFromV2, Hooks, Hooks, Denied),
		row("graph and limits", Plugin, Hooks, Hooks, Hooks),
		row("advice", Plugin, Hooks, Hooks, Hooks),
		row("remove a tool from the request", Plugin, Proxy, Proxy, Proxy),
		row("notes in the system prompt", Plugin, Proxy, Proxy, Proxy),
		row("notes in the conversation", Plugin, Hooks, Hooks, Hooks),
		row("lines for the summarizer", Plugin, HooksOrProxy, Proxy, Proxy),
		row("lines restored after a summary", Plugin, Hooks, Hooks, Hooks),
	}
}
