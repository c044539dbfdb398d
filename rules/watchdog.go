package rules

import (
	"context"
	"time"
)

const (
	// checkInterval is how often a slow evaluation is looked at. Most are over before the first look.
	checkInterval = 20 * time.Millisecond
	// maxStep is the most that the time between two looks counts for. A longer gap means that the
	// process was not running, as when a laptop sleeps, and that is no fault of a rule's.
	maxStep = 100 * time.Millisecond
)

// stopwatch measures the time for which the process has been running. It must be read every checkInterval.
type stopwatch struct {
	last time.Time
	used time.Duration
}

func (s *stopwatch) read(now time.Time) time.Duration {
	s.used, s.last = s.used+min(now.Sub(s.last), maxStep), now
	return s.used
}

// check fails a step that is over its time or its memory, and arranges the next look.
func (e *evaluation) check(ctx context.Context) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.finished {
		return
	}
	isLate := e.clock.read(time.Now()) > e.deadline
	if len(e.outputs) == len(e.policy.rules) {
		if isLate {
			e.run.stop()
			e.failToMerge(errLate)
			return
		}
	} else if current := e.policy.rules[len(e.outputs)]; e.isGreedy(current) {
		if suspects.Load() == 1 { // otherwise another's may be to blame
			e.policy.setAside(current)
		}
		e.abandon(ctx, current, errMemory)
	} else if isLate {
		e.abandon(ctx, current, errLate)
	}
	e.timer.Reset(checkInterval)
}

func (e *evaluation) isGreedy(current *rule) bool {
	if current.builtin {
		return false
	}
	e.setSuspect(true)
	return hasGrown(e.heapBefore, memoryLimit)
}

func (e *evaluation) setSuspect(is bool) {
	if is && !e.suspect {
		suspects.Add(1)
	} else if !is && e.suspect {
		suspects.Add(-1)
	}
	e.suspect = is
}

// abandon fails the rule that is running, and goes on from the next in a new run.
func (e *evaluation) abandon(ctx context.Context, current *rule, cause error) {
	e.run.stop()
	current.overruns.add(e.session)
	go e.policy.watchOverrun(e.run, current, e.heapBefore)
	e.heapBefore = heapBytes()
	e.advance(failureOf(current, cause))
	go e.newRun(ctx)()
}

// finish ends the looks.
func (e *evaluation) finish() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.finished = true
	e.timer.Stop()
}
