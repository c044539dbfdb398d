//go:build linux

package faults

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/internal/service/client"
	"github.com/tmpolicy/tmpolicy/internal/service/daemon"
)

const leaseSecret = "0123456789abcdef"

// lease asks for a proxy as `run` does. The proxy lasts as long as the answer.
func (m *machine) lease(upstream string, port uint16) (held io.Reader, address netip.AddrPort) {
	terms := fmt.Sprintf(`{"secret":%q,"upstream":%q,"port":%d}`, leaseSecret, upstream, port)
	answer, err := m.client.Post("http://daemon"+daemon.LeasePath, "", strings.NewReader(terms))
	require.NoError(m.t, err)
	m.t.Cleanup(func() { _ = answer.Body.Close() })
	line, _ := bufio.NewReader(answer.Body).ReadString('\n')
	address, err = netip.ParseAddrPort(strings.TrimSpace(line))
	require.NoError(m.t, err, line)
	return answer.Body, address
}

func TestReplyStreamsOnWhileANewerBuildTakesOver(t *testing.T) {
	t.Parallel()
	finish := make(chan struct{})
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, "first ")
		_ = http.NewResponseController(w).Flush()
		select {
		case <-finish:
			_, _ = io.WriteString(w, "last")
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(upstream.Close)
	m := newMachine(t)
	m.stopAtEnd()
	m.start("--on-demand")
	held, address := m.lease(upstream.URL, 0)
	ask := func() io.Reader {
		const body = `{"model":"m","messages":[{"role":"user","content":"hi"}]}`
		reply, err := http.Post(fmt.Sprintf("http://%s/%s/v1/messages", address, leaseSecret), "application/json", strings.NewReader(body))
		require.NoError(t, err)
		t.Cleanup(func() { _ = reply.Body.Close() })
		return reply.Body
	}
	before := ask()

	newer, err := http.NewRequest(http.MethodGet, "http://daemon/healthz", nil)
	require.NoError(t, err)
	newer.Header.Set(client.BuildHeader, fmt.Sprint(int64(math.MaxInt64)))
	answer, err := m.client.Do(newer)
	require.NoError(t, err)
	require.NoError(t, answer.Body.Close())
	require.Equal(t, http.StatusConflict, answer.StatusCode)

	_, _ = io.Copy(io.Discard, held)
	m.client.CloseIdleConnections()
	m.awaitCall()
	m.lease(upstream.URL, address.Port())
	after := ask()

	close(finish)
	for _, reply := range []io.Reader{before, after} {
		text, err := io.ReadAll(reply)
		require.NoError(t, err)
		assert.Equal(t, "first last", string(text))
	}
	assert.NoError(t, m.daemon.Wait(), "the older daemon exits once its reply has ended")
}
