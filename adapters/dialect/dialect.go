// Package dialect holds what the hook client must know of each host to answer without a daemon.
// It is linked into that client, so it stays free of the engine.
package dialect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Lead is the name of a lead agent that its host leaves unnamed.
const Lead = "main"

// Dialect is how one host's hooks are answered.
type Dialect struct {
	Name string
	// gateHook runs before a tool call, and gateReply is its answer, given an effect and a reason.
	gateHook, gateReply string
	// plainHooks have their output taken as text, so that even "{}" would reach the model.
	plainHooks []string
	// failureReply, given the cause, tells a plugin that an answer is missing.
	failureReply string
}

const claudeGate = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":%s,"permissionDecisionReason":%s}}`

// The hosts.
var (
	OpenCode   = Dialect{Name: "opencode", gateHook: "tool.execute.before", gateReply: `{%s:%s}`, failureReply: `{"error":%s}`}
	ClaudeCode = Dialect{Name: "claude-code", gateHook: "PreToolUse", gateReply: claudeGate, plainHooks: []string{"PreCompact", "PostCompact"}}
	Copilot    = Dialect{Name: "copilot", gateHook: "preToolUse", gateReply: `{"permissionDecision":%s,"permissionDecisionReason":%s}`}
	Codex      = Dialect{Name: "codex", gateHook: "PreToolUse", gateReply: claudeGate}

	all = []Dialect{OpenCode, ClaudeCode, Copilot, Codex}
)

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
	return strings.EqualFold(hook, d.gateHook)
}

// Gate is the reply that denies a call, or asks about it.
func (d Dialect) Gate(effect, reason string) []byte {
	return fmt.Appendf(nil, d.gateReply, quote(effect), quote("tmpolicy: "+reason))
}

// Silence is the reply of no opinion.
func (d Dialect) Silence(hook string) []byte {
	if slices.Contains(d.plainHooks, hook) {
		return nil
	}
	return []byte("{}")
}

// Failure is the reply that lets the host go on without an answer.
func (d Dialect) Failure(hook, cause string) []byte {
	if d.failureReply == "" {
		return d.Silence(hook)
	}
	return fmt.Appendf(nil, d.failureReply, quote(cause))
}

func quote(text string) []byte {
	return gjson.AppendJSONString(nil, text)
}
