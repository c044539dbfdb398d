// Package opencode translates what the plugin forwards from OpenCode, v2 and v1.
// The payloads are the host's own, cut down to the fields that are read here.
package opencode

import (
	"bytes"
	"context"

	"github.com/tmpolicy/tmpolicy/adapters/hook"
)

var hooks = map[string]hook.Handler{
	"setup.session.list":  hydrate,
	"session.get":         lookedUp,
	"event":               event,
	"tool.execute.before": beforeTool,
	"tool.execute.after":  afterTool,
	"applied":             applied,

	// v2
	"session.prompt":     promptV2,
	"session.context":    requestV2,
	"session.compaction": requestV2,
	"session.generate":   requestV2,
	"session.idle":       stopV2,
	"tool.list":          codeMode,

	// v1
	"chat.message":                         promptV1,
	"experimental.chat.messages.transform": requestV1,
	"experimental.session.compacting":      compactionV1,
	"tool.offered":                         offeredV1,
}

func handle(ctx context.Context, call *hook.Call) ([]byte, error) {
	if handler, known := hooks[call.Name]; known {
		return handler(ctx, call)
	}
	return nil, nil
}

type part struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func textOf(parts []part) string {
	var all bytes.Buffer
	for _, p := range parts {
		if p.Type == "text" && p.Text != "" {
			if all.Len() > 0 {
				all.WriteByte('\n')
			}
			all.WriteString(p.Text)
		}
	}
	return all.String()
}
