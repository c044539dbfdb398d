// Package edits describes changes to a model request, for the engine that plans them and the adapters that make them.
package edits

import "github.com/tmpolicy/tmpolicy/internal/base/redact"

// Edits are the changes to make to one request. They only ever append to what the conversation has been sent.
type Edits struct {
	// Remove names the tools to take out, as the request offers them.
	Remove []string
	// Notes go at the end of the system text, a paragraph each.
	Notes []string
	// Advice holds all that was ever placed in this history. Pieces with one anchor keep their order.
	Advice []Advice
	// Keep holds the lines for a summarizer. They go at the end of the conversation, or of its compaction prompt.
	Keep []string
	// Instructed says that the last user message is the summarizer's instruction,
	// which no other request holds. Keep then joins it, so that it stays the last.
	Instructed bool
	// Redact says what to take out of the messages that the model did not write.
	Redact []Redaction
}

// Redaction is for the messages from the index Start, and before End.
type Redaction struct {
	Start, End int
	*redact.Redactor
}

// Advice is text that follows one message. The host knows nothing of it, so it is put back in every request.
type Advice struct {
	Anchor string `json:"anchor"`
	Text   string `json:"text"`
}

// Applied says what the edits really did to a request.
type Applied struct {
	// Removed lists the tools that are gone, in the request's order. Offered lists those that are left.
	Removed []Removed
	Offered []string
	// Retained names tools that were to be removed, but whose definitions had to
	// stay for the request to be valid. Unless no other tool is left, the model
	// can still call them, and the calls must be refused.
	Retained []string
	// Notes and Keep count the notes and lines that were added.
	Notes, Keep int
	// Advice is the advice whose anchor was found, at a place where text may go.
	Advice []Advice
	// Redacted counts the texts that lost a secret, among the messages that are sent for the first time.
	Redacted int
	// ChoiceRelaxed says that the request demanded a call and no longer does.
	ChoiceRelaxed bool
}

// Removed is a tool that was taken out of a request.
type Removed struct {
	Tool string
	// Bytes is the size of its entries with a comma each, less a cache marker
	// that moved to another tool. It is 0 where the host does not show definitions.
	Bytes int
}
