package launch

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/proxy"
	"github.com/tmpolicy/tmpolicy/internal/service/client"
	"github.com/tmpolicy/tmpolicy/internal/service/daemon"
)

// startProxy puts the proxy between the host and its upstream, or the one given, where that does no harm.
// A run without a proxy of its own gets the zero lease.
func (r *run) startProxy(ctx context.Context, given string) (*lease, error) {
	upstream, network, err := r.findUpstream(given)
	switch outer := os.Getenv(client.ProxyVariable); {
	case err != nil:
		return nil, err
	case upstream.WhyNot != "" && given != "":
		return nil, fmt.Errorf("--upstream cannot apply to %s: %s", r.adapter.Launch.Command, upstream.WhyNot)
	case upstream.WhyNot != "":
		if r.adapter.Launch.Upstream != nil {
			r.tell("running with hooks alone, so denied tools are refused but stay listed: " + upstream.WhyNot)
		}
		r.Setenv(client.ProxyVariable, "")
		return &lease{}, nil
	case outer != "" && strings.HasPrefix(upstream.URL, outer+"/"):
		return &lease{}, nil // in a run within a run, a second proxy would add everything again
	}

	held, err := takeLease(ctx, daemon.Lease{Upstream: upstream.URL, Network: network, Workspace: r.Workspace, Policy: r.Policy})
	if err != nil {
		return nil, fmt.Errorf("starting the proxy: %w", err)
	}
	r.Proxy = &host.Endpoint{Origin: "http://" + held.address.String(), Secret: held.Secret, NoProxy: host.WithLoopback(upstream.Network.NoProxy)}
	r.Setenv(client.ProxyVariable, r.Proxy.Origin)
	// A forward proxy can come from places that we do not read, such as the system's settings.
	for _, name := range host.NoProxyVariables {
		r.Setenv(name, r.Proxy.NoProxy)
	}
	return held, nil
}

func (r *run) findUpstream(given string) (upstream host.Upstream, network proxy.Network, err error) {
	if r.adapter.Launch.Upstream == nil {
		return host.Upstream{WhyNot: "its plugin edits the requests"}, network, nil
	}
	if upstream, err = r.adapter.Launch.Upstream(&r.Run); upstream.WhyNot != "" || err != nil && given == "" {
		return upstream, network, err
	}
	upstream.URL = cmp.Or(given, upstream.URL)
	target, err := proxy.ParseUpstream(upstream.URL)
	if err != nil {
		return upstream, network, err
	}
	network, unusable := loadNetwork(upstream.Network, target)
	if unusable != nil {
		upstream.WhyNot = "the proxy cannot connect as the host does: " + unusable.Error()
	}
	return upstream, network, nil
}

// loadNetwork reads the files that a host's network names, and picks the forward proxy for one upstream.
func loadNetwork(from host.Network, upstream *url.URL) (network proxy.Network, err error) {
	proxies := httpproxy.Config{HTTPProxy: from.HTTPProxy, HTTPSProxy: from.HTTPSProxy, NoProxy: strings.ReplaceAll(from.NoProxy, " ", ",")}
	if forward, _ := proxies.ProxyFunc()(upstream); forward != nil { // it fails only under CGI
		network.Proxy = forward.String()
	}
	for _, file := range from.RootFiles {
		// Hosts go on without roots that cannot be read.
		if roots, err := os.ReadFile(file); err == nil {
			network.Roots = append(append(network.Roots, roots...), '\n')
		}
	}
	if from.CertificateFile != "" {
		if network.Certificate, err = os.ReadFile(from.CertificateFile); err != nil {
			return network, err
		}
		if network.Key, err = os.ReadFile(cmp.Or(from.KeyFile, from.CertificateFile)); err != nil {
			return network, err
		}
	}
	return network, network.Check()
}
