package wire

import (
	"net"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/base/edits"
)

type (
	// Edits are the engine's. Blank texts are ignored, since servers reject them.
	Edits = edits.Edits
	// Advice takes its anchor from [Request.Tail] when it is new.
	Advice = edits.Advice
	// Applied is what [Request.Apply] really did.
	Applied = edits.Applied
	// Redaction is for a stretch of the messages.
	Redaction = edits.Redaction
	// Removed is a tool that it took out.
	Removed = edits.Removed
)

// Apply returns the body with the edits made. The pieces alias the body, so
// nothing large is copied; if nothing changes, the one piece is the body itself.
//
// An edit that does not apply is left out of Applied rather than failing the
// request, so the error is nil for every request that [Parse] accepts today.
func (r *Request) Apply(e Edits) (net.Buffers, Applied, error) {
	var applied Applied
	ed := editor{}
	r.removeTools(ed, e.Remove, &applied)
	r.redact(ed, e.Redact, &applied)

	if notes := withoutBlanks(e.Notes); len(notes) > 0 {
		r.addSystemText(ed, strings.Join(notes, "\n\n"))
		applied.Notes = len(notes)
	}
	turns := r.openTurns(e.Advice)
	for _, a := range e.Advice {
		if t := turns[a.Anchor]; t != nil && !isBlank(a.Text) {
			r.addUserText(ed, *t, a.Text)
			applied.Advice = append(applied.Advice, a)
		}
	}
	if keep := withoutBlanks(e.Keep); len(keep) > 0 && r.addSummaryText(ed, strings.Join(keep, "\n"), e.Instructed) {
		applied.Keep = len(keep)
	}
	return ed.render(r.root), applied, nil
}

func withoutBlanks(texts []string) []string { return slices.DeleteFunc(slices.Clone(texts), isBlank) }

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
