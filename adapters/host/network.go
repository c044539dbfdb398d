package host

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// Network is how a host is set up for a company's network. The proxy has to connect in the same way.
type Network struct {
	// HTTPProxy and HTTPSProxy are forward proxies, by the upstream's scheme. NoProxy lists the names that skip them.
	HTTPProxy, HTTPSProxy, NoProxy string
	// RootFiles hold certificates to trust. An empty name is skipped.
	RootFiles []string
	// CertificateFile and KeyFile are the client's own.
	CertificateFile, KeyFile string
}

// NetworkFrom reads the variables that most programs share.
func NetworkFrom(getenv func(string) string) Network {
	either := func(name string) string { return cmp.Or(getenv(name), getenv(strings.ToUpper(name))) }
	network := Network{
		HTTPProxy:  cmp.Or(either("http_proxy"), either("all_proxy")),
		HTTPSProxy: cmp.Or(either("https_proxy"), either("all_proxy")),
		NoProxy:    either("no_proxy"),
		RootFiles:  []string{getenv("SSL_CERT_FILE")},
	}
	for _, dir := range filepath.SplitList(getenv("SSL_CERT_DIR")) {
		entries, _ := os.ReadDir(dir) // a folder that is missing adds no roots
		for _, entry := range entries {
			network.RootFiles = append(network.RootFiles, filepath.Join(dir, entry.Name()))
		}
	}
	return network
}

// NoProxyVariables are the spellings of the variable behind Network.NoProxy.
var NoProxyVariables = []string{"no_proxy", "NO_PROXY"}

// WithLoopback returns a NO_PROXY list that covers the proxy's address.
func WithLoopback(list string) string {
	const loopback = "127.0.0.1"
	for _, name := range strings.FieldsFunc(list, func(c rune) bool { return c == ',' || c == ' ' }) {
		if name == loopback || list == "*" {
			return list
		}
	}
	return strings.TrimPrefix(list+","+loopback, ",")
}
