package launch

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

	"github.com/tmpolicy/tmpolicy/adapters/install"
	"github.com/tmpolicy/tmpolicy/internal/daemon"
)

const (
	codexBuiltIn   = "openai"
	secretVariable = "TMPOLICY_PROXY_SECRET"
)

// codexSettings is what the proxy needs of config.toml.
type codexSettings struct {
	Provider  string `toml:"model_provider"`
	OpenAIURL string `toml:"openai_base_url"`
	Providers map[string]struct {
		URL string `toml:"base_url"`
	} `toml:"model_providers"`
}

func codexUpstream(r *run) (url, whyNot string, err error) {
	provider, url, err := codexProvider(r)
	switch {
	case hasSwitch(r.args, "--oss"):
		return "", "--oss chooses its own provider", nil
	case err != nil, url != "":
		return url, "", err
	case provider != codexBuiltIn:
		return "", fmt.Sprintf("the provider %q has no base_url", provider), nil
	}
	// The built-in provider has one URL for accounts, and another for keys.
	login, _ := exec.Command(r.program, "login", "status").CombinedOutput() // it fails when nobody is logged in
	if bytes.Contains(login, []byte("using ChatGPT")) && os.Getenv("CODEX_API_KEY") == "" {
		return "https://chatgpt.com/backend-api/codex", "", nil
	}
	return "https://api.openai.com/v1", "", nil
}

// codexProvider returns the provider in use, and its URL if the settings give one.
func codexProvider(r *run) (provider, url string, err error) {
	layers, err := codexLayers(r)
	for _, layer := range layers {
		provider = cmp.Or(layer.Provider, provider)
	}
	provider = cmp.Or(provider, codexBuiltIn)
	for _, layer := range layers {
		if provider == codexBuiltIn {
			url = cmp.Or(layer.OpenAIURL, url)
		} else {
			url = cmp.Or(layer.Providers[provider].URL, url)
		}
	}
	return provider, url, err
}

// codexLayers returns the settings that can choose a provider, the strongest last. A repository's cannot.
func codexLayers(r *run) (layers []codexSettings, err error) {
	userDir, err := r.userDir()
	if err != nil {
		return nil, err
	}
	files := []string{"/etc/codex/config.toml", filepath.Join(userDir, "config.toml")}
	if profile := lastValue(r.args, "-p", "--profile"); profile != "" {
		files = append(files, filepath.Join(userDir, profile+".config.toml"))
	}
	for _, file := range files {
		var layer codexSettings
		text, err := readIfThere(file)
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
	for _, override := range flagsNamed(r.args, "-c", "--config") {
		var layer codexSettings
		if key, value, _ := strings.Cut(override.value, "="); toml.Unmarshal([]byte(override.value), &layer) != nil {
			_ = toml.Unmarshal([]byte(key+"="+tomlString(value)), &layer) // as the host does; it reports what is still wrong
		}
		layers = append(layers, layer)
	}
	return layers, nil
}

// wireCodex leaves trusting the hooks to the user: the host's one switch for that would trust a repository's too.
func wireCodex(r *run) error {
	var overrides []string
	set := func(key, value string) { overrides = append(overrides, "-c", key+"="+value) }
	for hook, groups := range gjson.GetBytes(r.hooks, "hooks").ForEach {
		handler := groups.Get("0.hooks.0")
		set("hooks."+hook.Str, fmt.Sprintf(`[{hooks=[{type="command",command=%s,timeout=%d}]}]`, tomlString(handler.Get("command").Str), handler.Get("timeout").Int()))
	}
	if r.hooks != nil && !hasSwitch(r.args, "--dangerously-bypass-hook-trust") {
		r.tell(r.host.Trust[install.User])
	}
	if r.proxy != nil {
		provider, _, err := codexProvider(r)
		if err != nil {
			return err
		}
		if provider == codexBuiltIn {
			set("openai_base_url", tomlString(r.proxy.url()))
		} else {
			// Other users can read a command line, so the secret goes by another way.
			set("model_providers."+provider+".base_url", tomlString(r.proxy.origin()))
			set("model_providers."+provider+".env_http_headers."+daemon.SecretHeader, tomlString(secretVariable))
			r.setenv(secretVariable, r.proxy.Secret)
		}
	}
	// Ours go with the user's last, since those of a subcommand replace those before it.
	at := 0
	for _, override := range flagsNamed(r.args, "-c", "--config") {
		at = override.end
	}
	r.args = slices.Insert(r.args, at, overrides...)
	return nil
}

// tomlString relies on JSON's escapes being TOML's too.
func tomlString(text string) string {
	return string(gjson.AppendJSONString(nil, text))
}
