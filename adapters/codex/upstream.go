package codex

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/host"
)

// The built-in provider has one URL for keys, and another for accounts.
const (
	builtInProvider = "openai"
	keyURL          = "https://api.openai.com/v1"
	accountOrigin   = "https://chatgpt.com/"
	accountURL      = accountOrigin + "backend-api/codex"
)

// personalPlans belong to no workspace, whose traffic Codex might have to send to a region of its own.
var personalPlans = []string{"free", "go", "plus", "pro"}

func upstream(r *host.Run) (found host.Upstream, err error) {
	fixed := dotEnv(r)
	getenv := func(name string) string {
		if value, set := fixed[name]; set {
			return value
		}
		return os.Getenv(name)
	}
	found.Network = host.NetworkFrom(getenv)
	found.Network.RootFiles = append(found.Network.RootFiles, os.Getenv("CODEX_CA_CERTIFICATE"))

	provider, url, err := chosenProvider(r)
	_, fixesProject := fixed[projectVariable]
	switch found.URL = url; {
	case r.Args.Has("--oss"):
		return host.Upstream{WhyNot: "--oss chooses its own provider"}, nil
	case err != nil:
		return found, err
	case url == "" && provider != builtInProvider:
		found.WhyNot = fmt.Sprintf("the provider %q has no base_url", provider)
	case provider == builtInProvider && fixesProject:
		found.WhyNot = "Codex's .env fixes " + projectVariable + ", which has to carry the proxy's secret"
	case url == "" && usesKey(r):
		found.URL = keyURL
	case url == "" || strings.HasPrefix(url, accountOrigin):
		if found.URL = cmp.Or(url, accountURL); !slices.Contains(personalPlans, plan(r)) {
			found.WhyNot = "behind a proxy, Codex would lose a workspace's routing and data residency, and it is not logged in with a key or a personal plan"
		}
	}
	for _, name := range host.NoProxyVariables {
		if list, set := fixed[name]; set && list != host.WithLoopback(list) && found.Network.HTTPProxy != "" {
			found.WhyNot = "Codex's .env fixes " + name + " without 127.0.0.1, so your key would go to the network's proxy unencrypted"
		}
	}
	return found, nil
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

// usesKey reports whether the host has an API key. It reads CODEX_API_KEY only when it runs headless.
func usesKey(r *host.Run) bool {
	if os.Getenv("CODEX_API_KEY") != "" && r.Args.Has("exec", "e", "review") {
		return true
	}
	login, _ := exec.Command(r.Program, "login", "status").CombinedOutput() // it fails when nobody is logged in
	return bytes.Contains(login, []byte("using an API key"))
}

// plan returns that of the ChatGPT login, or "" if it cannot be told, as when the login is in the system's keyring.
func plan(r *host.Run) string {
	login, _ := os.ReadFile(filepath.Join(r.UserDir, "auth.json"))
	parts := strings.Split(gjson.GetBytes(login, "tokens.id_token").Str, ".")
	if len(parts) != 3 || os.Getenv("CODEX_ACCESS_TOKEN") != "" {
		return ""
	}
	claims, _ := base64.RawURLEncoding.DecodeString(parts[1])
	return gjson.GetBytes(claims, gjson.Escape("https://api.openai.com/auth")+".chatgpt_plan_type").Str
}

var dotEnvLine = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(\S*))`)

// dotEnv returns the variables that the host sets for itself, over those that it is given.
func dotEnv(r *host.Run) map[string]string {
	variables := map[string]string{}
	text, _ := os.ReadFile(filepath.Join(r.UserDir, ".env")) // the host goes on without it too
	for _, line := range dotEnvLine.FindAllStringSubmatch(string(text), -1) {
		variables[line[1]] = os.ExpandEnv(line[2]+line[4]) + line[3]
	}
	return variables
}
