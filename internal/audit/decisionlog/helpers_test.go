package decisionlog

import (
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tmpolicy/tmpolicy/engine"
)

var roomy = Limits{Bytes: 64 << 20, Age: time.Hour}

// rig is an engine that logs.
type rig struct {
	*testing.T
	*Log
	engine *engine.Engine
	dir    Dir
}

func newRig(t *testing.T, limits Limits, files map[string]string) *rig {
	r, policy := &rig{T: t, dir: Dir(filepath.Join(t.TempDir(), "log"))}, t.TempDir()
	for name, text := range files {
		r.check(os.WriteFile(filepath.Join(policy, name), []byte(text), 0o600))
	}
	r.Log = Open(r.dir, limits, slog.New(slog.DiscardHandler))
	t.Cleanup(r.Close)
	var err error
	r.engine, err = engine.New(engine.Options{Policy: policy, OnDecision: func(trace *engine.Trace) { r.Decided(trace) }, OnCount: r.Counted})
	r.check(err)
	assert.Equal(t, "", r.engine.Reload("").Error)
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) send(text string) engine.Decision {
	r.Helper()
	event, err := engine.ParseEvent([]byte(text))
	r.check(err)
	decision, err := r.engine.Decide(r.Context(), event)
	r.check(err)
	return decision
}

func (r *rig) read(reader *Reader) (entries []Entry) {
	r.Helper()
	r.Flush()
	for entry, err := range reader.Entries() {
		r.check(err)
		entries = append(entries, entry)
	}
	return entries
}

func (r *rig) entries() []Entry {
	return r.read(&Reader{Dir: r.dir})
}

// text returns all that is in the log's folder.
func (r *rig) text() (all string) {
	r.Flush()
	r.check(filepath.WalkDir(string(r.dir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		all += string(text)
		return err
	}))
	return all
}

func idsOf(entries []Entry) (ids []string) {
	for _, entry := range entries {
		ids = append(ids, entry.ID)
	}
	return ids
}
