package proxy

import (
	"cmp"
	"net/http"
	"path"
	"strings"

	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
)

// sender is a host's account of a request, with what our own headers and the endpoint add to it.
type sender struct {
	host.Sender
	// host is "" for any other client.
	host      string
	recognize host.Recognizer
	// namedAgent is the agent that the client names in a header, which wins over the one from hooks.
	namedAgent string
}

func (p *Proxy) senderOf(r *http.Request, request *wire.Request) (from sender) {
	// One host may send another's headers to reach that one's provider, so a claim that names a session wins.
	for _, adapter := range p.options.Hosts {
		if adapter.Sender == nil || from.Session != "" {
			continue
		}
		if claim := adapter.Sender(r.Header, request); claim != nil {
			from = sender{Sender: *claim, host: adapter.Dialect.Name, recognize: adapter.Recognize}
		}
	}

	if session := r.Header.Get(ownHeaders + "Session"); session != "" && session != from.Session {
		from.Sender = host.Sender{Session: session, Purpose: from.Purpose}
	}
	from.Parent, from.namedAgent = cmp.Or(r.Header.Get(ownHeaders+"Parent"), from.Parent), r.Header.Get(ownHeaders+"Agent")
	from.IsLead = from.IsLead && from.Parent == ""

	switch endpoint, kind := strings.ToLower(path.Base(r.URL.Path)), r.Header.Get(ownHeaders+"Kind"); {
	case kind == "side":
		from.Purpose = host.Side
	case endpoint == "count_tokens", endpoint == "input_tokens":
		from.Purpose = host.Count
	case endpoint == "compact", request.Compacts():
		from.Purpose = host.Compact
	case kind == "compaction":
		from.Purpose = host.Summary
	}
	return from
}
