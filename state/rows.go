package state

import (
	"reflect"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/internal/base/edits"
	"github.com/tmpolicy/tmpolicy/internal/base/redact"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

// Table is a kind of row that belongs to a session, and goes with it. Stored rows never change.
type Table[T any] string

// The tables. Their names are part of the journal's format.
var (
	Facts         = newTable[Fact]("fact")
	OrgFacts      = newTable[Fact]("org_fact")
	Calls         = newTable[Call]("call")
	Queues        = newTable[Queue]("advice")
	Conversations = newTable[Conversation]("conversation")
	Usages        = newTable[Usage]("usage")
	Transcripts   = newTable[Transcript]("transcript")
	Stops         = newTable[Refusals]("stops")
	Redactions    = newTable[Redaction]("redaction")
)

// Fact is something that a rule remembered, under its key.
type Fact struct {
	Value jsontext.Value `json:"value"`
}

// Call is a delegation that has had no result yet, under its call id.
type Call struct {
	ID   string    `json:"id"`
	Kind string    `json:"kind"`
	At   time.Time `json:"at"`
	// Digest of the tool and its arguments: it tells a repeat, and finds the call where hosts give no ids.
	Digest string `json:"digest"`
	// Original is the digest that the call had before it was rewritten, or "".
	Original   string `json:"original,omitempty"`
	Background bool   `json:"background,omitzero"`
	// Target is what the call named, and Child the session that this means, if any.
	Target string `json:"target,omitempty"`
	Child  string `json:"child,omitempty"`
	// Opened says that the call made Child. Otherwise Before is Child's status before the call.
	Opened bool   `json:"opened,omitzero"`
	Before Status `json:"before,omitempty"`
	Provenance
}

// Is reports whether a digest is that of the call, before or after any rewrite.
func (c *Call) Is(digest string) bool {
	return c != nil && (c.Digest == digest || c.Original == digest)
}

// Queue is a session's advice that has not been handed out, under the empty key. A root has others, for messages to the human.
type Queue struct {
	Items []Queued `json:"items"`
}

// Queued is one piece of advice, with the call that raised it, if any.
type Queued struct {
	effects.Text
	Call string `json:"call,omitempty"`
}

// Conversation is what a session's model has been sent. There is one, under the empty key.
// Rows under other keys hold nothing but the older part of its Placed.
type Conversation struct {
	Agent string `json:"agent,omitempty"`
	// Edited says that an adapter edits the session's requests, and has fixed their Notes.
	Edited bool `json:"edited,omitzero"`
	// Proxied says that this adapter is the proxy.
	Proxied bool           `json:"proxied,omitzero"`
	Notes   []effects.Text `json:"notes,omitempty"`
	// Kept and Removed hold the fate of each tool offered so far. Kept is sorted, and Removed is by tool.
	Kept    []string                   `json:"kept,omitempty"`
	Removed map[string]effects.Removal `json:"removed,omitempty"`
	// Told holds digests of the notes that arrived some other way than in the system prompt.
	Told []string `json:"told,omitempty"`
	// Placed is the advice that has to be put back in every request.
	Placed []edits.Advice `json:"placed,omitempty"`
	// Opening is the anchor of the first message, and Compacting that of one that a compaction under way will replace.
	Opening    string `json:"opening,omitempty"`
	Compacting string `json:"compacting,omitempty"`
}

// Refusals counts the stops that were refused since the last prompt, by layer. There is one, under the empty key.
type Refusals map[string]int

// Redaction holds the patterns under which a conversation's messages were first sent. There is one, under the empty key.
type Redaction struct {
	// Opening tells the conversation from others of its session.
	Opening string `json:"opening"`
	// Earlier has the patterns that have been replaced, oldest first. Current is for the messages after those.
	Earlier []Stretch        `json:"earlier,omitempty"`
	Current []redact.Pattern `json:"current,omitempty"`
}

// Stretch is the messages before the index End, of which the last has an Anchor.
type Stretch struct {
	End      int              `json:"end"`
	Anchor   string           `json:"anchor"`
	Patterns []redact.Pattern `json:"patterns,omitempty"`
}

type row struct {
	session, kind, key string
	value              any
}

var rowDecoders = map[string]func([]byte) (any, error){}

func newTable[T any](kind string) Table[T] {
	rowDecoders[kind] = func(text []byte) (any, error) {
		value := new(T)
		return value, json.Unmarshal(text, value)
	}
	return Table[T](kind)
}

// Get returns a session's row, or nil.
func (t Table[T]) Get(v *View, owner *Session, key string) *T {
	if found, ok := v.first(rowTable, byID, owner.ID, string(t), key).(*row); ok {
		return found.value.(*T)
	}
	return nil
}

// All returns a session's rows by key.
func (t Table[T]) All(v *View, owner *Session) map[string]*T {
	rows := collect[*row](v, rowTable, byOwner, owner.ID, string(t))
	if len(rows) == 0 {
		return nil
	}
	values := make(map[string]*T, len(rows))
	for _, found := range rows {
		values[found.key] = found.value.(*T)
	}
	return values
}

// Put stores a row. Storing what is there already changes nothing, and so wakes no cache.
func (t Table[T]) Put(tx *Tx, owner *Session, key string, value *T) {
	if !reflect.DeepEqual(t.Get(&tx.View, owner, key), value) {
		tx.insert(rowTable, &row{owner.ID, string(t), key, value})
	}
}

// Delete removes a row, if it is there.
func (t Table[T]) Delete(tx *Tx, owner *Session, key string) {
	if found := tx.first(rowTable, byID, owner.ID, string(t), key); found != nil {
		tx.delete(rowTable, found)
	}
}
