package wire

// The types of a remote MCP server's entry. The provider calls such a server itself, so no hook sees the calls.
const (
	mcpToolset = "mcp_toolset" // Messages
	mcpServer  = "mcp"         // Responses
)

// remoteServer returns the kind and the name of the server that a definition, reference or choice is about.
// The kind is "" for any other tool.
func remoteServer(tool value) (kind string, name value) {
	switch string(tool.get(keyType).text()) {
	case mcpServer:
		return mcpServer, tool.get(keyServerLabel)
	case mcpToolset:
		return mcpToolset, tool.get(keyMCPServerName)
	case "mcp_tool_reference", "mcp_toolset_reference":
		return mcpToolset, tool.get(keyServerName)
	}
	return "", value{}
}

// serverName stands for all of a server's tools, since a request does not list them.
func serverName(kind string, name value) string {
	if !name.hasText() {
		return kind
	}
	return "mcp__" + string(name.text()) + "__*"
}

func (m removal) denyServersByKind() {
	for _, s := range m.sites {
		if s.kind != "" && m.denied[s.kind] {
			m.denied[s.name] = true
		}
	}
}
