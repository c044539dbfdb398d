//go:build hosts && linux

package proxy_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

// serverManaged is what the company's administrators have set for Claude Code.
const serverManaged = `{"permissions": {"deny": ["Bash(touch:*)"]}}`

// company is a network that reaches providers only through a forward proxy, which has its own authority.
// Every name leads to the test's model server.
type company struct {
	// proxy is a URL, and the rest are files.
	proxy, authority, certificate, key string
}

func (w world) newCompany(clientAuth tls.ClientAuthType) *company {
	c := &company{authority: w.Path("~/ca.pem"), certificate: w.Path("~/client.pem"), key: w.Path("~/client.key")}
	authority := w.issue(&x509.Certificate{Subject: pkix.Name{CommonName: "authority"}, IsCA: true, KeyUsage: x509.KeyUsageCertSign}, nil)
	server := w.issue(&x509.Certificate{DNSNames: []string{"models.test", "api.anthropic.com", "api.openai.com", "chatgpt.com"}, Subject: pkix.Name{CommonName: "server"}}, &authority)
	client := w.issue(&x509.Certificate{Subject: pkix.Name{CommonName: "client"}}, &authority)
	key, err := x509.MarshalPKCS8PrivateKey(client.PrivateKey)
	require.NoError(w.t, err)
	w.WriteFile(c.authority, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Leaf.Raw})))
	w.WriteFile(c.certificate, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: client.Leaf.Raw})))
	w.WriteFile(c.key, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))

	modelURL, err := url.Parse(w.Server.URL)
	require.NoError(w.t, err)
	toModel := httputil.NewSingleHostReverseProxy(modelURL)
	provider := httptest.NewUnstartedServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Upgrade") != "":
			rw.WriteHeader(http.StatusUpgradeRequired)
		case strings.HasSuffix(r.URL.Path, "/messages"), strings.HasSuffix(r.URL.Path, "/responses"), strings.HasSuffix(r.URL.Path, "/completions"):
			toModel.ServeHTTP(rw, r)
		case r.URL.Path == "/api/claude_code/settings":
			_, _ = io.WriteString(rw, `{"uuid": "1", "checksum": "sha256:1", "settings": `+serverManaged+`}`)
		case strings.Contains(r.URL.Path, "config/bundle"):
			_, _ = io.WriteString(rw, "{}")
		case strings.HasSuffix(r.URL.Path, "accounts/check"):
			_, _ = io.WriteString(rw, `{"accounts": [{"id": "a", "workspace_backend_origin": "https://chatgpt.com", "account_routing_override": "us"}]}`)
		default:
			http.NotFound(rw, r)
		}
	}))
	provider.TLS = &tls.Config{Certificates: []tls.Certificate{server}, ClientAuth: clientAuth, ClientCAs: x509.NewCertPool()}
	provider.TLS.ClientCAs.AddCert(authority.Leaf)
	provider.Config.ErrorLog = log.New(io.Discard, "", 0)
	provider.StartTLS()
	w.t.Cleanup(func() { _ = provider.Config.Close() })

	forward := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || strings.HasPrefix(r.Host, "127.") {
			w.t.Errorf("the company's proxy was sent %s %s", r.Method, r.RequestURI)
			rw.WriteHeader(http.StatusForbidden)
			return
		}
		tunnel(rw, provider.Listener.Addr().String())
	}))
	w.t.Cleanup(forward.Close)
	c.proxy = forward.URL
	return c
}

func tunnel(w http.ResponseWriter, address string) {
	far, err := net.Dial("tcp", address)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer func() { _ = far.Close() }()
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(near, far)
		_ = near.Close()
	}()
	_, _ = io.Copy(far, near)
}

// issue signs a certificate. Without an authority, it signs itself.
func (w world) issue(template *x509.Certificate, authority *tls.Certificate) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(w.t, err)
	template.NotBefore, template.NotAfter, template.BasicConstraintsValid = time.Now().Add(-time.Hour), time.Now().Add(time.Hour), true
	if authority == nil {
		authority = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), authority.PrivateKey)
	require.NoError(w.t, err)
	leaf, err := x509.ParseCertificate(signed)
	require.NoError(w.t, err)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key, Leaf: leaf}
}
