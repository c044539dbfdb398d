package client

import (
	"errors"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// RelayPath is where the local daemon takes requests for a remote service. It speaks TLS and keeps
// connections warm, neither of which a hook's own process can afford.
const RelayPath = "/v1/relay"

// Remote is a shared service that decides in place of the local daemon.
type Remote struct {
	URL, Token string
	// CA is a PEM file of the authorities to trust instead of the system's.
	CA string
}

// FindRemote returns the service that TMPOLICY_URL names, or nil.
func FindRemote() (*Remote, error) {
	remote := &Remote{URL: strings.TrimRight(os.Getenv("TMPOLICY_URL"), "/"), Token: os.Getenv("TMPOLICY_TOKEN"), CA: os.Getenv("TMPOLICY_CA")}
	if remote.URL == "" {
		return nil, nil
	}
	return remote, remote.Check()
}

// Check refuses a remote that would leak its token.
func (r *Remote) Check() error {
	service, err := url.Parse(r.URL)
	switch {
	case err != nil || service.Hostname() == "" || service.User != nil || service.RawQuery+service.Fragment != "" ||
		service.Scheme != "https" && service.Scheme != "http":
		return errors.New("TMPOLICY_URL must be like https://HOST[:PORT]")
	case service.Scheme == "http" && !IsLoopback(service.Hostname()):
		return errors.New("TMPOLICY_URL must start with https://, since http:// would send the token in clear text")
	case r.Token == "" || strings.ContainsFunc(r.Token, func(c rune) bool { return c < ' ' || c == 0x7f }):
		return errors.New("TMPOLICY_URL needs TMPOLICY_TOKEN, with no line break in it")
	case r.CA != "" && !filepath.IsAbs(r.CA):
		return errors.New("TMPOLICY_CA must be an absolute path")
	}
	return nil
}

// IsLoopback reports whether a host's name or address is this machine's own.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// The relay gives up first, so that its account of the failure arrives in time.
const relayMargin = 300 * time.Millisecond

// Relay posts to a remote service through the local daemon, starting that if need be.
func (c *Client) Relay(remote *Remote, target string, body []byte) ([]byte, error) {
	query := url.Values{
		"url": {remote.URL}, "token": {remote.Token}, "ca": {remote.CA}, "target": {target},
		"deadline": {c.Deadline.Add(-relayMargin).Format(time.RFC3339Nano)},
	}
	return c.DoOrStart("POST", RelayPath+"?"+query.Encode(), body)
}

// answerRemotely leaves the project's folder out of it, on_failure included: the service has its own policy.
func (h *hookRun) answerRemotely(daemon *Client, remote *Remote, workspace string, payload []byte) ([]byte, error) {
	if h.name == "locate" {
		return []byte(`{"place":{"socket":"","query":"","fails_open":false}}`), nil
	}
	return daemon.Relay(remote, h.path()+"?"+url.Values{"workspace": {workspace}, "home": {userHome()}}.Encode(), payload)
}

func (h *hookRun) path() string {
	return "/v1/hooks/" + h.dialect.Name + "/" + url.PathEscape(h.name)
}
