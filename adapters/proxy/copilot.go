package proxy

import (
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/tmpolicy/tmpolicy/adapters/copilot"
	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/proxy/wire"
	"github.com/tmpolicy/tmpolicy/delegation"
	"github.com/tmpolicy/tmpolicy/engine"
)

// Copilot's headers name no session. Its system text has the lead's folder, which some children
// are shown too, and a child's first message has the marker that its hook added.
var (
	copilotFolder = regexp.MustCompile(`^[/\\]([0-9a-f-]{36})$`)
	copilotMarker = regexp.MustCompile(regexp.QuoteMeta(copilot.Marker) + `(\S+)\n</system_reminder>\s*$`)
)

func fromCopilot(header http.Header, request *wire.Request) sender {
	from := sender{host: dialect.Copilot.Name, purpose: purposeOf(request, "Please create a detailed summary")}
	after, _ := request.SystemAfter("session-state", len("/")+36)
	if match := copilotFolder.FindStringSubmatch(after); match != nil {
		from.root = match[1]
	}
	switch header.Get("X-Interaction-Type") {
	case "conversation-compaction":
		from.purpose = summary
	case "conversation-subagent":
		from.purpose = turn
	default:
		from.session, from.isLead = from.root, from.root != ""
	}
	return from
}

// recognizeCopilot returns the sessions that a request may be from, when its system text does not settle that.
func (p *Proxy) recognizeCopilot(ctx context.Context, request *wire.Request) ([]string, error) {
	clue := engine.Clue{Host: dialect.Copilot.Name, Opening: request.Opening()}
	if sessions, known := p.recognized.Get(clue.Opening); known {
		return sessions, nil
	}
	var sessions []string
	if texts := request.UserTexts(0); len(texts) > 0 {
		if match := copilotMarker.FindStringSubmatch(texts[0]); match != nil {
			if known, err := p.options.Engine.Session(ctx, match[1]); err != nil {
				return nil, err
			} else if known != nil {
				sessions = []string{known.ID}
			}
		}
		var brief string
		brief, clue.Summarized = copilotBrief(texts[0])
		clue.Brief = delegation.Digest(brief)
	}
	if sessions == nil {
		var err error
		if sessions, err = p.options.Engine.Recognize(ctx, clue); err != nil {
			return nil, err
		}
	}
	if sessions != nil {
		p.recognized.Add(clue.Opening, sessions)
	}
	return sessions, nil
}

// copilotBrief takes the host's own words off a first message. A summary drops the marker, but quotes the brief.
func copilotBrief(message string) (brief string, summarized bool) {
	if strings.HasPrefix(message, "<current_datetime>") {
		_, brief, _ = strings.Cut(message, "</current_datetime>")
		brief, _, _ = strings.Cut(brief, "\n\n<system_reminder>")
		return brief, false
	}
	_, brief, summarized = strings.Cut(message, "<user_message>")
	brief, _, _ = strings.Cut(brief, "</user_message>")
	return brief, summarized
}
