package opencode

import (
	"net/http"
	"strings"

	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
)

func sender(header http.Header, request *wire.Request) *host.Sender {
	session := header.Get("X-Opencode-Session-Id")
	if session == "" {
		return nil
	}
	from := &host.Sender{
		Session: session, Parent: header.Get("X-Opencode-Parent-Session-Id"),
		IsLead: true, Purpose: host.GuessPurpose(request, "You MUST summarize"),
	}
	// v1 quotes the whole history to a summarizer that has no tools.
	if from.Purpose == host.Side && strings.Contains(request.LastUserText(), "<conversation>") {
		from.Purpose = host.Summary
	}
	return from
}
