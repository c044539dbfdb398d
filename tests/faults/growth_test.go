//go:build linux

package faults

import (
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
)

// life is all that happens in one tree. Its child is left running, with advice uncollected.
// Trees are short, so that the bounded caches are full well before a soak is half done.
func life(n int) (events []engine.Event) {
	lead, child := fmt.Sprint("lead", n), fmt.Sprint("child", n)
	events = []engine.Event{
		{Type: engine.Prompt, Session: lead, Agent: "main", Workspace: fmt.Sprint("/w/", n), Text: "a"},
		{Type: engine.ToolCall, Session: lead, Call: "c", Tool: "Task", Args: fmt.Appendf(nil, `{"subagent_type":"worker","prompt":"Do %d."}`, n)},
		{Type: engine.SessionCreated, Session: child, Parent: lead, Call: "c"},
	}
	for i := range 3 {
		call := fmt.Sprint("c", i)
		events = append(events,
			engine.Event{Type: engine.Request, Session: child, Tools: []string{"Read", "Bash"}},
			engine.Event{Type: engine.ToolCall, Session: child, Call: call, Tool: "Read", Args: fmt.Appendf(nil, `{"file_path":"f%d"}`, n)},
			engine.Event{Type: engine.ToolResult, Session: child, Call: call, Text: "done"})
	}
	return append(events, engine.Event{Type: engine.Prompt, Session: child, Text: "b"})
}

func footprint(t *testing.T, dir string) (heap, disk int64) {
	require.NoError(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			disk += info.Size()
		}
		return err
	}))

	var memory runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&memory)
	return int64(memory.HeapAlloc), disk
}

// It measures this process's heap, so it is not parallel.
func TestMemoryAndDiskLevelOff(t *testing.T) {
	const days = 100
	m, now := newMachine(t), time.Now()
	m.save("data.yaml", `config: {roles: {"*": {}}, retention: {idle_days: 5}}`)
	log := decisionlog.Open(decisionlog.Dir(filepath.Join(m.home, "decisions")), decisionlog.Limits{Bytes: 1 << 20, Age: time.Hour}, slog.Default())
	defer log.Close()
	e, err := engine.New(engine.Options{Home: m.home, Policy: m.policy, Now: func() time.Time { return now }, OnDecision: log.Decided})
	require.NoError(t, err)
	defer func() { require.NoError(t, e.Close()) }()

	var heap, disk [2]int64
	trees, sent, expired := 0, 0, 0
	for day := 1; day <= days; day++ {
		for ; sent < soakEvents*day/days; trees++ {
			for _, event := range life(trees) {
				_, err := e.Decide(t.Context(), event)
				require.NoError(t, err)
				sent++
			}
		}
		now = now.Add(24 * time.Hour)
		count, err := e.Expire(t.Context())
		require.NoError(t, err)
		// Single readings of the heap differ by a fifth, so it takes the mean of the last ten in each half.
		if expired += count; (day-1)%(days/2) >= days/2-20 && day%2 == 0 {
			log.Flush()
			inMemory, onDisk := footprint(t, m.home)
			half := (day - 1) / (days / 2)
			heap[half], disk[half] = heap[half]+inMemory/10, disk[half]+onDisk/10
		}
	}
	t.Logf("%d events: heap %d, then %d bytes; disk %d, then %d bytes", sent, heap[0], heap[1], disk[0], disk[1])
	// The fixed part allows for caches that a short run has not filled by half-way.
	const slack = 40_000_000_000 / soakEvents
	if heap[1] > heap[0]*115/100+slack || disk[1] > disk[0]*11/10+slack {
		t.Error("the second half made them grow")
	}
	now = now.AddDate(0, 0, 6)
	count, err := e.Expire(t.Context())
	require.NoError(t, err)
	if left, err := e.Sessions(t.Context()); err != nil || len(left) > 0 || expired+count != trees {
		t.Errorf("%d of %d trees expired, and %d sessions are left (%v)", expired+count, trees, len(left), err)
	}
}
