// Package dialect holds what the hook client must know of each host to answer without a daemon.
// It is linked into that client, so it stays free of the engine, and of the hosts' own packages.
package dialect

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Lead is the name of a lead agent that its host leaves unnamed.
const Lead = "main"

// HookDeadline is how long a hook waits. It is well under the hosts' own timeouts, after which they let the call through.
const HookDeadline = 4 * time.Second

// Dialect is how one host's hooks are answered.
type Dialect struct {
	Name string
	// GateHooks can stop a call. GateReply is the format of their answer, given a hook, an effect and a reason.
	GateHooks []string
	GateReply string
	// PlainHooks have their output taken as text, so that even "{}" would reach the model.
	PlainHooks []string
	// FailureReply, given the cause, tells a plugin that an answer is missing.
	FailureReply string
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

// Gate is the reply that denies a call, or asks about it.
func (d Dialect) Gate(hook, effect, reason string) []byte {
	return fmt.Appendf(nil, d.GateReply, quote(hook), quote(effect), quote("tmpolicy: "+reason))
}

// Silence is the reply of no opinion.
func (d Dialect) Silence(hook string) []byte {
	if slices.Contains(d.PlainHooks, hook) {
		return nil
	}
	return []byte("{}")
}

// Failure is the reply that lets the host go on without an answer.
func (d Dialect) Failure(hook, cause string) []byte {
	if d.FailureReply == "" {
		return d.Silence(hook)
	}
	return fmt.Appendf(nil, d.FailureReply, quote(cause))
}

func quote(text string) []byte {
	return gjson.AppendJSONString(nil, text)
}
