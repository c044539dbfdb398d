package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

const claudeBaseURL = "ANTHROPIC_BASE_URL"

var claudeManagedDir = cmp.Or(
	map[string]string{"darwin": "/Library/Application Support/ClaudeCode", "windows": `C:\Program Files\ClaudeCode`}[runtime.GOOS],
	"/etc/claude-code",
)

// claudeSettings is one source of settings.
type claudeSettings struct {
	// source is what --setting-sources calls it.
	source, file string
	text         []byte
}

func claudeUpstream(r *run) (url, whyNot string, err error) {
	layers, err := claudeLayers(r)
	if err != nil {
		return "", "", err
	}
	// A variable in the settings beats the one in the environment.
	getenv := func(name string) (string, claudeSettings) {
		for _, layer := range layers {
			if value := gjson.GetBytes(layer.text, "env."+name); value.Exists() {
				return value.String(), layer
			}
		}
		return os.Getenv(name), claudeSettings{}
	}
	for _, platform := range []string{"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"} {
		if value, _ := getenv(platform); slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(value)) {
			return "", platform + " is set, and the proxy does not speak that platform's API", nil
		}
	}
	url, from := getenv(claudeBaseURL)
	switch {
	case from.source == "managed":
		return "", from.file + " fixes " + claudeBaseURL, nil
	case (from.source == "project" || from.source == "local") && !claudeTrustsWorkspace(r):
		return "", "", fmt.Errorf("%s sets %s, but Claude Code does not trust this folder yet\nto say where your key may go, pass --upstream", from.file, claudeBaseURL)
	}
	return cmp.Or(url, "https://api.anthropic.com"), "", nil
}

// claudeLayers returns the settings in force, the strongest first.
func claudeLayers(r *run) ([]claudeSettings, error) {
	userDir, err := r.userDir()
	if err != nil {
		return nil, err
	}
	layers := []claudeSettings{
		{source: "local", file: filepath.Join(r.workspace, ".claude", "settings.local.json")},
		{source: "project", file: filepath.Join(r.workspace, ".claude", "settings.json")},
		{source: "user", file: filepath.Join(userDir, "settings.json")},
	}
	if flagsNamed(r.args, "--setting-sources") != nil {
		chosen := lastValue(r.args, "--setting-sources")
		layers = slices.DeleteFunc(layers, func(layer claudeSettings) bool { return !strings.Contains(chosen, layer.source) })
	}
	layers = slices.Insert(layers, 0, claudeSettings{source: "managed", file: filepath.Join(claudeManagedDir, "managed-settings.json")})
	for i := range layers {
		if layers[i].text, err = readIfThere(layers[i].file); err != nil {
			return nil, err
		}
	}
	given, err := claudeGivenSettings(r)
	return slices.Insert(layers, 1, claudeSettings{text: given}), err
}

// claudeGivenSettings returns those of --settings, which is JSON or a file's name.
func claudeGivenSettings(r *run) (text []byte, err error) {
	given := cmp.Or(lastValue(r.args, "--settings"), "{}")
	if text = []byte(given); !strings.HasPrefix(strings.TrimSpace(given), "{") {
		if text, err = os.ReadFile(given); err != nil {
			return nil, fmt.Errorf("--settings: %w", err)
		}
	}
	if !gjson.ValidBytes(text) || !gjson.ParseBytes(text).IsObject() {
		return nil, errors.New("--settings: it must hold a JSON object")
	}
	return text, nil
}

// claudeTrustsWorkspace reports whether the host would apply a repository's settings without asking.
func claudeTrustsWorkspace(r *run) bool {
	home, _ := os.UserHomeDir() // without its records, nothing is trusted
	records, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json"))
	return hasSwitch(r.args, "-p", "--print") ||
		gjson.GetBytes(records, "projects."+gjson.Escape(filepath.ToSlash(r.workspace))+".hasTrustDialogAccepted").Bool()
}

// wireClaude adds to the user's own --settings, since the host reads only one.
func wireClaude(r *run) error {
	settings, err := claudeGivenSettings(r)
	set := func(path string, value any) {
		if err == nil {
			settings, err = sjson.SetBytes(settings, path, value)
		}
	}
	for hook, groups := range gjson.GetBytes(r.hooks, "hooks").ForEach {
		set("hooks."+hook.Str+".-1", groups.Get("0").Value())
	}
	if r.proxy != nil {
		set("env."+claudeBaseURL, r.proxy.url())
		set("env.CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1")
		r.setenv(claudeBaseURL, r.proxy.url())
	}
	if err != nil {
		return fmt.Errorf("--settings: %w", err)
	}
	for _, given := range slices.Backward(flagsNamed(r.args, "--settings")) {
		r.args = slices.Delete(r.args, given.start, given.end)
	}
	file, err := r.write("settings.json", settings)
	r.args = slices.Insert(r.args, 0, "--settings", file)
	return err
}
