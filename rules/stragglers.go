package rules

import (
	"slices"
	"sync"
)

// Each straggler ties up a core. One session's must not be enough to fail the rule for the others.
const (
	maxStragglersOfASession = 2
	maxStragglers           = 32
)

// stragglers are the runs that are still in a rule, past their time.
type stragglers struct {
	mu       sync.RWMutex
	sessions []string
}

func (s *stragglers) add(session string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions = append(s.sessions, session)
}

func (s *stragglers) remove(session string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.sessions, session)
	s.sessions = slices.Delete(s.sessions, i, i+1)
}

// tooMany reports whether the rule is to fail without being asked.
func (s *stragglers) tooMany(session string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	own := 0
	for _, other := range s.sessions {
		if other == session {
			own++
		}
	}
	return own >= maxStragglersOfASession || len(s.sessions) >= maxStragglers
}
