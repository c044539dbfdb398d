package state

import "time"

// SweepSoon gives a replica room for so many bytes, and has it sweep at its next load.
func (s *Store) SweepSoon(room int) {
	s.replica.room, s.replica.nextSweep = room, time.Time{}
}
