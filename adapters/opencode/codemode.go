package opencode

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
)

// permission is one of a v2 session's own rules.
type permission struct {
	Action   string `json:"action"`
	Resource string `json:"resource"`
	Effect   string `json:"effect"`
}

// marker is an action that nothing performs. A rule on it says that the next rule is ours,
// which tells ours from the user's in a list that children inherit.
const marker = "tmpolicy_hides"

// codeMode hides v2's Code Mode tools, which are text in the system prompt rather than entries
// in the request. It returns the session's permission list, if that has to change.
func codeMode(ctx context.Context, call *hook.Call) ([]byte, error) {
	if jsontext.Value(call.Payload).Kind() == '[' { // a bare list is about no session
		return nil, nil
	}
	var payload struct {
		SessionID   string       `json:"sessionID"`
		Agent       string       `json:"agent"`
		Permissions []permission `json:"permissions"`
		Tools       []struct {
			ID      string `json:"id"`
			Options struct {
				CodeMode   *bool  `json:"codemode"`
				Permission string `json:"permission"`
			} `json:"options"`
		} `json:"tools"`
	}
	if err := call.Decode(&payload); err != nil {
		return nil, err
	}
	request := engine.Event{Type: engine.Request}
	for _, tool := range payload.Tools {
		if tool.Options.CodeMode == nil || *tool.Options.CodeMode {
			request.Tools = append(request.Tools, tool.ID)
		}
	}
	session := call.Session(payload.SessionID)
	session.Identity.Agent = payload.Agent
	planned, err := call.Engine.Plan(ctx, session.Event(request), engine.RequestInfo{ToolsOnly: true})
	if err != nil {
		return nil, err
	}

	removed := map[string]bool{}
	for _, tool := range planned.Remove {
		removed[tool] = true
	}
	// Tools may share an action, and then it can be denied only if all of them are to go.
	hidden := map[string]bool{}
	for _, tool := range payload.Tools {
		action := cmp.Or(tool.Options.Permission, tool.ID)
		others, shared := hidden[action]
		hidden[action] = removed[tool.ID] && (others || !shared)
	}
	wanted := withoutOurs(payload.Permissions)
	for _, action := range slices.Sorted(maps.Keys(hidden)) {
		if hidden[action] {
			wanted = append(wanted, permission{marker, action, "deny"}, permission{action, "*", "deny"})
		}
	}
	if slices.Equal(wanted, payload.Permissions) {
		return nil, nil
	}
	return json.Marshal(map[string][]permission{"permissions": wanted})
}

func withoutOurs(list []permission) (theirs []permission) {
	for i, rule := range list {
		if rule.Action != marker && (i == 0 || list[i-1] != permission{marker, rule.Action, "deny"}) {
			theirs = append(theirs, rule)
		}
	}
	return theirs
}
