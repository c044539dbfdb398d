// Package adapters lists the hosts, and routes a hook to the package that translates it.
package adapters

import (
	"context"
	"fmt"

	"github.com/tmpolicy/tmpolicy/adapters/claudecode"
	"github.com/tmpolicy/tmpolicy/adapters/codex"
	"github.com/tmpolicy/tmpolicy/adapters/copilot"
	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/opencode"
	"github.com/tmpolicy/tmpolicy/engine"
)

//go:generate go test -run TestTheClientKnowsEveryHost -update

// All has a row for each host. After changing it, run `go generate ./adapters`.
var All = []host.Adapter{
	opencode.Adapter,
	claudecode.Adapter,
	copilot.Adapter,
	codex.Adapter,
}

// For returns the adapter of a host.
func For(name string) (host.Adapter, error) {
	for _, adapter := range All {
		if adapter.Dialect.Name == name {
			return adapter, nil
		}
	}
	return host.Adapter{}, dialect.Unknown(name)
}

// Handle answers one run of a hook, in its host's format.
func Handle(ctx context.Context, name string, call hook.Call) ([]byte, error) {
	adapter, err := For(name)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", engine.ErrBadEvent, err)
	}
	call.Dialect = adapter.Dialect
	reply, err := adapter.Handle(ctx, &call)
	if err != nil {
		return reply, err
	}
	if reply == nil {
		reply = call.Dialect.Encode(call.Name, dialect.Reply{})
	}
	return call.WithMessages(ctx, reply), nil
}
