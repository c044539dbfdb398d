// Package dialect holds what the hook client must know of each host to answer without a daemon.
// It is linked into that client, so it stays free of the engine, and of the hosts' own packages.
package dialect

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Lead is the name of a lead agent that its host leaves unnamed.
const Lead = "main"

// HookDeadline is how long a hook waits. It is well under the hosts' own timeouts, after which they let the call through.
const HookDeadline = 4 * time.Second

// Dialect is how one host's hooks are answered.
type Dialect struct {
	Name string
	// GateHooks can stop a call.
	GateHooks []string
	// PlainHooks have their output taken as text, so that even "{}" would reach the model.
	PlainHooks []string
	Layout     Layout
}

// Names lists the hosts.
func Names() (names []string) {
	for _, dialect := range all {
		names = append(names, dialect.Name)
	}
	return names
}

// Of returns the dialect of a host.
func Of(name string) (Dialect, error) {
	if i := slices.Index(Names(), name); i >= 0 {
		return all[i], nil
	}
	return Dialect{}, Unknown(name)
}

// Unknown is the error for a name that is no host's.
func Unknown(name string) error {
	return fmt.Errorf("unknown host %q; choose one of: %s", name, strings.Join(Names(), ", "))
}

// Gates reports whether a hook can stop a tool call.
func (d Dialect) Gates(hook string) bool {
	return slices.ContainsFunc(d.GateHooks, func(gate string) bool { return strings.EqualFold(hook, gate) })
}
