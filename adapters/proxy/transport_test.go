package proxy

import (
	"context"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// After a change of network, the connections that were open take requests and never answer.
func TestRetryDoesNotReuseASilentConnection(t *testing.T) {
	for _, protocol := range []string{"HTTP/1.1", "HTTP/2.0"} {
		t.Run(protocol, func(t *testing.T) {
			const parallel = 3
			var old sync.Map
			var opened sync.WaitGroup
			opened.Add(parallel)
			swallowed := make(chan struct{})
			upstream := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/before" {
					old.Store(r.RemoteAddr, true)
					opened.Done()
					opened.Wait() // so that HTTP/1.1 has a connection for each
				} else if _, silent := old.Load(r.RemoteAddr); silent {
					swallowed <- struct{}{}
					<-r.Context().Done()
				}
				_, _ = io.WriteString(w, r.Proto)
			}))
			upstream.EnableHTTP2 = protocol == "HTTP/2.0"
			upstream.StartTLS()
			defer upstream.Close()
			roots := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: upstream.Certificate().Raw})
			p, err := New(Options{Upstream: upstream.URL, Network: &Network{Roots: roots}})
			require.NoError(t, err)
			defer p.Close()

			// ask gives up as soon as its request is swallowed, as a host would at its timeout.
			ask := func(path string) string {
				ctx, cancel := context.WithCancel(t.Context())
				var watcher sync.WaitGroup
				defer watcher.Wait()
				defer cancel()
				watcher.Go(func() {
					select {
					case <-swallowed:
						cancel()
					case <-ctx.Done():
					}
				})
				answer := httptest.NewRecorder()
				p.ServeHTTP(answer, httptest.NewRequestWithContext(ctx, http.MethodGet, path, nil))
				return answer.Body.String()
			}
			var before sync.WaitGroup
			for range parallel {
				before.Go(func() { ask("/before") })
			}
			before.Wait()

			require.Contains(t, ask("/after"), "no answer from")
			require.Equal(t, protocol, ask("/retry"))
		})
	}
}

func TestNetworkThatCannotBeUsedIsRefusedWithoutItsSecrets(t *testing.T) {
	for want, network := range map[string]Network{
		"not an http, https or socks5 URL": {Proxy: "socks4://user:hunter2@proxy.test"},
		"no PEM certificate":               {Roots: []byte("hunter2")},
		"do not load":                      {Key: []byte("hunter2")},
	} {
		err := network.Check()
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
