package rules

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// Go cannot say what one goroutine has allocated. So the heap's growth is laid to the rule that is running
// at the time, provided that it is a team's own and slow. The built-in rules are bounded by the limits on input.
const (
	// memoryLimit is how far the heap may grow under a rule. A heap that is larger may double, as garbage alone makes it do.
	memoryLimit = 512 << 20
	// A rule that has been told to stop is a runaway once it has taken runawayGrowth more, and is over runawayLimit in all.
	runawayLimit  = 768 << 20
	runawayGrowth = 128 << 20
	// asideTime is not for ever, since one huge event may be all that made a rule greedy.
	asideTime = 10 * time.Minute
	// heapSampleAge is how long one reading of the heap serves new evaluations.
	heapSampleAge = 10 * time.Millisecond
)

var (
	errMemory = fmt.Errorf("it needs over %d MiB of memory", memoryLimit>>20)
	errAside  = fmt.Errorf("it needed over %d MiB of memory, and is set aside for %v minutes or until the policy changes", memoryLimit>>20, asideTime.Minutes())
)

var (
	// suspects counts the slow evaluations that are in a team's own rule.
	suspects  atomic.Int64
	onRunaway atomic.Pointer[func(policy, rule string)]

	sampledHeap, sampledAt atomic.Int64
)

// OnRunaway sets what the process does about a rule that cannot be stopped and goes on taking memory.
// Only an exit frees that. The rule has been set aside by then, for the next process too.
func OnRunaway(act func(policy, rule string)) {
	onRunaway.Store(&act)
}

func heapBytes() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func recentHeapBytes(now time.Time) int64 {
	if age := int64(now.Sub(processStart)); age-sampledAt.Load() > int64(heapSampleAge) {
		sampledHeap.Store(heapBytes())
		sampledAt.Store(age)
	}
	return sampledHeap.Load()
}

func hasGrown(from, limit int64) bool {
	return heapBytes()-from > max(limit, from)
}

// watchOverrun follows a run that was left behind in a rule until it ends, and then frees what it took.
func (p *Policy) watchOverrun(r *run, in *rule, heapBefore int64) {
	for atStop := heapBytes(); !r.ended.Load(); time.Sleep(checkInterval) {
		if heapBytes()-atStop > runawayGrowth && hasGrown(heapBefore, runawayLimit) {
			p.setAside(in)
			if act := onRunaway.Load(); act != nil {
				(*act)(p.Source.Dir, in.name)
			}
			return
		}
	}
	if hasGrown(heapBefore, memoryLimit/2) {
		// It takes two collections to empty the pools in which OPA keeps its buffers.
		debug.FreeOSMemory()
		debug.FreeOSMemory()
	}
}

// setAside makes a rule fail without being asked, for a while.
func (p *Policy) setAside(r *rule) {
	r.asideUntil.Store(time.Now().Add(asideTime).Unix())
	if p.storeDir != "" && os.MkdirAll(p.storeDir, 0o700) == nil {
		_ = os.WriteFile(p.asideFile(r), []byte(r.name+"\n"), 0o600) // without it, the next process finds out by itself
	}
}

func (r *rule) isAside() bool {
	until := r.asideUntil.Load()
	return until != 0 && time.Now().Unix() < until
}

// keepAsideIn names the folder through which processes tell each other what they have set aside.
func (p *Policy) keepAsideIn(storeDir string) {
	p.storeDir = storeDir
	for _, r := range p.rules {
		if info, err := os.Stat(p.asideFile(r)); err == nil && time.Since(info.ModTime()) < asideTime {
			r.asideUntil.Store(info.ModTime().Add(asideTime).Unix())
		}
	}
}

func (p *Policy) asideFile(r *rule) string {
	return filepath.Join(p.storeDir, fmt.Sprintf("%x.aside", sha256.Sum256([]byte(p.Revision+" "+r.name))))
}
