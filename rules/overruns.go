package rules

import (
	"slices"
	"sync"
)

// Each overrun ties up a core. One session's must not be enough to fail the rule for the others.
const (
	maxSessionOverruns = 2
	maxOverruns        = 32
)

// overruns are the evaluations that are past their time limit, and still running in a rule.
type overruns struct {
	mu       sync.RWMutex
	sessions []string
}

func (s *overruns) add(session string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions = append(s.sessions, session)
}

func (s *overruns) remove(session string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.sessions, session)
	s.sessions = slices.Delete(s.sessions, i, i+1)
}

// tooMany reports whether the rule is to fail without being asked.
func (s *overruns) tooMany(session string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	own := 0
	for _, other := range s.sessions {
		if other == session {
			own++
		}
	}
	return own >= maxSessionOverruns || len(s.sessions) >= maxOverruns
}
