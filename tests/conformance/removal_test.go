package conformance

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/policies"
)

type removalCase struct {
	named
	Role       string   `json:"role"`
	Agent      string   `json:"agent"`
	Permission settings `json:"permission"`
	Offered    []string `json:"offered"`
	Removed    []string `json:"want_removed"`
}

func TestToolRemoval(t *testing.T) {
	conform(t, "tool_removal", func(t *testing.T, c removalCase) (original, ours outcome) {
		s := start(t, config{Roles: map[string]role{c.Role: {c.Permission}}, AlwaysOffered: readTools})
		original, ours = outcome{}, outcome{}
		for _, tool := range c.Removed {
			original[tool] = "removed"
		}
		var removed []string
		for _, removal := range s.decide(t, engine.Event{Type: engine.Request, Session: "s", Agent: c.Agent, Tools: c.Offered}).Remove {
			ours[removal.Tool], removed = "removed", append(removed, removal.Tool)
		}
		if inOrder := slices.DeleteFunc(c.Offered, func(tool string) bool { return ours[tool] == "" }); !slices.Equal(removed, inOrder) {
			t.Errorf("removed %q, want the offered order %q", removed, inOrder)
		}
		return original, ours
	})
}

func defaultRoles(t *testing.T) (roles map[string]role) {
	require.NoError(t, json.Unmarshal(must(os.ReadFile("testdata/vectors/default_roles.json"))(t), &roles))
	return roles
}

// The preset is the original's roles with two changes: patch goes with edit, and the hosts' web
// tools go with the original's own.
func TestTeamPresetFollowsTheOriginalRoles(t *testing.T) {
	t.Parallel()
	roles, dir := defaultRoles(t), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "data.yaml"), must(policies.Preset("team"))(t), 0o600))
	preset := &subject{Engine: must(engine.New(engine.Options{Policy: dir}))(t)}
	for _, r := range roles {
		for tool, like := range map[string]string{"apply_patch": "edit", "webfetch": "tm_webfetch", "websearch": "tm_search"} {
			r.Permission[tool] = r.Permission[like]
		}
	}
	original := start(t, config{Roles: roles, AlwaysOffered: readTools})
	tools := append(slices.Collect(maps.Keys(roles["architect"].Permission)), "browser_click", "tm_ledger", "execute")
	for agent := range roles {
		if got, want := fates(t, preset, agent, tools), fates(t, original, agent, tools); !maps.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", agent, got, want)
		}
	}
}

func fates(t *testing.T, s *subject, agent string, tools []string) outcome {
	found := outcome{}
	for _, removal := range s.decide(t, engine.Event{Type: engine.Request, Session: agent, Agent: agent, Tools: tools}).Remove {
		found[removal.Tool] = "removed "
	}
	for _, tool := range tools {
		if gate := s.decide(t, engine.Event{Type: engine.ToolCall, Session: agent, Tool: tool, Args: jsontext.Value(`{}`)}).Gate; gate != nil {
			found[tool] += gate.Effect
		}
	}
	return found
}
