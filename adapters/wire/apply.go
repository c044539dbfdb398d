package wire

import (
	"net"
	"slices"
	"strings"
)

// Edits are the changes to make to one request. Blank texts are ignored, since
// servers reject them.
type Edits struct {
	// Remove names the tools to take out, exactly as [Request.Tools] gives them.
	Remove []string
	// Notes go at the end of the system text, a paragraph each.
	Notes []string
	// Advice goes into the conversation. Pieces with one anchor keep their order.
	Advice []Advice
	// Keep holds lines for a summarizer. They go at the end of the conversation,
	// so pass them only with a request for a summary, or with one for which
	// [Request.HasCompactionPrompt] is true: they then extend that prompt.
	Keep []string
	// Instructed says that the last user message is the summarizer's instruction,
	// which no other request holds. Keep then joins it, so that it stays the last.
	Instructed bool
}

// Advice is text that follows one message. Take the anchor from [Request.Tail]
// when the advice is new, and pass the same pair with every later request.
type Advice struct{ Anchor, Text string }

// Applied says what the edits really did to the body.
type Applied struct {
	// Removed lists the tools that are gone, in the order of [Request.Tools].
	Removed []Removed
	// Retained names tools that were to be removed, but whose definitions had to
	// stay for the request to be valid. Unless no other tool is left, the model
	// can still call them, and the calls must be refused.
	Retained []string
	// Notes and Keep count the notes and lines that were added.
	Notes, Keep int
	// Advice is the advice whose anchor was found, at a place where text may go.
	Advice []Advice
	// ChoiceRelaxed says that the request demanded a call and no longer does.
	ChoiceRelaxed bool
}

// Removed is a tool that was taken out of a request.
type Removed struct {
	Tool string
	// Bytes is the size of its entries with a comma each, less a cache marker
	// that moved to another tool.
	Bytes int
}

// Apply returns the body with the edits made. The pieces alias the body, so
// nothing large is copied; if nothing changes, the one piece is the body itself.
//
// An edit that does not apply is left out of Applied rather than failing the
// request, so the error is nil for every request that [Parse] accepts today.
func (r *Request) Apply(e Edits) (net.Buffers, Applied, error) {
	var applied Applied
	ed := editor{}
	r.removeTools(ed, e.Remove, &applied)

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
