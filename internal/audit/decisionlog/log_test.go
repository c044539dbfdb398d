package decisionlog

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/counters"
	"github.com/tmpolicy/tmpolicy/internal/base/edits"
)

const request = `{"type": "request", "session": "s", "agent": "reviewer", "tools": ["edit", "read"]}`

var reviewer = map[string]string{
	"data.yaml": "config: {roles: {reviewer: {permission: {edit: deny}}}}",
	"seen.rego": "package tmpolicy.rules.seen\n" + `remember contains {"key": "prompted", "value": true} if input.type == "prompt"`,
}

func TestRepeatsShareABody(t *testing.T) {
	r := newRig(t, roomy, reviewer)
	var ids []string
	for i := range 50 {
		ids = append(ids, r.send(request).ID,
			r.send(fmt.Sprintf(`{"type": "tool.call", "session": "s", "call": "c%d", "tool": "read", "args": {"path": "/%d"}}`, i, i)).ID,
			r.send(fmt.Sprintf(`{"type": "tool.result", "session": "s", "call": "c%d", "text": "%d"}`, i, i)).ID)
	}
	entries := r.entries()
	assert.Equal(t, ids, idsOf(entries))
	assert.Equal(t, 3, strings.Count(r.text(), `"body"`))
	found, err := r.dir.Find(ids[149])
	r.check(err)
	assert.Equal(t, [2]string{"c49", "tool.result"}, [2]string{found.Call, string(found.Type)})
}

func TestACachedVerdictIsLoggedWithTheGraphAsItIsNow(t *testing.T) {
	r := newRig(t, roomy, reviewer)
	for _, event := range []string{request, `{"type": "prompt", "session": "s", "text": "hi"}`, request} {
		r.send(event)
	}
	var facts []string
	for _, entry := range r.entries() {
		around := entry.Layers[0].Around
		facts = append(facts, string(around[slices.IndexFunc(around, func(read Read) bool { return read.Path[0] == "facts" })].Value))
	}
	assert.Equal(t, []string{`{}`, `{}`, `{"prompted":true}`}, facts)
}

func TestTheLogCountsAsTheEngineDoes(t *testing.T) {
	r := newRig(t, roomy, reviewer)
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			for range 100 {
				r.send(request)
				r.send(fmt.Sprintf(`{"type": "tool.call", "session": "s%d", "agent": "reviewer", "tool": "edit"}`, i))
				r.engine.Count(engine.Plan{Agent: "reviewer"}, engine.Applied{Removed: []edits.Removed{{Tool: "edit", Bytes: 400}}})
			}
		})
	}
	group.Wait()
	var totals counters.Totals
	for _, entry := range r.entries() {
		totals.Add(entry.Counts)
	}
	assert.Equal(t, r.engine.Report(), totals.Report())
	assert.Equal(t, 40000, totals.Report().Total(counters.TokensSaved))
}

func TestALineTornAnywhereLosesOnlyItself(t *testing.T) {
	r := newRig(t, roomy, reviewer)
	first, second := r.send(request).ID, r.send(request).ID
	r.Flush()
	segments, _ := r.dir.segments()
	whole, err := os.ReadFile(segments[0].path)
	r.check(err)
	lastLine := strings.LastIndex(string(whole), `{"id"`)
	torn := Dir(t.TempDir())
	follower := &Reader{Dir: torn}
	var followed []string
	for length := range len(whole) + 1 {
		r.check(os.WriteFile(filepath.Join(string(torn), "1.jsonl"), whole[:length], 0o600))
		var want []string
		if length >= lastLine {
			want = []string{first, second}[:1+length/len(whole)]
		}
		reader := &Reader{Dir: torn}
		assert.Equal(t, want, idsOf(r.read(reader)))
		assert.Equal(t, 0, reader.Damaged)
		followed = append(followed, idsOf(r.read(follower))...)
	}
	assert.Equal(t, []string{first, second}, followed)
}

