package conformance

import (
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/engine"
)

type delegationCase struct {
	named
	Tool   string         `json:"tool"`
	Args   jsontext.Value `json:"args"`
	Call   string         `json:"tool_call_id"`
	Parent string         `json:"parent_session_id"`
	Want   struct {
		IsDelegation bool   `json:"is_delegation"`
		Child        string `json:"child_session_id"`
		Parsed       struct {
			AgentType    string `json:"agentType"`
			AgentName    string `json:"agentName"`
			AgentID      string `json:"agentId"`
			Description  string `json:"description"`
			Prompt       string `json:"prompt"`
			Model        string `json:"model"`
			IsBackground bool   `json:"isBackground"`
			IsResume     bool   `json:"isResume"`
			IsPoll       bool   `json:"isPoll"`
		} `json:"parsed"`
	} `json:"want"`
}

func TestDelegation(t *testing.T) {
	s := start(t, config{})
	conform(t, "delegation", func(t *testing.T, c delegationCase) (original, ours outcome) {
		decision, err := s.Decide(t.Context(), engine.Event{Type: engine.ToolCall, Session: c.within(c.Parent), Call: c.Call, Tool: c.Tool, Args: c.Args})
		if errors.Is(err, engine.ErrBadEvent) {
			return describe(c.original()), outcome{"refused": "yes"}
		}
		if err != nil || decision.Errors != nil {
			t.Fatal(err, decision.Errors)
		}
		found := decision.Delegation
		if found != nil {
			found.Brief, found.Child = s.verdict.Delegation.Brief, c.childLabel(found.Child)
		}
		return describe(c.original()), describe(found)
	})
}

func (c delegationCase) original() *engine.Delegation {
	if !c.Want.IsDelegation {
		return nil
	}
	p, kind := c.Want.Parsed, "spawn"
	if p.IsPoll {
		kind = "poll"
	} else if p.IsResume {
		kind = "resume"
	}
	return &engine.Delegation{
		Kind: kind, Child: c.Want.Child, AgentType: p.AgentType, Name: p.AgentName, ID: p.AgentID,
		Description: p.Description, Brief: p.Prompt, Model: p.Model, Background: &p.IsBackground,
	}
}

func describe(d *engine.Delegation) outcome {
	found := outcome{}
	if d == nil {
		return found
	}
	for label, value := range map[string]string{
		"kind": d.Kind, "child": d.Child, "agent_type": d.AgentType, "name": d.Name, "id": d.ID,
		"description": d.Description, "brief": d.Brief, "model": d.Model,
	} {
		found.set(label, value)
	}
	found.flag("background", d.Background != nil && *d.Background)
	return found
}

type pollCase struct {
	named
	Result string `json:"result"`
	Want   string `json:"want"`
}

func TestPollStatus(t *testing.T) {
	s := start(t, config{})
	conform(t, "poll_status", func(t *testing.T, c pollCase) (original, ours outcome) {
		s.decide(t, engine.Event{Type: engine.ToolCall, Session: c.Name, Call: "c", Tool: "read_agent", Args: jsontext.Value(`{"agent_id":"w1"}`)})
		found := s.decide(t, engine.Event{Type: engine.ToolResult, Session: c.Name, Call: "c", Text: c.Result}).Delegation
		if found == nil {
			t.Fatal("the result was not taken for a poll's")
		}
		original, ours = outcome{}, outcome{}
		original.set("status", strings.Replace(c.Want, "error", "failed", 1))
		ours.set("status", found.Status)
		return original, ours
	})
}
