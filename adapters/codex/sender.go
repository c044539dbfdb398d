package codex

import (
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
)

func sender(header http.Header, _ *wire.Request) *host.Sender {
	thread, root := header.Get("Thread-Id"), header.Get("Session-Id")
	if thread == "" || root == "" {
		return nil
	}
	from := &host.Sender{Session: thread, Parent: header.Get("X-Codex-Parent-Thread-Id"), Root: root, IsLead: thread == root}
	switch gjson.Get(header.Get("X-Codex-Turn-Metadata"), "request_kind").Str {
	case "", "turn":
	case "compaction":
		from.Purpose = host.Summary
	default:
		from.Purpose = host.Side
	}
	return from
}
