package daemon

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/signals"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/service/client"
)

var errRemote = errors.New("the policy service")

// transports keeps connections warm, by the text of the authorities that they trust.
var transports, _ = lru.NewWithEvict(8, func(_ string, t *http.Transport) { t.CloseIdleConnections() }) // the size is positive

// relay passes a local client's request on to the remote service that it names.
func (a api) relay(w http.ResponseWriter, r *http.Request) (any, error) {
	body, err := readBody(w, r)
	if err != nil {
		return nil, err
	}
	// A project's settings can set a host's variables, and must not route around the organisation.
	if slices.ContainsFunc(a.engine.Policies(), func(p engine.PolicyStatus) bool { return p.Layer == effects.OrgLayer }) {
		return nil, errors.New("this machine has an organisation's policy, which TMPOLICY_URL may not replace; unset it")
	}
	ctx, query := r.Context(), r.URL.Query()
	if deadline, err := time.Parse(time.RFC3339Nano, query.Get("deadline")); err == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	remote := &client.Remote{URL: query.Get("url"), Token: query.Get("token"), CA: query.Get("ca")}
	return AskRemote(ctx, remote, http.MethodPost, withSignals(query.Get("target")), body)
}

// withSignals adds those of this machine to a hook's query, since the service cannot read its files.
func withSignals(target string) string {
	path, text, _ := strings.Cut(target, "?")
	query, _ := url.ParseQuery(text) // the service objects to what cannot be read
	found, _ := json.Marshal(signals.Of(query.Get("workspace"), query.Get("home")), jsontext.AllowInvalidUTF8(true))
	query.Set("signals", string(found))
	return path + "?" + query.Encode()
}

// AskRemote returns the body of a remote service's answer.
func AskRemote(ctx context.Context, remote *client.Remote, method, target string, body []byte) ([]byte, error) {
	if err := remote.Check(); err != nil {
		return nil, err
	}
	answer, err := exchange(ctx, remote, method, target, body)
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("no answer in time")
	}
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w", errRemote, remote.URL, err)
	}
	return answer, nil
}

func exchange(ctx context.Context, remote *client.Remote, method, target string, body []byte) ([]byte, error) {
	transport, err := transportTrusting(remote.CA)
	if err != nil {
		return nil, fmt.Errorf("TMPOLICY_CA: %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, method, remote.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	below, err := url.ParseRequestURI(target)
	if err != nil {
		return nil, err
	}
	request.URL.Path, request.URL.RawQuery = request.URL.Path+below.Path, below.RawQuery
	request.Header.Set("Authorization", "Bearer "+remote.Token)
	response, err := transport.RoundTrip(request) // which follows no redirect, so the token goes nowhere else
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return nil, err
	case response.StatusCode != http.StatusOK:
		return nil, errors.New(cmp.Or(gjson.GetBytes(answer, "error").Str, "it answered "+response.Status))
	case response.Header.Get(serviceHeader) == "":
		// Hosts take a reply that they cannot read for consent.
		return nil, errors.New("the answer is not tmpolicy's; a login page may be in the way")
	}
	return answer, nil
}

func transportTrusting(caFile string) (*http.Transport, error) {
	var pem []byte
	if caFile != "" {
		var err error
		if pem, err = os.ReadFile(caFile); err != nil {
			return nil, err
		}
		pem = append(pem, '\n') // so that an empty file does not stand for the system's authorities
	}
	if transport, known := transports.Get(string(pem)); known {
		return transport, nil
	}
	config := &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0)}
	if caFile != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
		}
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: 8, IdleConnTimeout: 50 * time.Second, // load balancers often hang up at 60
	}
	transports.Add(string(pem), transport)
	return transport, nil
}