func TestDamageIsCountedAndAnotherFormatIsRefused(t *testing.T) {
	r := newRig(t, roomy, reviewer)
	id := r.send(request).ID
	r.Flush()
	other := filepath.Join(string(r.dir), "1.jsonl")
	r.check(os.WriteFile(other, []byte("{\"format\":1}\n\x00\x00\n{\"id\":\"x\",\"at\":1,\"ref\":\"gone\"}\n"), 0o600))
	reader := &Reader{Dir: r.dir}
	assert.Equal(t, []string{id}, idsOf(r.read(reader)))
	assert.Equal(t, 2, reader.Damaged)

	r.check(os.WriteFile(other, []byte("{\"format\":2}\n"), 0o600))
	_, err := r.dir.Find("1")
	assert.Equal(t, other+" has format 2, and this build reads 1; move it away", err.Error())
}

func TestTheLogKeepsToItsSize(t *testing.T) {
	const limit = 128 << 10
	r := newRig(t, Limits{Bytes: limit, Age: time.Hour}, reviewer)
	var ids []string
	for range 10000 {
		ids = append(ids, r.send(request).ID)
	}
	kept := idsOf(r.entries())
	if size := len(r.text()); size > limit || size < limit/2 {
		t.Errorf("the log holds %d bytes", size)
	}
	assert.Equal(t, ids[len(ids)-len(kept):], kept)
}

func TestOldSegmentsGoWithTheirSources(t *testing.T) {
	r := newRig(t, roomy, reviewer)
	r.send(request)
	layer := &r.entries()[0].Layers[0]
	segments, _ := r.dir.segments()
	w := newWriter(r.dir, roomy)
	r.check(w.rotate())
	source, err := r.dir.Source(layer)
	r.check(err)
	assert.Equal(t, reviewer, source.Files)

	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be removed, and files have no modes")
	}
	for path, want := range map[string]os.FileMode{string(r.dir): 0o700, segments[0].path: 0o600, r.dir.sourceFile(layer.Revision): 0o600} {
		info, err := os.Stat(path)
		r.check(err)
		assert.Equal(t, want, info.Mode().Perm())
		r.check(os.Chtimes(path, time.Time{}, time.Now().Add(-2*roomy.Age)))
	}
	r.check(w.rotate())
	assert.Equal(t, "", r.text())
}

func TestAWriterThatIsStuckDelaysNoDecision(t *testing.T) {
	r := newRig(t, roomy, map[string]string{"data.yaml": "config: {log: {text: true}, rules: {note_scoping: {enabled: false}}}"})
	r.Log = newLog() // with no writer yet
	const sent = 40
	var ids []string
	for range sent {
		if id := r.send(`{"type": "prompt", "session": "s", "text": "` + strings.Repeat("a", maxTextBytes) + `"}`).ID; id != "" {
			ids = append(ids, id)
		}
	}
	assert.Equal(t, maxQueuedBytes/(2*maxTextBytes)-1, len(ids))
	go r.run(newWriter(r.dir, roomy), slog.New(slog.DiscardHandler))
	defer r.Close()
	entries := r.entries()
	assert.Equal(t, []counters.Counter{{Label: counters.Label{Name: Dropped}, Value: sent - len(ids)}}, entries[0].Counts)
	assert.Equal(t, ids, idsOf(entries[1:]))
}

func TestTheLogRecoversFromAFailureToWrite(t *testing.T) {
	r := newRig(t, roomy, reviewer)
	r.check(os.WriteFile(string(r.dir), nil, 0o600)) // where its folder should be
	r.send(request)
	r.Flush()
	assert.Equal(t, 1, r.Dropped())

	r.check(os.Remove(string(r.dir)))
	id := r.send(request).ID
	entries := r.entries()
	assert.Equal(t, []string{"", id}, idsOf(entries))
	assert.Equal(t, []counters.Counter{{Label: counters.Label{Name: Dropped}, Value: 1}}, entries[0].Counts)
}
