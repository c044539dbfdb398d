package org_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// controlPlane serves one bundle, and takes status reports and decisions.
type controlPlane struct {
	url                   string
	privateKey, publicPEM string

	mu        sync.Mutex
	bundle    []byte // nil during an outage
	status    string
	decisions []string
}

func newControlPlane(t *testing.T) *controlPlane {
	c := &controlPlane{}
	private, public := newKeys(t)
	text, err := os.ReadFile(public)
	require.NoError(t, err)
	c.privateKey, c.publicPEM = private, string(text)
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

func newKeys(t *testing.T) (privateFile, publicFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	public, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	require.NoError(t, err)
	dir := write(t, t.TempDir(), files{
		"private.pem": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
		"public.pem":  string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public})),
	})
	return filepath.Join(dir, "private.pem"), filepath.Join(dir, "public.pem")
}

func (c *controlPlane) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch etag := fmt.Sprintf(`"%x"`, sha256.Sum256(c.bundle)); {
	case r.URL.Path == "/logs":
		if unzipped, err := gzip.NewReader(r.Body); err == nil {
			text, _ := io.ReadAll(unzipped)
			for _, decision := range gjson.ParseBytes(text).Array() {
				c.decisions = append(c.decisions, decision.Raw)
			}
		}
	case r.Method == http.MethodPost:
		text, _ := io.ReadAll(r.Body)
		c.status = string(text)
	case c.bundle == nil:
		panic(http.ErrAbortHandler)
	case r.Header.Get("If-None-Match") == etag:
		w.Header().Set("ETag", etag)
		w.WriteHeader(http.StatusNotModified)
	default:
		w.Header().Set("ETag", etag)
		_, _ = w.Write(c.bundle)
	}
}

func (c *controlPlane) publish(bundle []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bundle = bundle
}

// reported is the bundle's active revision and error code, in the last status report.
func (c *controlPlane) reported() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return gjson.Get(c.status, "bundles.acme.[active_revision,code]").Raw
}

func (c *controlPlane) uploaded() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return "[" + strings.Join(c.decisions, ",") + "]"
}

// config is OPA's, with more settings for the bundle.
func (c *controlPlane) config(more string) files {
	return files{"opa.yaml": fmt.Sprintf(`
services: {acme: {url: %q}}
keys: {acme: {algorithm: ES256, key: %q}}
bundles: {acme: {polling: {min_delay_seconds: 1, max_delay_seconds: 1}, %s}}
status: {service: acme}
decision_logs: {service: acme, reporting: {min_delay_seconds: 1, max_delay_seconds: 1}}
`, c.url, c.publicPEM, more)}
}

const verified = "signing: {keyid: acme}"

// build runs `tmpolicy bundle`, and signs if there is a key.
func (m *machine) build(policy files, revision, key string) []byte {
	m.t.Helper()
	args := []string{"bundle", write(m.t, m.t.TempDir(), policy), "--revision", revision}
	if key != "" {
		args = append(args, "--signing-key", key, "--signing-alg", "ES256", "--key-id", "acme")
	}
	contains(m.t, m.run(args...), "wrote bundle.tar.gz: revision "+revision)
	return m.built()
}

func (m *machine) built() []byte {
	m.t.Helper()
	bundle, err := os.ReadFile(filepath.Join(m.work, "bundle.tar.gz"))
	require.NoError(m.t, err)
	return bundle
}

// tampered replaces some text in each of a bundle's files.
func tampered(t *testing.T, bundle []byte, old, replacement string) []byte {
	unzipped, err := gzip.NewReader(bytes.NewReader(bundle))
	require.NoError(t, err)
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	for reader, writer := tar.NewReader(unzipped), tar.NewWriter(zipped); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			require.NoError(t, errors.Join(writer.Close(), zipped.Close()))
			return out.Bytes()
		}
		require.NoError(t, err)
		text, err := io.ReadAll(reader)
		require.NoError(t, err)
		text = bytes.ReplaceAll(text, []byte(old), []byte(replacement))
		header.Size = int64(len(text))
		require.NoError(t, writer.WriteHeader(header))
		_, err = writer.Write(text)
		require.NoError(t, err)
	}
}
