// Package host says what a host's package gives the rest of tmpolicy.
package host

import (
	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/adapters/install"
)

// Adapter is all that the daemon, the proxy and the commands know of one host.
type Adapter struct {
	Dialect dialect.Dialect
	Handle  hook.Handler
	// Install is where the host keeps its hooks.
	Install install.Host
	Launch  Launcher
	// Sender is for a host that goes through the proxy, and Recognize for one whose requests do not all name a session.
	Sender    SenderReader
	Recognize Recognizer
	// Routes has an entry for each of Decisions.
	Routes map[Decision]Route
}

// Decision is a kind of thing that a policy decides, in doctor's words.
type Decision string

// The decisions.
const (
	Deny              Decision = "deny a call"
	Ask               Decision = "ask about a call"
	Limits            Decision = "graph and limits"
	Advice            Decision = "advice"
	Remove            Decision = "remove a tool from the request"
	SystemNotes       Decision = "notes in the system prompt"
	ConversationNotes Decision = "notes in the conversation"
	Keep              Decision = "lines for the summarizer"
	Restore           Decision = "lines restored after a summary"
	DenyPrompt        Decision = "refuse a prompt"
	DenyStop          Decision = "refuse a stop"
	Rewrite           Decision = "rewrite a call"
	RedactResults     Decision = "redact a result"
	RedactErrors      Decision = "redact errors and attachments"
	Usage             Decision = "count tokens"
)

// Decisions lists them all.
var Decisions = []Decision{
	Deny, Ask, Rewrite, DenyPrompt, DenyStop, RedactResults, RedactErrors, Usage, Limits, Advice, Remove, SystemNotes, ConversationNotes, Keep, Restore,
}

// Route is the way by which a decision takes effect on a host.
type Route string

// The routes. The proxy is there under `tmpolicy run`.
const (
	Plugin       Route = "plugin"
	Hooks        Route = "hooks"
	Proxy        Route = "proxy"
	HooksOrProxy Route = "hooks, proxy"
	// Denied stands for a question that the host cannot put, so that the call is refused.
	Denied Route = "denies"
)
