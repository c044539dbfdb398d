package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
)

// settings are raw values by key, which may be anything that the original was given.
type settings map[string]jsontext.Value

type role struct {
	Permission settings `json:"permission"`
}

type note struct {
	ID       string   `json:"id"`
	Text     string   `json:"text"`
	Agents   []string `json:"agents,omitzero"`
	Audience string   `json:"audience,omitzero"`
	OptIn    string   `json:"opt_in,omitzero"`
}

type config struct {
	Roles         map[string]role `json:"roles"`
	AlwaysOffered []string        `json:"always_offered"`
	Notes         []note          `json:"notes"`
	Split         settings        `json:"split"`
	Compaction    settings        `json:"compaction,omitempty"`
}

var (
	everyone = map[string]role{"*": {}}
	// The original never removes these three.
	readTools = []string{"read", "grep", "glob"}
)

// subject is an engine under test. Cases that share one keep apart by their session ids.
type subject struct {
	*engine.Engine
	// verdict is the latest, which shows what a decision leaves out: the brief and the queued advice.
	verdict engine.Decision
}

// start returns an engine for a config, without the values that do not load. See dropInvalid.
func start(t *testing.T, c config) *subject {
	s, dir := &subject{}, t.TempDir()
	s.Engine = must(engine.New(engine.Options{Policy: dir, OnDecision: func(trace *engine.Trace) { s.verdict = engine.DecisionOf(trace.Project().Verdict.Items) }}))(t)
	load := func() (text, problems string) {
		data := must(json.Marshal(map[string]config{"config": c}, json.Deterministic(true), jsontext.Multiline(true), jsontext.WithIndent("  ")))(t)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "data.yaml"), data, 0o600))
		return string(data), s.Reload("").Error
	}
	text, problems := load()
	// The loader checks what a config means only once its shape is right.
	for _, drop := range []func() []string{c.dropInvalid, c.dropUnreachable} {
		invalid := drop()
		if len(invalid) == 0 {
			continue
		}
		if blamed := blamedKeys(text, problems); !slices.Equal(blamed, invalid) {
			t.Fatalf("the error names the lines of %q, want those of %q:\n%s", blamed, invalid, problems)
		}
		text, problems = load()
	}
	if problems != "" {
		t.Fatal(problems)
	}
	return s
}

var (
	validEffect = regexp.MustCompile(`(?i)^(\{"\*":)?"(allow|ask|deny)"\}?$`)
	validSwitch = regexp.MustCompile(`(?i)^"?(true|false|on|off|yes|no)"?$`)
	problemLine = regexp.MustCompile(`data\.yaml:(\d+): `)
)

// dropInvalid removes the values that the original passed over in silence, and returns their keys.
// Here each is a load error.
func (c *config) dropInvalid() (keys []string) {
	for _, r := range c.Roles {
		maps.DeleteFunc(r.Permission, func(key string, value jsontext.Value) bool {
			compact := strings.Join(strings.Fields(string(value)), "")
			if value.Kind() == '"' {
				compact = string(value)
			}
			if validEffect.MatchString(compact) {
				return false
			}
			keys = append(keys, key)
			return true
		})
	}
	if value, set := c.Split["enabled"]; set && !validSwitch.Match(value) {
		delete(c.Split, "enabled")
		keys = append(keys, "enabled")
	}
	slices.Sort(keys)
	return keys
}

// dropUnreachable does the same for a note's agents: an empty list, or a name with no role.
func (c *config) dropUnreachable() (keys []string) {
	if _, all := c.Roles["*"]; len(c.Notes) == 1 && c.Notes[0].Agents != nil {
		n := &c.Notes[0]
		if len(n.Agents) == 0 {
			keys = append(keys, "agents")
		}
		n.Agents = slices.DeleteFunc(slices.Clone(n.Agents), func(agent string) bool {
			for name := range c.Roles {
				if all || strings.EqualFold(name, strings.TrimSpace(agent)) {
					return false
				}
			}
			keys = append(keys, agent)
			return true
		})
		if len(n.Agents) == 0 {
			c.Notes = nil
		}
	}
	slices.Sort(keys)
	return keys
}

// blamedKeys returns the key on each line that the problems name.
func blamedKeys(text, problems string) (keys []string) {
	lines := strings.Split(text, "\n")
	for _, match := range problemLine.FindAllStringSubmatch(problems, -1) {
		line, _ := strconv.Atoi(match[1]) // digits only
		keys = append(keys, strings.Split(lines[line-1], `"`)[1])
	}
	slices.Sort(keys)
	return keys
}

func (s *subject) decide(t *testing.T, event engine.Event) engine.Decision {
	t.Helper()
	decision := must(s.Decide(t.Context(), event))(t)
	if len(decision.Errors) > 0 {
		t.Fatalf("rules failed: %v", decision.Errors)
	}
	return decision
}

// within returns an id that no other case uses. An empty one stays empty.
func (n named) within(id string) string {
	if id == "" {
		return ""
	}
	return n.Name + "--" + id
}

// sessionAt is within, but where the host gave no id it returns a session never seen before.
func (n named) sessionAt(step int, id string) string {
	return n.within(cmp.Or(id, fmt.Sprint("anonymous-", step)))
}

var idHash = regexp.MustCompile(`-[0-9a-f]{6}$`)

// childLabel undoes within, and writes an id's hash as #.
func (n named) childLabel(id string) string {
	return idHash.ReplaceAllString(strings.Replace(id, n.Name+"--", "", 1), "-#")
}

func hasText(texts []engine.Text, id string) bool {
	return slices.ContainsFunc(texts, func(text engine.Text) bool { return text.ID == id })
}
