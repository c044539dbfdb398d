package claudecode

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/adapters/host"
)

const (
	baseURL       = "ANTHROPIC_BASE_URL"
	anthropicHost = "api.anthropic.com"
)

// Each variable with this prefix chooses a platform, unless it is known not to. A new platform is likelier than a new exception.
const platformPrefix = "CLAUDE_CODE_USE_"

var notPlatforms = []string{"CCR_V2", "COWORK_PLUGINS", "NATIVE_FILE_SEARCH", "POWERSHELL_TOOL"}

// organisationPlans are those whose administrators can set server-managed settings.
var organisationPlans = []string{"claude_team", "claude_enterprise"}

func upstream(r *host.Run) (host.Upstream, error) {
	s, err := readSettings(r)
	if err != nil {
		return host.Upstream{}, err
	}
	value, from := s.lookUp(baseURL)
	network, unusable := s.network(r)
	found := host.Upstream{URL: cmp.Or(value, "https://"+anthropicHost), Network: network}
	switch platform, remote := s.platform(), r.Args.Which("--remote-control", "--rc", "remote-control"); {
	case platform != "":
		found.WhyNot = platform + " is set, and the proxy does not speak that platform's API"
	case from.source == managedSource:
		found.WhyNot = from.file + " fixes " + baseURL
	case detachingOption(r) != "":
		found.WhyNot = "with " + detachingOption(r) + " the session outlives `run`, and so its proxy"
	case remote != "":
		found.WhyNot = "Claude Code refuses " + remote + " behind a proxy"
	case s.callsAnthropic() && isServerManaged(r):
		found.WhyNot = "behind a proxy, Claude Code would ignore your organisation's server-managed settings"
	case from.isRepositorys() && !trustsWorkspace(r):
		return found, fmt.Errorf("%s sets %s, but Claude Code does not trust this folder yet\nto say where your key may go, pass --upstream", from.file, baseURL)
	default:
		found.WhyNot = unusable
	}
	return found, nil
}

// platform returns the variable that chooses a cloud platform, or "".
func (s settings) platform() string {
	for _, name := range s.variables() {
		if rest, chooses := strings.CutPrefix(name, platformPrefix); chooses && !slices.Contains(notPlatforms, rest) && isOn(s.getenv(name)) {
			return name
		}
	}
	return ""
}

// callsAnthropic reports whether the host goes straight to Anthropic. Only then does it obey server-managed settings.
func (s settings) callsAnthropic() bool {
	base, err := url.Parse(cmp.Or(s.getenv(baseURL), "https://"+anthropicHost))
	return err == nil && base.Hostname() == anthropicHost && s.platform() == ""
}

// serverSettings returns the host's copy of its organisation's settings.
func serverSettings(r *host.Run) settingsLayer {
	file := filepath.Join(r.UserDir, "remote-settings.json")
	text, _ := os.ReadFile(file) // most users have none
	return settingsLayer{managedSource, file, text}
}

// isServerManaged goes by the login too, since a host that only ever runs behind the proxy fetches no copy.
func isServerManaged(r *host.Run) bool {
	return len(serverSettings(r).get("@this").Map()) > 0 || slices.Contains(organisationPlans, records().get("oauthAccount.organizationType").Str)
}

// network returns the host's way to its upstream, and why the proxy must not take it, if so.
func (s settings) network(r *host.Run) (network host.Network, whyNot string) {
	getenv := func(name string) string {
		value, from := s.lookUp(name)
		if from.isRepositorys() && !trustsWorkspace(r) {
			whyNot = from.file + " sets " + name + ", and Claude Code does not trust this folder yet"
			return ""
		}
		return value
	}
	network = host.NetworkFrom(getenv)
	// The host has one forward proxy for both schemes.
	network.HTTPSProxy = cmp.Or(network.HTTPSProxy, network.HTTPProxy)
	network.HTTPProxy = network.HTTPSProxy
	network.RootFiles = append(network.RootFiles, getenv("NODE_EXTRA_CA_CERTS"))
	network.CertificateFile, network.KeyFile = getenv("CLAUDE_CODE_CLIENT_CERT"), getenv("CLAUDE_CODE_CLIENT_KEY")
	if getenv("NODE_TLS_REJECT_UNAUTHORIZED") == "0" {
		whyNot = "NODE_TLS_REJECT_UNAUTHORIZED is 0, and the proxy always checks certificates"
	}
	for _, name := range host.NoProxyVariables {
		if list, from := s.lookUp(name); from.source == managedSource && network.HTTPProxy != "" && list != host.WithLoopback(list) {
			whyNot = from.file + " fixes " + name + " without 127.0.0.1, so your key would go to the network's proxy unencrypted"
		}
	}
	return network, whyNot
}
