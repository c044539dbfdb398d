package engine

import (
	"context"
	"time"

	"github.com/tmpolicy/tmpolicy/state"
)

// Session is a node of the session graph.
type Session struct {
	ID     string       `json:"id"`
	Parent string       `json:"parent,omitempty"`
	Root   string       `json:"root"`
	Depth  int          `json:"depth"`
	Agent  string       `json:"agent,omitempty"`
	Status state.Status `json:"status"`
	// Announced says that the host made or listed the session, and so has told of any parent.
	Announced bool `json:"announced,omitzero"`
	// Aliases are other ids that events and Engine.Session accept.
	Aliases []string `json:"aliases,omitempty"`
	// Candidates are what the session might be, while the host has not said which spawn made it.
	Candidates []state.Candidate `json:"candidates,omitempty"`

	// These four come from the call that spawned the session.
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	Model       string `json:"model,omitempty"`
	Background  bool   `json:"background,omitzero"`

	// Tokens has the session's own, by model.
	Tokens map[string]Tokens `json:"tokens,omitempty"`

	Host      string    `json:"host,omitempty"`
	Workspace string    `json:"workspace,omitempty"`
	Policy    string    `json:"policy,omitempty"`
	Created   time.Time `json:"created"`
	Ended     time.Time `json:"ended,omitzero"`
}

// Sessions returns the whole graph, tree by tree, each parent before its children.
func (e *Engine) Sessions(ctx context.Context) ([]Session, error) {
	stored, view, err := e.store.Sessions(ctx)
	if err != nil {
		return nil, err
	}
	sessions := make([]Session, len(stored))
	for i, session := range stored {
		sessions[i] = describe(view, session)
	}
	return sessions, nil
}

// Session returns the session with an id or alias, or nil.
func (e *Engine) Session(ctx context.Context, id string) (found *Session, err error) {
	err = e.store.Read(ctx, func(view *state.View) {
		if session := view.Live(id); session != nil {
			found = new(describe(view, session))
		}
	})
	return found, err
}

func describe(view *state.View, s *state.Session) Session {
	session := Session{
		ID: s.ID, Parent: s.Parent, Root: s.Root, Depth: s.Depth, Agent: s.Agent, Status: s.Status, Announced: s.Announced,
		Candidates: view.Candidates(s), Host: s.Host, Workspace: s.Workspace, Policy: view.Root(s).Tree.Policy,
		Created: s.Created, Ended: s.Ended, Tokens: view.TokensOf(s),
	}
	if alias := s.Alias(); alias != "" {
		session.Aliases = []string{alias}
	}
	if spawn := s.Spawn; spawn != nil {
		session.Name, session.Description, session.Model, session.Background = spawn.Name, spawn.Description, spawn.Model, spawn.Background
	}
	return session
}
