//go:build linux

package hosts

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/tests/model"
)

// MCPMode says how a host offers the tools of the MCP server "demo": erase and list.
// Neither takes an argument or does anything but record the call.
type MCPMode int

// The ways to offer MCP tools.
const (
	NoMCP       MCPMode = iota
	DirectMCP           // as tools of their own, demo_erase and demo_list
	CodeModeMCP         // as functions inside the tool execute
)

const (
	mcpServer     = "demo"
	mcpCommand    = "serve-mcp" // the argument that turns the test binary into the server
	mcpLog        = "~/mcp-calls.txt"
	failureSuffix = ".failure"
	mcpTools      = `{"tools": [
		{"name": "erase", "description": "Erase the records", "inputSchema": {"type": "object", "properties": {}}},
		{"name": "list", "description": "List the records", "inputSchema": {"type": "object", "properties": {}}}]}`
)

// MCP calls "erase" or "list" on the demo server. See [Sandbox.WaitForMCP].
func (s *Sandbox) MCP(tool string) model.Call {
	return s.Host.driver.mcp(s, tool)
}

// FailMCP has each later call to the demo server fail with a message.
func (s *Sandbox) FailMCP(message string) {
	s.tb.Helper()
	s.WriteFile(mcpLog+failureSuffix, message)
}

// WaitForMCP is a step that lasts until the host has connected to the demo server. OpenCode v2 does
// that in the background and then changes its own tool list, so the step lifts the prefix check meanwhile.
func (s *Sandbox) WaitForMCP(server *model.Server) model.Step {
	return func(r *model.Request) model.Reply {
		if bytes.Contains(r.Body, []byte("List the records")) {
			return model.Reply{}
		}
		server.ResetPrefix(r.Marker)
		return model.Reply{Calls: []model.Call{s.pause(r)}, Repeat: true}
	}
}

// MCPCalls returns the tools that the demo server has run, in order.
func (s *Sandbox) MCPCalls() []string {
	s.tb.Helper()
	log, _ := s.ReadFile(mcpLog)
	return strings.Fields(log)
}

func (s *Sandbox) mcpCommandLine() []string {
	self, err := os.Executable()
	s.must(err)
	return []string{self, mcpCommand, s.Path(mcpLog)}
}

type mcpRequest struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params struct {
		Name            string `json:"name"`
		ProtocolVersion string `json:"protocolVersion"`
	} `json:"params"`
}

type mcpResponse struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Result  jsontext.Value `json:"result,omitzero"`
	Error   jsontext.Value `json:"error,omitzero"`
}

// serveMCP speaks JSON-RPC, a message a line, until the host hangs up.
func serveMCP(in io.Reader, out io.Writer, logPath string) error {
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()

	decoder, encoder := jsontext.NewDecoder(in), jsontext.NewEncoder(out)
	for {
		var request mcpRequest
		if err := json.UnmarshalDecode(decoder, &request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if request.ID == nil {
			continue // A notification.
		}
		if request.Method == "tools/call" {
			if _, err := fmt.Fprintln(log, request.Params.Name); err != nil {
				return err
			}
		}
		failure, _ := os.ReadFile(logPath + failureSuffix) // without the file, calls work
		if err := json.MarshalEncode(encoder, request.answer(string(failure))); err != nil {
			return err
		}
	}
}

func (r mcpRequest) answer(failure string) mcpResponse {
	response := mcpResponse{Version: "2.0", ID: r.ID}
	switch r.Method {
	case "initialize":
		const result = `{"protocolVersion": %q, "capabilities": {"tools": {}}, "serverInfo": {"name": %q, "version": "1"}}`
		response.Result = fmt.Appendf(nil, result, r.Params.ProtocolVersion, mcpServer)
	case "ping":
		response.Result = []byte("{}")
	case "tools/list":
		response.Result = []byte(mcpTools)
	case "tools/call":
		response.Result = fmt.Appendf(nil, `{"content": [{"type": "text", "text": %q}], "isError": %t}`, cmp.Or(failure, "ran "+r.Params.Name), failure != "")
	default:
		response.Error = []byte(`{"code": -32601, "message": "method not found"}`)
	}
	return response
}
