package copilot

import (
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
	"github.com/tmpolicy/tmpolicy/delegation"
	"github.com/tmpolicy/tmpolicy/engine"
)

// Copilot's headers name no session. Its system text has the lead's folder, which some children
// are shown too, and a child's first message has the marker that its hook added.
var (
	leadFolder  = regexp.MustCompile(`^[/\\]([0-9a-f-]{36})$`)
	childMarker = regexp.MustCompile(regexp.QuoteMeta(Marker) + `(\S+)\n</system_reminder>\s*$`)
)

func sender(header http.Header, request *wire.Request) *host.Sender {
	interaction := header.Get("X-Interaction-Type")
	if interaction == "" && header.Get("X-Initiator") == "" {
		return nil
	}
	from := &host.Sender{Root: rootOf(request), Purpose: host.GuessPurpose(request, "Please create a detailed summary")}
	switch interaction {
	case "conversation-compaction":
		from.Purpose = host.Summary
	case "conversation-subagent":
		from.Purpose = host.Turn
	default:
		from.Session, from.IsLead = from.Root, from.Root != ""
	}
	return from
}

func rootOf(request *wire.Request) string {
	after, _ := request.SystemAfter("session-state", len("/")+36)
	if match := leadFolder.FindStringSubmatch(after); match != nil {
		return match[1]
	}
	return ""
}

func recognize(ctx context.Context, e *engine.Engine, request *wire.Request) ([]string, error) {
	shown := clue{Root: rootOf(request), Opening: request.Opening()}
	if texts := request.UserTexts(); len(texts) > 0 {
		if match := childMarker.FindStringSubmatch(texts[0]); match != nil {
			if known, err := e.Session(ctx, match[1]); err != nil {
				return nil, err
			} else if known != nil {
				return []string{known.ID}, nil
			}
		}
		brief, summarized := briefIn(texts[0])
		shown.Brief, shown.Summarized = delegation.Digest(brief), summarized
	}
	return shown.sessions(ctx, e.Graph())
}

// briefIn takes the host's own words off a first message. A summary drops the marker, but quotes the brief.
func briefIn(message string) (brief string, summarized bool) {
	if strings.HasPrefix(message, "<current_datetime>") {
		_, brief, _ = strings.Cut(message, "</current_datetime>")
		brief, _, _ = strings.Cut(brief, "\n\n<system_reminder>")
		return brief, false
	}
	_, brief, summarized = strings.Cut(message, "<user_message>")
	brief, _, _ = strings.Cut(brief, "</user_message>")
	return brief, summarized
}
