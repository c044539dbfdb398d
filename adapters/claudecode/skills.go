package claudecode

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/claudehooks"
	"github.com/tmpolicy/tmpolicy/engine"
)

// gate decides a call. A skill with `context: fork` runs in a new subagent, and no hook says so in
// time. So the skill's file is read, and its call is also decided as the spawn that it is.
func gate(ctx context.Context, t *claudehooks.Turn) ([]byte, error) {
	call := engine.Event{Call: t.ToolUseID, Tool: t.ToolName, Args: t.ToolInput}
	if t.ToolName != "Skill" || t.Call.Remote {
		return t.Session.Gate(ctx, call)
	}
	lead, err := t.Call.Engine.Session(ctx, t.SessionID)
	if lead == nil {
		lead = &engine.Session{}
	}
	if err != nil {
		return nil, err
	}
	name := strings.TrimPrefix(strings.TrimSpace(gjson.GetBytes(t.ToolInput, "skill").Str), "/")
	skill := findSkill(name, configDir(t), lead.Workspace, t.Call.Workspace)
	if skill["context"] != "fork" {
		return t.Session.Gate(ctx, call)
	}
	args, err := json.Marshal(struct {
		Agent       string `json:"subagent_type,omitempty"`
		Description string `json:"description"`
		Prompt      string `json:"prompt"`
		Background  bool   `json:"run_in_background"`
	}{
		skill["agent"], "/" + name, strings.TrimSpace("/" + name + " " + gjson.GetBytes(t.ToolInput, "args").Str), skill["background"] != "false",
	}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	return t.Session.Gate(ctx, call, engine.Event{Call: t.ToolUseID, Tool: "Agent", Args: args})
}

// configDir returns the user's ~/.claude, wherever that is, from a transcript in its projects/NAME/.
func configDir(t *claudehooks.Turn) string {
	if !filepath.IsAbs(string(t.Transcript)) {
		return ""
	}
	return filepath.Dir(filepath.Dir(filepath.Dir(string(t.Transcript))))
}

// frontMatter holds the plain fields at the top of a skill's file.
type frontMatter map[string]string

// findSkill looks where the host does, in the same order: the user's skills, a project's, and those of installed plugins.
func findSkill(name, configDir string, workspaces ...string) frontMatter {
	places := []string{configDir}
	for _, dir := range workspaces {
		for ; filepath.IsAbs(dir) && filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
			places = append(places, filepath.Join(dir, ".claude"))
		}
	}
	for _, place := range places {
		if skill := skillIn(place, name); skill != nil {
			return skill
		}
	}
	plugin, name, isPlugins := strings.Cut(name, ":")
	if !isPlugins || configDir == "" || !filepath.IsLocal(plugin) {
		return nil
	}
	for _, marketplace := range entriesOf(filepath.Join(configDir, "plugins", "cache")) {
		for _, version := range entriesOf(filepath.Join(marketplace, plugin)) {
			// Old versions stay in the cache, so any that forks counts.
			if skill := skillIn(version, name); skill["context"] == "fork" {
				return skill
			}
		}
	}
	return nil
}

// skillIn finds a skill by its folder or by the name that it gives itself, or else a command of that name.
func skillIn(place, name string) frontMatter {
	path := strings.ReplaceAll(name, ":", "/")
	if place == "" || !filepath.IsLocal(path) {
		return nil
	}
	if skill := readFrontMatter(filepath.Join(place, "skills", path, "SKILL.md")); skill != nil {
		return skill
	}
	for _, dir := range entriesOf(filepath.Join(place, "skills")) {
		if skill := readFrontMatter(filepath.Join(dir, "SKILL.md")); skill["name"] == name {
			return skill
		}
	}
	return readFrontMatter(filepath.Join(place, "commands", path+".md"))
}

func entriesOf(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // most of these folders do not exist
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

const maxFrontMatterBytes = 32 << 10

// The host takes front matter that is not valid YAML, so this goes by lines too.
var (
	frontMatterBlock = regexp.MustCompile(`(?s)^\x{FEFF}?\s*---[ \t\r]*\n(.*?)\n---`)
	frontMatterField = regexp.MustCompile(`(?m)^["']?(\w+)["']?[ \t]*:\s*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s#]+))[ \t\r]*(?:#.*)?$`)
)

// readFrontMatter returns nil when there is no such file.
func readFrontMatter(path string) frontMatter {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(file, maxFrontMatterBytes))
	fields := frontMatter{}
	if block := frontMatterBlock.FindSubmatch(head); block != nil {
		for _, field := range frontMatterField.FindAllStringSubmatch(string(block[1]), -1) {
			fields[field[1]] = cmp.Or(field[2], field[3], field[4])
		}
	}
	return fields
}
