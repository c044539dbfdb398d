// Package adapters routes a host's hook to the package that translates it.
package adapters

import (
	"context"
	"fmt"

	"github.com/tmpolicy/tmpolicy/adapters/claudecode"
	"github.com/tmpolicy/tmpolicy/adapters/codex"
	"github.com/tmpolicy/tmpolicy/adapters/copilot"
	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/adapters/opencode"
	"github.com/tmpolicy/tmpolicy/engine"
)

var handlers = map[string]hook.Handler{
	dialect.OpenCode.Name:   opencode.Handle,
	dialect.ClaudeCode.Name: claudecode.Handle,
	dialect.Copilot.Name:    copilot.Handle,
	dialect.Codex.Name:      codex.Handle,
}

// Handle answers one run of a hook, in its host's format.
func Handle(ctx context.Context, host string, call hook.Call) (reply []byte, err error) {
	if call.Dialect, err = dialect.Of(host); err != nil {
		return nil, fmt.Errorf("%w: %w", engine.ErrBadEvent, err)
	}
	if reply, err = handlers[host](ctx, &call); reply == nil && err == nil {
		reply = call.Dialect.Silence(call.Name)
	}
	return reply, err
}
