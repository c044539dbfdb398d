package jetstream

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/state"
)

// head is the message under an id. One with no Root says that the id is free.
type head struct {
	Root string `json:"root,omitempty"`
	// Base is the commit that wrote the tree's Parts, and Changes all that has happened since.
	Base    string   `json:"base,omitempty"`
	Parts   int      `json:"parts,omitzero"`
	Changes []record `json:"changes,omitempty"`
}

// record is a state.Record. One with no Value is a deletion.
type record struct {
	Session   string         `json:"session"`
	Kind      string         `json:"kind"`
	Key       string         `json:"key,omitempty"`
	Value     jsontext.Value `json:"value,omitzero"`
	Workspace string         `json:"workspace,omitempty"`
	Expires   time.Time      `json:"expires,omitzero"`
}

// listing is the message that lists a root. An empty one withdraws it.
type listing struct {
	Root    string    `json:"root,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
}

// base is a tree as its parts have it. It is the Memo of the tree's entry.
type base struct {
	commit  string
	parts   int
	records []state.Record
}

func baseOf(entry *state.Entry) base {
	if entry == nil {
		return base{}
	}
	found, _ := entry.Memo.(base)
	return found
}

// commitHeader marks each part with the commit that wrote it.
const commitHeader = "Tmpolicy-Commit"

var verbatim = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

func decode(subject string, data []byte, into any) error {
	if err := json.Unmarshal(data, into, verbatim); err != nil {
		return fmt.Errorf("the journal's message on %s is damaged: %w", subject, err)
	}
	return nil
}

func toWire(records []state.Record) []record {
	wire := make([]record, len(records))
	for i, r := range records {
		wire[i] = record{r.Session, r.Kind, r.Key, r.Value, r.Workspace, r.Expires}
	}
	return wire
}

func fromWire(wire []record, root string) []state.Record {
	records := make([]state.Record, len(wire))
	for i, r := range wire {
		records[i] = state.Record{Session: r.Session, Kind: r.Kind, Key: r.Key, Value: r.Value, Root: root, Workspace: r.Workspace, Expires: r.Expires}
	}
	return records
}

// merge returns what is left of records after changes. It leaves both as they are.
func merge(records, changes []state.Record) []state.Record {
	last := make(map[state.RecordKey]int, len(changes))
	for i, change := range changes {
		last[change.Identity()] = i
	}
	merged := make([]state.Record, 0, len(records)+len(changes))
	for _, kept := range records {
		if _, changed := last[kept.Identity()]; !changed {
			merged = append(merged, kept)
		}
	}
	for i, change := range changes {
		if change.Value != nil && last[change.Identity()] == i {
			merged = append(merged, change)
		}
	}
	return merged
}

func token(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:16])
}

func (j *Journal) subject(tokens ...string) string {
	return j.options.Stream + "." + strings.Join(tokens, ".")
}

func (j *Journal) idSubject(id string) string {
	return j.subject("id", token(id))
}

func (j *Journal) partSubject(root string, n int) string {
	return j.subject("part", token(root), strconv.Itoa(n))
}
