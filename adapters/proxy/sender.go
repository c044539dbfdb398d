package proxy

import (
	"cmp"
	"net/http"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/proxy/wire"
)

// purpose is why a request is sent.
type purpose int

const (
	turn    purpose = iota
	summary         // to compact the conversation, by an instruction in the last message
	compact         // to have the provider compact it
	side            // for a title and the like
	count           // for the size that a turn would have
)

// sender is what a request says of where it comes from. Any of it may be missing.
type sender struct {
	host                  string
	session, parent, root string
	// agent is the client's word. A hint counts only while no hook has named the agent.
	agent, hint string
	// isLead says that a host vouches for the session having no parent.
	isLead  bool
	purpose purpose
}

func senderOf(r *http.Request, request *wire.Request) (from sender) {
	switch header := r.Header; {
	case header.Get("X-Claude-Code-Session-Id") != "":
		from = fromClaudeCode(header, request)
	case header.Get("X-Opencode-Session-Id") != "":
		from = fromOpenCode(header, request)
	case header.Get("Thread-Id") != "" && header.Get("Session-Id") != "":
		from = fromCodex(header)
	case header.Get("X-Initiator") != "", header.Get("X-Interaction-Type") != "":
		from = fromCopilot(header, request)
	}

	if session := r.Header.Get(ownHeaders + "Session"); session != "" && session != from.session {
		from = sender{host: from.host, session: session, purpose: from.purpose}
	}
	from.parent, from.agent = cmp.Or(r.Header.Get(ownHeaders+"Parent"), from.parent), r.Header.Get(ownHeaders+"Agent")
	from.isLead = from.isLead && from.parent == ""

	switch endpoint, kind := strings.ToLower(path.Base(r.URL.Path)), r.Header.Get(ownHeaders+"Kind"); {
	case kind == "side":
		from.purpose = side
	case endpoint == "count_tokens", endpoint == "input_tokens":
		from.purpose = count
	case endpoint == "compact", request.Compacts():
		from.purpose = compact
	case kind == "compaction":
		from.purpose = summary
	}
	return from
}

// purposeOf is for a host that does not say. Its summarizer has known words, and its side requests no tools.
func purposeOf(request *wire.Request, summarizerPrompt string) purpose {
	switch {
	case request.LastUserTextStartsWith(summarizerPrompt):
		return summary
	case len(request.Tools()) == 0:
		return side
	}
	return turn
}

func fromClaudeCode(header http.Header, request *wire.Request) sender {
	from := sender{host: dialect.ClaudeCode.Name, session: header.Get("X-Claude-Code-Session-Id"), isLead: true}
	if child := header.Get("X-Claude-Code-Agent-Id"); child != "" {
		from.root, from.session, from.isLead = from.session, child, false
		from.parent = cmp.Or(header.Get("X-Claude-Code-Parent-Agent-Id"), from.root)
		if agent := header.Get("X-Claude-Code-Agent-Type"); agent != "custom" {
			from.hint = agent
		}
	}
	switch header.Get("X-Claude-Code-Request-Class") {
	case "":
		from.purpose = purposeOf(request, "CRITICAL: Respond with TEXT ONLY.")
	case "compaction":
		from.purpose = summary
	case "auxiliary":
		from.purpose = side
	}
	return from
}

func fromOpenCode(header http.Header, request *wire.Request) sender {
	from := sender{
		host: dialect.OpenCode.Name, session: header.Get("X-Opencode-Session-Id"), parent: header.Get("X-Opencode-Parent-Session-Id"),
		isLead: true, purpose: purposeOf(request, "You MUST summarize"),
	}
	// v1 quotes the whole history to a summarizer that has no tools.
	if from.purpose == side && strings.Contains(request.LastUserText(), "<conversation>") {
		from.purpose = summary
	}
	return from
}

func fromCodex(header http.Header) sender {
	from := sender{host: dialect.Codex.Name, session: header.Get("Thread-Id"), parent: header.Get("X-Codex-Parent-Thread-Id"), root: header.Get("Session-Id")}
	from.isLead = from.session == from.root
	switch gjson.Get(header.Get("X-Codex-Turn-Metadata"), "request_kind").Str {
	case "", "turn":
	case "compaction":
		from.purpose = summary
	default:
		from.purpose = side
	}
	return from
}
