package state

// Under an organisation's policy, a project's own rules may detect a delegation that the organisation's do not.
// Such a spawn is unofficial. The project's rules see it, but it must not change what the organisation's
// rules see, or which session the host's ids mean. Other code asks for the Official form, and so never meets one.

// Provenance says whose rules detected a spawn or a call.
type Provenance struct {
	Unofficial bool `json:"unofficial,omitzero"`
}

// Official returns the session without what only a project's rule has said of it.
// That is nil if nothing else says that the session exists, and for a nil session.
func (s *Session) Official() *Session {
	switch {
	case s == nil || s.Spawn == nil || !s.Spawn.Unofficial:
		return s
	case s.Unnamed() && s.Started.IsZero():
		return nil
	}
	s = s.Clone()
	s.Spawn = nil
	return s
}

// Official returns the spawn, or nil if it is unofficial or nil.
func (s *Spawn) Official() *Spawn {
	if s == nil || s.Unofficial {
		return nil
	}
	return s
}

// Official returns the call, or nil if it is unofficial or nil.
func (c *Call) Official() *Call {
	if c == nil || c.Unofficial {
		return nil
	}
	return c
}

// shown returns a session as a layer's rules are to see it, or nil.
func (scope Scope) shown(s *Session) *Session {
	switch {
	case scope.isOrg():
		return s.Official()
	case s != nil && s.Agent == "" && s.Spawn != s.Spawn.Official():
		s = s.Clone()
		s.Agent = s.Spawn.Agent
	}
	return s
}
