package proxy

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
)

// Network is what a company's network asks of a client. The zero Network connects directly, and trusts the system's roots.
type Network struct {
	// Proxy is the URL of a forward proxy.
	Proxy string `json:"proxy,omitempty"`
	// Roots holds PEM certificates to trust beside the system's.
	Roots []byte `json:"roots,omitempty"`
	// Certificate and Key are a client's, as PEM.
	Certificate []byte `json:"certificate,omitempty"`
	Key         []byte `json:"key,omitempty"`
}

// Check returns why a proxy could not use the network. Its errors quote no password or key.
func (n *Network) Check() error {
	return n.configure(&http.Transport{})
}

func (n *Network) configure(transport *http.Transport) error {
	transport.Proxy, transport.TLSClientConfig = nil, &tls.Config{}
	if n.Proxy != "" {
		forward, err := url.Parse(n.Proxy)
		if err != nil || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, forward.Scheme) {
			return errors.New("the network's proxy is not an http, https or socks5 URL")
		}
		transport.Proxy = http.ProxyURL(forward)
	}
	if len(n.Roots) > 0 {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		if !roots.AppendCertsFromPEM(n.Roots) {
			return errors.New("the files of extra roots hold no PEM certificate")
		}
		transport.TLSClientConfig.RootCAs = roots
	}
	if len(n.Certificate) > 0 || len(n.Key) > 0 {
		pair, err := tls.X509KeyPair(n.Certificate, n.Key)
		if err != nil {
			return fmt.Errorf("the client certificate and its key do not load: %w", err)
		}
		transport.TLSClientConfig.Certificates = []tls.Certificate{pair}
	}
	return nil
}
