package opencode

import (
	"bytes"
	"embed"
	"regexp"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/install"
)

const name = "opencode"

// Adapter is OpenCode.
var Adapter = host.Adapter{
	Dialect: dialect.Dialect{
		Name: name, GateHooks: []string{"tool.execute.before"},
		Layout: dialect.Layout{DenyReason: "deny", AskReason: "ask", BlockReason: "deny", Args: "args", Failure: "error", Tell: "tell"},
	},
	Handle: handle,
	Install: install.Host{
		Name:        name,
		Format:      install.OwnFile{Write: writePlugin, Read: readPlugin},
		ProjectFile: ".opencode/plugins/tmpolicy.js", AtRoot: true,
		UserVariable: "XDG_CONFIG_HOME", UserDir: ".config", UserFile: "opencode/plugins/tmpolicy.js",
	},
	Launch: host.Launcher{Command: name, Continue: "--continue", Reads: reads, Check: check, Wire: wireUp},
	Sender: sender,
	Routes: map[host.Decision]host.Route{
		host.Deny:              host.Plugin,
		host.Ask:               "plugin; v1 denies",
		host.Rewrite:           host.Plugin,
		host.DenyPrompt:        host.Plugin,
		host.DenyStop:          "plugin; v1 cannot",
		host.RedactResults:     host.Plugin,
		host.RedactErrors:      host.Plugin,
		host.Usage:             host.Plugin,
		host.Limits:            host.Plugin,
		host.Advice:            host.Plugin,
		host.Remove:            host.Plugin,
		host.SystemNotes:       host.Plugin,
		host.ConversationNotes: host.Plugin,
		host.Keep:              host.Plugin,
		host.Restore:           host.Plugin,
	},
}

//go:embed plugin/*.js
var sources embed.FS

// plugin joins the sources, since the host loads each file in its folder as a plugin of its own.
var plugin = sync.OnceValue(func() []byte {
	var parts [][]byte
	for _, name := range []string{"daemon", "shared", "v2", "v1", "export"} {
		text, _ := sources.ReadFile("plugin/" + name + ".js") // they are embedded
		parts = append(parts, text)
	}
	return bytes.Join(parts, []byte("\n"))
})

// writePlugin returns the plugin's text, set to run a hook client.
func writePlugin(client install.Client) ([]byte, error) {
	command, err := json.Marshal(client)
	return bytes.Replace(plugin(), []byte(`= ["tmpolicy", "hook"]`), append([]byte("= "), command...), 1), err
}

var pluginClient = regexp.MustCompile(`(?m)^const CLIENT = (\[.+\])`)

func readPlugin(text []byte) (client install.Client) {
	if match := pluginClient.FindSubmatch(text); match == nil || json.Unmarshal(match[1], &client) != nil || len(client) == 0 {
		return nil
	}
	return client
}
