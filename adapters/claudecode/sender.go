package claudecode

import (
	"cmp"
	"net/http"

	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
)

func sender(header http.Header, request *wire.Request) *host.Sender {
	lead := header.Get("X-Claude-Code-Session-Id")
	if lead == "" {
		return nil
	}
	from := &host.Sender{Session: lead, IsLead: true}
	if child := header.Get("X-Claude-Code-Agent-Id"); child != "" {
		from = &host.Sender{Session: child, Parent: cmp.Or(header.Get("X-Claude-Code-Parent-Agent-Id"), lead), Root: lead}
		if agent := header.Get("X-Claude-Code-Agent-Type"); agent != "custom" {
			from.Agent = agent
		}
	}
	switch header.Get("X-Claude-Code-Request-Class") {
	case "":
		from.Purpose = host.GuessPurpose(request, "CRITICAL: Respond with TEXT ONLY.")
	case "compaction":
		from.Purpose = host.Summary
	case "auxiliary":
		from.Purpose = host.Side
	}
	return from
}
