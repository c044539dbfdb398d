// Package decisionlog keeps the daemon's decisions on disk, and reads them back.
//
// The log is a folder of segments in JSON Lines. A segment opens with its format. Most decisions
// repeat an earlier one but for the time, so each distinct Body is written once a segment, and
// entries refer to it. The source of each policy revision is kept once, beside the segments.
package decisionlog

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/policies"
)

const (
	format        = 1
	segmentSuffix = ".jsonl"
)

const (
	// Withheld stands where text was left out.
	Withheld = "‹withheld›"
	// OtherFields stands, among a layer's withheld fields, for all that the event schema does not name.
	OtherFields = "*"
	// Dropped is the counter of entries that the log had no room for, or could not write.
	Dropped = "log_dropped"

	// thisCall stands for the call's id in a layer, so that like calls share a body.
	thisCall = "‹call›"
)

// Dir is a log's folder.
type Dir string

// In returns the log's folder in a home.
func In(dir home.Home) Dir {
	return Dir(dir.File("decisions"))
}

func (d Dir) sources() string {
	return filepath.Join(string(d), "policies")
}

func (d Dir) sourceFile(revision string) string {
	return filepath.Join(d.sources(), filepath.Base(revision)+".json")
}

// Entry is a decision, or, without an ID, only something to count.
type Entry struct {
	ID   string
	At   time.Time
	Call string
	// Body is shared between entries, and must not be changed.
	*Body
}

// Body is all that like entries have in common.
type Body struct {
	// Digest is the same for equal bodies.
	Digest string `json:"-"`

	Type    engine.Type `json:"type,omitempty"`
	Session string      `json:"session,omitempty"`
	Agent   string      `json:"agent,omitempty"`
	Host    string      `json:"host,omitempty"`
	Tool    string      `json:"tool,omitempty"`

	// Layers end with the project's.
	Layers   []Layer            `json:"layers,omitempty"`
	Decision effects.List       `json:"decision,omitzero"`
	Counts   []counters.Counter `json:"counts,omitempty"`
}

// Layer is one policy's evaluation of the event.
type Layer struct {
	// Name is effects.OrgLayer or effects.ProjectLayer.
	Name string `json:"name"`
	// Dir is "" for the built-in defaults. Revision is "" when no policy was in force.
	Dir      string `json:"dir,omitempty"`
	Revision string `json:"revision,omitempty"`
	// Builtins is a digest of the built-in rules, which a revision does not cover.
	Builtins string `json:"builtins"`

	// Input is what the rules received, less the fields named in Withheld.
	Input    jsontext.Value `json:"input"`
	Withheld []string       `json:"withheld,omitempty"`
	// Reads is what the rules read of the graph, and Around what else was near the session.
	Reads   []Read          `json:"reads,omitempty"`
	Around  []Read          `json:"around,omitempty"`
	Verdict effects.Verdict `json:"verdict,omitzero"`
}

// Read is a document below data.graph. Without a Value, nothing was there.
type Read struct {
	Path  []string       `json:"path"`
	Value jsontext.Value `json:"value,omitzero"`
}

// SameBuiltins reports whether the layer was evaluated with this build's built-in rules.
func (l *Layer) SameBuiltins() bool {
	return l.Builtins == builtinsDigest()
}

var builtinsDigest = sync.OnceValue(func() string {
	modules, hash := policies.Modules(), sha256.New()
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		hash.Write([]byte(modules[name]))
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:4])
})

// line is any line of a segment: the header, a body, or an entry.
type line struct {
	Format int    `json:"format,omitzero"`
	ID     string `json:"id,omitempty"`
	// At is in Unix milliseconds.
	At   int64  `json:"at,omitzero"`
	Ref  string `json:"ref,omitempty"`
	Call string `json:"call,omitempty"`
	Body *Body  `json:"body,omitzero"`
}

type storedSource struct {
	Format int               `json:"format"`
	Files  map[string]string `json:"files"`
}

var encoding = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

func checkFormat(file string, found int) error {
	if found != format {
		return fmt.Errorf("%s has format %d, and this build reads %d; move it away", file, found, format)
	}
	return nil
}
