package daemon

import (
	"slices"

	"github.com/maypok86/otter/v2"

	"github.com/tmpolicy/tmpolicy/engine"
)

const (
	repeatsBytes   = 16 << 20
	maxRepeatBytes = 32 << 10
)

// repeats spares a request that a session sends over and over the JSON in both directions,
// which costs more than deciding it. The engine is still asked every time.
type repeats struct{ *otter.Cache[string, *repeat] }

// repeat is a body's event, and the last decision on it with its encoding.
type repeat struct {
	event    engine.Event
	decision engine.Decision
	reply    []byte
}

func newRepeats() repeats {
	return repeats{otter.Must(&otter.Options[string, *repeat]{
		MaximumWeight: repeatsBytes,
		Weigher:       func(body string, r *repeat) uint32 { return uint32(512 + 3*len(body) + 2*len(r.reply)) },
		Executor:      func(upkeep func()) { upkeep() },
	})}
}

// parse returns a body's event, with any earlier answer.
func (c repeats) parse(body []byte) (*repeat, error) {
	if len(body) <= maxRepeatBytes {
		if known, ok := c.GetIfPresent(string(body)); ok {
			return known, nil
		}
	}
	event, err := engine.ParseEvent(body)
	return &repeat{event: event}, err
}

func (c repeats) encode(body []byte, last *repeat, decision engine.Decision) ([]byte, error) {
	// Only what is left stands from one request to the next.
	standing := last.event.Type == engine.Request && decision.Keep == nil && decision.Advice == nil &&
		decision.Gate == nil && decision.Delegation == nil && decision.Errors == nil
	if standing && last.reply != nil && slices.Equal(decision.Remove, last.decision.Remove) && slices.Equal(decision.Notes, last.decision.Notes) {
		return last.reply, nil
	}
	reply, err := encodeJSON(decision)
	if standing && err == nil && len(body) <= maxRepeatBytes {
		c.Set(string(body), &repeat{last.event, decision, reply})
	}
	return reply, err
}
