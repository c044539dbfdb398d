package host

import (
	"context"
	"net/http"

	"github.com/tmpolicy/tmpolicy/adapters/wire"
	"github.com/tmpolicy/tmpolicy/engine"
)

// Sender is what a model request says of where it comes from. Any of it may be missing.
type Sender struct {
	Session, Parent, Root string
	// Agent counts only while no hook has named one.
	Agent string
	// IsLead says that the host vouches for the session having no parent.
	IsLead  bool
	Purpose Purpose
}

// SenderReader returns nil for another client's request.
type SenderReader func(http.Header, *wire.Request) *Sender

// Recognizer returns the sessions that a request may be from, when its Sender names none.
type Recognizer func(context.Context, *engine.Engine, *wire.Request) ([]string, error)

// Purpose is why a request is sent.
type Purpose int

// The purposes.
const (
	Turn    Purpose = iota
	Summary         // to compact the conversation, by an instruction in the last message
	Compact         // to have the provider compact it
	Side            // for a title and the like
	Count           // for the size that a turn would have
)

// GuessPurpose is for a host that does not say. Its summarizer has known words, and its side requests no tools.
func GuessPurpose(request *wire.Request, summarizerPrompt string) Purpose {
	switch {
	case request.LastUserTextStartsWith(summarizerPrompt):
		return Summary
	case len(request.Tools()) == 0:
		return Side
	}
	return Turn
}
