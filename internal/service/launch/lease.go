package launch

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/internal/service/client"
	"github.com/tmpolicy/tmpolicy/internal/service/daemon"
)

const (
	leasePatience = 10 * time.Second
	// Whoever stopped a daemon may want to see it gone, or to start the next one.
	successionTime = 200 * time.Millisecond
	pollInterval   = 2 * time.Millisecond
)

// lease keeps a proxy at one address, through any number of daemons.
type lease struct {
	daemon.Lease
	address netip.AddrPort
	// lost reports that the address is no longer ours.
	lost chan error
	// edited says that the proxy has changed a request.
	edited atomic.Bool
}

// takeLease returns a lease that lasts as long as ctx.
func takeLease(ctx context.Context, terms daemon.Lease) (*lease, error) {
	terms.Secret = rand.Text()
	l := &lease{Lease: terms, lost: make(chan error, 1)}
	held, address, err := request(ctx, l.Lease, 0)
	if err != nil {
		return nil, err
	}
	l.address, l.Port = address, int(address.Port())
	go l.renew(ctx, held)
	return l, nil
}

func (l *lease) renew(ctx context.Context, held io.ReadCloser) {
	for {
		lines := bufio.NewScanner(held)
		for lines.Scan() {
			if lines.Text() == daemon.LeaseEdited {
				l.edited.Store(true)
			}
		}
		killed := lines.Err()
		_ = held.Close()
		if ctx.Err() != nil {
			return
		}
		wait := successionTime
		if killed != nil {
			wait = 0
		}
		var err error
		if held, _, err = request(ctx, l.Lease, wait); err != nil {
			l.lost <- err
			return
		}
	}
}

// request returns an answer that lasts as long as the proxy does. It starts a daemon if none has come after a wait.
func request(ctx context.Context, terms daemon.Lease, wait time.Duration) (held io.ReadCloser, address netip.AddrPort, err error) {
	c, err := client.New(leasePatience)
	if err != nil {
		return nil, address, err
	}
	for start := time.Now(); ; time.Sleep(pollInterval) {
		if time.Since(start) >= wait {
			if _, err := c.DoOrStart(http.MethodGet, "/healthz", nil); err != nil {
				return nil, address, err
			}
		}
		held, address, err = post(ctx, c, terms)
		if !errors.Is(err, client.ErrNoDaemon) || ctx.Err() != nil || time.Now().After(c.Deadline) {
			return held, address, err
		}
	}
}

func post(ctx context.Context, c *client.Client, terms daemon.Lease) (_ io.ReadCloser, address netip.AddrPort, _ error) {
	body, err := json.Marshal(terms)
	if err != nil {
		return nil, address, err
	}
	question, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://tmpolicy"+daemon.LeasePath, bytes.NewReader(body))
	if err != nil {
		return nil, address, err
	}
	socket := &http.Transport{
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return c.Dial() },
		DisableKeepAlives: true, ResponseHeaderTimeout: leasePatience,
	}
	answer, err := socket.RoundTrip(question)
	if err != nil {
		return nil, address, fmt.Errorf("%w: %w", client.ErrNoDaemon, err)
	}
	lines := bufio.NewReader(answer.Body)
	line, _ := lines.ReadString('\n') // what is cut short is no address
	if address, err = netip.ParseAddrPort(strings.TrimSpace(line)); err == nil {
		return struct {
			io.Reader
			io.Closer
		}{lines, answer.Body}, address, nil
	}
	_ = answer.Body.Close()
	if answer.StatusCode == http.StatusServiceUnavailable {
		return nil, address, client.ErrNoDaemon
	}
	if reason := gjson.Get(line, "error").Str; reason != "" {
		return nil, address, errors.New(reason)
	}
	return nil, address, fmt.Errorf("the daemon answered %q; end it with `tmpolicy stop`", answer.Status)
}
