//go:build linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
)

// witness is what the client of one session was told.
type witness struct {
	session, parent string
	acknowledged    []string
	// handed counts each piece of advice. What was queued when a request got no answer may have gone with it.
	handed  map[string]int
	excused bool
	queued  []string
}

// talk sends prompts and requests until one gets no answer, which it reports, or the session is long enough.
func (w *witness) talk(m *machine, answers *atomic.Int64) (alive bool) {
	for i := range 12 {
		key := fmt.Sprint("k", i)
		event := fmt.Sprintf(`{"type":"prompt","session":%q,"parent":%q,"text":%q}`, w.session, w.parent, key)
		isRequest := i%5 == 4
		if isRequest {
			event = request(w.session)
		}
		status, answer, err := m.try("POST", "/v1/events", event)
		switch {
		case err != nil:
			w.excused = isRequest
			return false
		case status != http.StatusOK:
			m.t.Errorf("%s: %d %s", event, status, answer)
		case isRequest:
			w.collect(gjson.Parse(answer))
		default:
			w.acknowledged, w.queued = append(w.acknowledged, key), append(w.queued, key)
		}
		answers.Add(1)
	}
	return true
}

func (w *witness) collect(decision gjson.Result) {
	for _, id := range decision.Get("advice.#.id").Array() {
		w.handed[id.Str]++
	}
	for _, key := range w.queued {
		if w.excused && w.handed[key] == 0 {
			w.handed[key] = 1
		}
	}
	w.queued = nil
}

func (w *witness) check(m *machine, parents map[string]string) {
	if len(w.acknowledged) > 0 && parents[w.session] != w.parent {
		m.t.Errorf("%s is lost, or has lost its parent", w.session)
	}
	decision := m.send(request(w.session))
	w.collect(decision)
	var facts []string
	for _, id := range decision.Get("notes.#.id").Array() {
		facts = append(facts, id.Str)
	}
	// A prompt that got no answer left its fact and its advice, or neither.
	for _, key := range slices.Concat(w.acknowledged, facts) {
		if !slices.Contains(facts, key) || w.handed[key] != 1 {
			m.t.Errorf("%s: %s was advised %d times, and the facts are %v", w.session, key, w.handed[key], facts)
		}
	}
	if len(w.handed) != len(facts) {
		m.t.Errorf("%s: the advice was %v, and the facts are %v", w.session, w.handed, facts)
	}
}

func TestKillsLoseNothingAcknowledged(t *testing.T) {
	t.Parallel()
	m, random := newMachine(t), rand.New(rand.NewPCG(1, 2))
	var witnesses [4][]*witness
	var answers atomic.Int64
	for round := range kills {
		if round%4 == 0 { // one more, while it makes or recovers the journal
			m.launch()
			time.Sleep(time.Duration(random.IntN(60_000)) * time.Microsecond)
			m.kill()
		}
		m.start()
		var clients sync.WaitGroup
		for i := range witnesses {
			clients.Go(func() {
				for alive := true; alive; {
					w := &witness{session: fmt.Sprint("s", i, "-", len(witnesses[i])), parent: fmt.Sprint("root", round/2, "-", i/2), handed: map[string]int{}}
					witnesses[i] = append(witnesses[i], w)
					alive = w.talk(m, &answers)
				}
			})
		}
		for enough := answers.Load() + 1 + random.Int64N(200); answers.Load() < enough && !t.Failed(); {
			time.Sleep(time.Duration(random.IntN(1000)) * time.Microsecond)
		}
		m.kill()
		clients.Wait()
	}

	m.start()
	parents := map[string]string{}
	for _, session := range m.get("/v1/sessions").Array() {
		parents[session.Get("id").Str] = session.Get("parent").Str
	}
	for _, w := range slices.Concat(witnesses[:]...) {
		w.check(m, parents)
	}
	assert.Equal(t, "ok", m.get("/healthz").Get("status").Str)
	t.Logf("%d kills under load, %d answers, %d sessions", kills, answers.Load(), len(parents))
}
