package claudecode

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

	"github.com/tmpolicy/tmpolicy/adapters/host"
)

const baseURL = "ANTHROPIC_BASE_URL"

var managedDir = cmp.Or(
	map[string]string{"darwin": "/Library/Application Support/ClaudeCode", "windows": `C:\Program Files\ClaudeCode`}[runtime.GOOS],
	"/etc/claude-code",
)

// settingsLayer is one source of settings.
type settingsLayer struct {
	// source is what --setting-sources calls it.
	source, file string
	text         []byte
}

func upstream(r *host.Run) (url, whyNot string, err error) {
	layers, err := settingsLayers(r)
	if err != nil {
		return "", "", err
	}
	// A variable in the settings beats the one in the environment.
	getenv := func(name string) (string, settingsLayer) {
		for _, layer := range layers {
			if value := gjson.GetBytes(layer.text, "env."+name); value.Exists() {
				return value.String(), layer
			}
		}
		return os.Getenv(name), settingsLayer{}
	}
	for _, platform := range []string{"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"} {
		if value, _ := getenv(platform); slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(value)) {
			return "", platform + " is set, and the proxy does not speak that platform's API", nil
		}
	}
	url, from := getenv(baseURL)
	switch {
	case from.source == "managed":
		return "", from.file + " fixes " + baseURL, nil
	case (from.source == "project" || from.source == "local") && !trustsWorkspace(r):
		return "", "", fmt.Errorf("%s sets %s, but Claude Code does not trust this folder yet\nto say where your key may go, pass --upstream", from.file, baseURL)
	}
	return cmp.Or(url, "https://api.anthropic.com"), "", nil
}

// settingsLayers returns the settings in force, the strongest first.
func settingsLayers(r *host.Run) (layers []settingsLayer, err error) {
	layers = []settingsLayer{
		{source: "local", file: filepath.Join(r.Workspace, ".claude", "settings.local.json")},
		{source: "project", file: filepath.Join(r.Workspace, ".claude", "settings.json")},
		{source: "user", file: filepath.Join(r.UserDir, "settings.json")},
	}
	if r.Args.Flags("--setting-sources") != nil {
		chosen := r.Args.Last("--setting-sources").Value
		layers = slices.DeleteFunc(layers, func(layer settingsLayer) bool { return !strings.Contains(chosen, layer.source) })
	}
	layers = slices.Insert(layers, 0, settingsLayer{source: "managed", file: filepath.Join(managedDir, "managed-settings.json")})
	for i := range layers {
		if layers[i].text, err = host.ReadSettings(layers[i].file); err != nil {
			return nil, err
		}
	}
	given, err := givenSettings(r)
	return slices.Insert(layers, 1, settingsLayer{text: given}), err
}

// givenSettings returns those of --settings, which is JSON or a file's name.
func givenSettings(r *host.Run) (text []byte, err error) {
	given := cmp.Or(r.Args.Last("--settings").Value, "{}")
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

// trustsWorkspace reports whether the host would apply a repository's settings without asking.
func trustsWorkspace(r *host.Run) bool {
	home, _ := os.UserHomeDir() // without its records, nothing is trusted
	records, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json"))
	return r.Args.Has("-p", "--print") ||
		gjson.GetBytes(records, "projects."+gjson.Escape(filepath.ToSlash(r.Workspace))+".hasTrustDialogAccepted").Bool()
}

// wireUp adds to the user's own --settings, since the host reads only one.
func wireUp(r *host.Run) error {
	settings, err := givenSettings(r)
	set := func(path string, value any) {
		if err == nil {
			settings, err = sjson.SetBytes(settings, path, value)
		}
	}
	for hook, groups := range gjson.GetBytes(r.Hooks, "hooks").ForEach {
		set("hooks."+hook.Str+".-1", groups.Get("0").Value())
	}
	if r.Proxy != nil {
		set("env."+baseURL, r.Proxy.URL())
		set("env.CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1")
		r.Setenv(baseURL, r.Proxy.URL())
	}
	if err != nil {
		return fmt.Errorf("--settings: %w", err)
	}
	for _, given := range slices.Backward(r.Args.Flags("--settings")) {
		r.Args = slices.Delete(r.Args, given.Start, given.End)
	}
	file, err := r.Write("settings.json", settings)
	r.Args = slices.Insert(r.Args, 0, "--settings", file)
	return err
}
