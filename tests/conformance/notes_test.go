package conformance

import (
	"errors"
	"fmt"
	"testing"

	"github.com/tmpolicy/tmpolicy/engine"
)

// scopedNotes stand for the original's two addenda and its envelope. Only the agent "indexed" has
// an envelope to get, since a case may have one at this step and none at the next.
var scopedNotes = config{Roles: everyone, Notes: []note{
	{ID: "main", Text: "full", Audience: "main"},
	{ID: "subagent", Text: "short", Audience: "subagent"},
	{ID: "envelope", Text: "graph", Agents: []string{"indexed"}, OptIn: "[[gitnexus:graph]]"},
}}

func (s *subject) addendum(t *testing.T, session string) (ids string) {
	for _, n := range s.decide(t, engine.Event{Type: engine.Request, Session: session, Agent: "plain"}).Notes {
		ids += n.ID
	}
	return ids
}

type registryCase struct {
	named
	Events []struct {
		Op     string `json:"op"`
		ID     string `json:"id"`
		Parent string `json:"parent_id"`
		IsMain bool   `json:"want"`
	} `json:"events"`
}

func TestRegistry(t *testing.T) {
	s := start(t, scopedNotes)
	conform(t, "registry", func(t *testing.T, c registryCase) (original, ours outcome) {
		original, ours = outcome{}, outcome{}
		for i, e := range c.Events {
			switch e.Op {
			case "is_main":
				original[at(i, "is")] = map[bool]string{true: "main", false: "subagent"}[e.IsMain]
				ours[at(i, "is")] = s.addendum(t, c.sessionAt(i, e.ID))
			case "reset":
				forget(t, s)
			default:
				_, err := s.Decide(t.Context(), engine.Event{Type: engine.Type("session." + e.Op), Session: c.within(e.ID), Parent: c.within(e.Parent)})
				if err != nil && !errors.Is(err, engine.ErrBadEvent) {
					t.Fatal(err)
				}
				ours.flag(at(i, "refused"), err != nil)
			}
		}
		forget(t, s)
		return original, ours
	})
}

type noteCase struct {
	named
	Subagents []string `json:"subagents"`
	Steps     []struct {
		Op       string `json:"op"`
		Session  string `json:"session_id"`
		Envelope string `json:"envelope"`
		Messages []struct {
			Role string `json:"role"`
			Text string `json:"text"`
		} `json:"messages"`
		Want struct {
			Addendum string `json:"addendum"`
			Injected bool   `json:"injected"`
		} `json:"want"`
	} `json:"steps"`
}

func TestNoteScope(t *testing.T) {
	s := start(t, scopedNotes)
	conform(t, "note_scope", func(t *testing.T, c noteCase) (original, ours outcome) {
		original, ours = outcome{}, outcome{}
		s.decide(t, engine.Event{Type: engine.SessionCreated, Session: c.within("m")})
		for _, id := range c.Subagents {
			s.decide(t, engine.Event{Type: engine.SessionCreated, Session: c.within(id), Parent: c.within("m")})
		}
		for i, step := range c.Steps {
			session := c.sessionAt(i, step.Session)
			if step.Op == "system" {
				original.set(at(i, "addendum"), step.Want.Addendum)
				ours.set(at(i, "addendum"), s.addendum(t, session))
				continue
			}
			if last := step.Messages[len(step.Messages)-1]; last.Role == "user" {
				s.decide(t, engine.Event{Type: engine.Prompt, Session: session, Text: last.Text})
			}
			agent := map[bool]string{true: "indexed", false: "plain"}[step.Envelope != ""]
			notes := s.decide(t, engine.Event{Type: engine.Request, Session: session, Agent: agent}).Notes
			original[at(i, "envelope")], ours[at(i, "envelope")] = fmt.Sprint(step.Want.Injected), fmt.Sprint(hasText(notes, "envelope"))
		}
		return original, ours
	})
}
