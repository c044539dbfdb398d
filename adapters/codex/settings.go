package codex

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/host"
)

// settingsLayer is what a run needs of config.toml.
type settingsLayer struct {
	// source is the file or the option that it comes from.
	source    string
	Provider  string `toml:"model_provider"`
	OpenAIURL string `toml:"openai_base_url"`
	Providers map[string]struct {
		URL string `toml:"base_url"`
	} `toml:"model_providers"`
	Features struct {
		Hooks    *bool `toml:"hooks"`
		OldHooks *bool `toml:"codex_hooks"`
	} `toml:"features"`
}

// hooksSwitch returns nil if the layer leaves hooks as they are.
func (l settingsLayer) hooksSwitch() *bool { return cmp.Or(l.Features.Hooks, l.Features.OldHooks) }

// settingsLayers returns the settings that can choose a provider, the strongest last. A repository's cannot.
func settingsLayers(r *host.Run) (layers []settingsLayer, err error) {
	files := []string{"/etc/codex/config.toml"}
	if !r.Args.Has("--ignore-user-config") {
		files = append(files, filepath.Join(r.UserDir, "config.toml"))
	}
	if profile := r.Args.Last("-p", "--profile").Value; profile != "" {
		files = append(files, filepath.Join(r.UserDir, profile+".config.toml"))
	}
	for _, file := range files {
		layer := settingsLayer{source: file}
		text, err := host.ReadSettings(file)
		if err == nil {
			err = toml.Unmarshal(text, &layer)
		}
		if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := bad.Position()
			return nil, fmt.Errorf("%s:%d: %w", file, line, err)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		layers = append(layers, layer)
	}
	for _, override := range r.Args.Flags("-c", "--config") {
		key, value, _ := strings.Cut(override.Value, "=")
		layer := settingsLayer{source: "-c " + key}
		if toml.Unmarshal([]byte(override.Value), &layer) != nil {
			_ = toml.Unmarshal([]byte(key+"="+tomlString(value)), &layer) // as the host does; it reports what is still wrong
		}
		layers = append(layers, layer)
	}
	for _, option := range []string{"--enable", "--disable"} {
		for _, feature := range r.Args.Flags(option) {
			if feature.Value == "hooks" || feature.Value == "codex_hooks" {
				layer := settingsLayer{source: option + " " + feature.Value}
				layer.Features.Hooks = new(option == "--enable")
				layers = append(layers, layer)
			}
		}
	}
	return layers, nil
}

// On Windows npm installs Codex behind a batch file, and cmd.exe acts on these even between the quotes that Go writes.
var cmdSpecials = regexp.MustCompile(`[&|<>^%!()]`)

// tomlString relies on JSON's escapes being TOML's too.
func tomlString(text string) string {
	return cmdSpecials.ReplaceAllStringFunc(string(gjson.AppendJSONString(nil, text)), func(special string) string {
		return fmt.Sprintf(`\u%04x`, special[0])
	})
}
