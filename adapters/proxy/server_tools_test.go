package proxy_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
)

func TestMatrixCoversRemoteServers(t *testing.T) {
	const (
		messages  = `{"messages":[],"mcp_servers":[{"name":"gh"},{"name":"ghost"}],"tools":[{"name":"read"}]}`
		responses = `{"tools":[{"type":"mcp","server_label":"gh"},{"type":"mcp","server_label":"ghost"}]}`
	)
	for key, want := range map[string]string{
		"mcp__gh":                 `["ghost"]`,
		`"mcp__gh__*"`:            `["ghost"]`,
		`"mcp__*"`:                ``,
		"mcp: deny, mcp_toolset":  ``,
		"mcp__another_server__pr": `["gh","ghost"]`,
	} {
		rig := before(t, func(w http.ResponseWriter, r *http.Request) { body, _ := io.ReadAll(r.Body); _, _ = w.Write(body) })
		rig.Configure(`{roles: {"*": {permission: {` + key + `: deny}}}}`)
		assert.Equal(t, want, gjson.Get(rig.Do("POST", "/v1/messages", strings.NewReader(messages), asSession).Body, "mcp_servers.#.name").Raw, key)
		assert.Equal(t, want, gjson.Get(rig.Do("POST", "/v1/responses", strings.NewReader(responses), asSession+"2").Body, "tools.#.server_label").Raw, key)
	}
}

func TestEndpointsThatOfferNoToolsPass(t *testing.T) {
	rig := before(t, func(http.ResponseWriter, *http.Request) {})
	for path, want := range map[string]int{
		"/alpha/search": 200, "/images/generations": 200, "/v1/images/edits": 200, "/memories/trace_summarize": 200,
		"/v1/conversations": 200, "/v1/conversations/conv_1/items": 200, "/v1/audio/transcriptions": 200, "/v1/vector_stores/vs_1/search": 200,
		"/v1/realtime/calls": 404, "/v1/batches": 404, "/v1/conversations/conv_1/runs": 404,
	} {
		assert.Equal(t, want, rig.Do("POST", path, strings.NewReader("{}")).Status, path)
	}
}
