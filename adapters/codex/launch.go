package codex

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/host"
)

const (
	builtInProvider = "openai"
	secretVariable  = "TMPOLICY_PROXY_SECRET"
)

// settingsLayer is what the proxy needs of config.toml.
type settingsLayer struct {
	Provider  string `toml:"model_provider"`
	OpenAIURL string `toml:"openai_base_url"`
	Providers map[string]struct {
		URL string `toml:"base_url"`
	} `toml:"model_providers"`
}

func upstream(r *host.Run) (url, whyNot string, err error) {
	provider, url, err := chosenProvider(r)
	switch {
	case r.Args.Has("--oss"):
		return "", "--oss chooses its own provider", nil
	case err != nil, url != "":
		return url, "", err
	case provider != builtInProvider:
		return "", fmt.Sprintf("the provider %q has no base_url", provider), nil
	}
	// The built-in provider has one URL for accounts, and another for keys.
	login, _ := exec.Command(r.Program, "login", "status").CombinedOutput() // it fails when nobody is logged in
	if bytes.Contains(login, []byte("using ChatGPT")) && os.Getenv("CODEX_API_KEY") == "" {
		return "https://chatgpt.com/backend-api/codex", "", nil
	}
	return "https://api.openai.com/v1", "", nil
}

// chosenProvider returns the provider in use, and its URL if the settings give one.
func chosenProvider(r *host.Run) (provider, url string, err error) {
	layers, err := settingsLayers(r)
	for _, layer := range layers {
		provider = cmp.Or(layer.Provider, provider)
	}
	provider = cmp.Or(provider, builtInProvider)
	for _, layer := range layers {
		if provider == builtInProvider {
			url = cmp.Or(layer.OpenAIURL, url)
		} else {
			url = cmp.Or(layer.Providers[provider].URL, url)
		}
	}
	return provider, url, err
}

// settingsLayers returns the settings that can choose a provider, the strongest last. A repository's cannot.
func settingsLayers(r *host.Run) (layers []settingsLayer, err error) {
	files := []string{"/etc/codex/config.toml", filepath.Join(r.UserDir, "config.toml")}
	if profile := r.Args.Last("-p", "--profile").Value; profile != "" {
		files = append(files, filepath.Join(r.UserDir, profile+".config.toml"))
	}
	for _, file := range files {
		var layer settingsLayer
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
		var layer settingsLayer
		if key, value, _ := strings.Cut(override.Value, "="); toml.Unmarshal([]byte(override.Value), &layer) != nil {
			_ = toml.Unmarshal([]byte(key+"="+tomlString(value)), &layer) // as the host does; it reports what is still wrong
		}
		layers = append(layers, layer)
	}
	return layers, nil
}

// wireUp leaves trusting the hooks to the user: the host's one switch for that would trust a repository's too.
func wireUp(r *host.Run) error {
	var overrides []string
	set := func(key, value string) { overrides = append(overrides, "-c", key+"="+value) }
	for hook, groups := range gjson.GetBytes(r.Hooks, "hooks").ForEach {
		handler := groups.Get("0.hooks.0")
		set("hooks."+hook.Str, fmt.Sprintf(`[{hooks=[{type="command",command=%s,timeout=%d}]}]`, tomlString(handler.Get("command").Str), handler.Get("timeout").Int()))
	}
	if r.Hooks != nil && !r.Args.Has("--dangerously-bypass-hook-trust") {
		r.Tell(trust)
	}
	if r.Proxy != nil {
		provider, _, err := chosenProvider(r)
		if err != nil {
			return err
		}
		if provider == builtInProvider {
			set("openai_base_url", tomlString(r.Proxy.URL()))
		} else {
			// Other users can read a command line, so the secret goes by another way.
			set("model_providers."+provider+".base_url", tomlString(r.Proxy.Origin))
			set("model_providers."+provider+".env_http_headers."+host.SecretHeader, tomlString(secretVariable))
			r.Setenv(secretVariable, r.Proxy.Secret)
		}
	}
	// Ours go with the user's last, since those of a subcommand replace those before it.
	r.Args = slices.Insert(r.Args, r.Args.Last("-c", "--config").End, overrides...)
	return nil
}

// tomlString relies on JSON's escapes being TOML's too.
func tomlString(text string) string {
	return string(gjson.AppendJSONString(nil, text))
}
