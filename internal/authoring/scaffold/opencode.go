package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/tmpolicy/tmpolicy/internal/base/suggest"
)

// members is a JSON object with its order, on which OpenCode's precedence rests.
type members[T any] []member[T]

type member[T any] struct {
	name  string
	value T
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (ms *members[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if token, err := decoder.ReadToken(); err != nil || token.Kind() == 'n' {
		return err
	} else if token.Kind() != '{' {
		return errors.New("expected an object")
	}
	for decoder.PeekKind() != '}' {
		var m member[T]
		if err := json.UnmarshalDecode(decoder, &m.name); err != nil {
			return err
		}
		if err := json.UnmarshalDecode(decoder, &m.value); err != nil {
			return err
		}
		*ms = append(*ms, m)
	}
	_, err := decoder.ReadToken()
	return err
}

// orEffect is an object for which an effect may stand, meaning {"*": effect}.
type orEffect[T any] struct{ members[T] }

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (o *orEffect[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '"' {
		return o.members.UnmarshalJSONFrom(decoder)
	}
	o.members = members[T]{{name: "*"}}
	return json.UnmarshalDecode(decoder, &o.members[0].value)
}

// openCodeAgent has the permissions of an agent, or of the whole file.
type openCodeAgent struct {
	Tools       members[bool]              `json:"tools"`      // v1, the older way
	Permission  orEffect[orEffect[string]] `json:"permission"` // v1
	Permissions []struct {
		Action   string `json:"action"`
		Resource string `json:"resource"`
		Effect   string `json:"effect"`
	} `json:"permissions"` // v2
}

type openCodeConfig struct {
	openCodeAgent
	Mode   members[openCodeAgent] `json:"mode"`   // v1, the older way
	Agent  members[openCodeAgent] `json:"agent"`  // v1
	Agents members[openCodeAgent] `json:"agents"` // v2
}

// notTools are OpenCode permissions that a matrix cannot express.
var notTools = []string{"external_directory", "doom_loop"}

func (im *importer) readOpenCode(file string) error {
	text, err := readText(file)
	if err != nil {
		return err
	}
	plain, err := hujson.Standardize([]byte(text + "\n")) // a last comment needs its line end
	if err != nil {
		return fmt.Errorf("%s: %s", file, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	var config openCodeConfig
	if err := json.Unmarshal(plain, &config); err != nil {
		if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
			return fmt.Errorf("%s: the value at %q is not of the kind that OpenCode takes", file, wrong.JSONPointer)
		}
		return fmt.Errorf("%s: %w", file, err)
	}
	global, err := im.grantsOf(config.openCodeAgent)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	agents := slices.Concat(config.Agents, config.Agent, config.Mode)
	if len(global) == 0 && len(agents) == 0 {
		return fmt.Errorf("%s has no permissions or agents to import", file)
	}

	// The role "*" binds every agent, so it cannot hold a rule that one of them lifts.
	roles := []role{{"*", global, slices.Clone(global)}}
	for _, agent := range agents {
		own, err := im.grantsOf(agent.value)
		if err != nil {
			return fmt.Errorf("%s: agent %q: %w", file, agent.name, err)
		}
		roles[0].matrix = slices.DeleteFunc(roles[0].matrix, func(g grant) bool {
			lifted := slices.ContainsFunc(withoutOverridden(own), g.isLiftedBy)
			if lifted {
				im.caveat(`role "*" binds every agent, and %q lifts %s on %q, so that rule is only in the named roles`, agent.name, g.effect, g.tool+" "+g.pattern)
			}
			return lifted
		})
		roles = append(roles, role{agent.name, slices.Concat(global, own), own})
	}
	for i, r := range roles {
		if i > 0 && len(roles[0].matrix) < len(global) {
			r.matrix = r.grants
		}
		im.add(file, r)
	}
	return nil
}

func (g grant) isLiftedBy(other grant) bool {
	_, _, meet := g.meets(other)
	return meet && slices.Index(effects, other.effect) < slices.Index(effects, g.effect)
}

func (im *importer) grantsOf(agent openCodeAgent) (grants []grant, err error) {
	for _, tool := range agent.Tools {
		if slices.Contains([]string{"write", "patch", "multiedit"}, tool.name) {
			tool.name = "edit" // OpenCode has one switch for them all
		}
		grants = append(grants, grant{tool.name, "*", map[bool]string{true: "allow", false: "deny"}[tool.value]})
	}
	for _, tool := range agent.Permission.members {
		for _, pattern := range tool.value.members {
			grants = append(grants, grant{tool.name, pattern.name, pattern.value})
		}
	}
	for _, rule := range agent.Permissions {
		grants = append(grants, grant{rule.Action, cmp.Or(rule.Resource, "*"), rule.Effect})
	}
	for _, g := range grants {
		if !slices.Contains(effects, g.effect) {
			return nil, fmt.Errorf("%q has the effect %q%s", g.tool, g.effect, suggest.HintOrList(g.effect, effects))
		}
		if slices.Contains(notTools, g.tool) {
			im.caveat("%s is no tool, so it is left out; keep it in OpenCode's config", g.tool)
		}
	}
	return slices.DeleteFunc(grants, func(g grant) bool { return slices.Contains(notTools, g.tool) }), nil
}
