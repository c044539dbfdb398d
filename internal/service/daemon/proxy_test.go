package daemon

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/engine"
)

func TestLeasedProxyNeedsItsSecretAndEndsWithItsRequest(t *testing.T) {
	const secret = "0123456789abcdef"
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.URL.Path+r.Header.Get(host.SecretHeader))
	}))
	defer upstream.Close()
	d := &daemon{Config: Config{Logger: slog.New(slog.DiscardHandler)}}
	d.engine, _ = engine.New(engine.Options{})
	socket := httptest.NewServer(http.HandlerFunc(d.lease))
	defer socket.Close()

	held, err := http.Post(socket.URL, "", strings.NewReader(fmt.Sprintf(`{"secret":%q,"upstream":%q}`, secret, upstream.URL)))
	require.NoError(t, err)
	defer func() { _ = held.Body.Close() }()
	lines := bufio.NewScanner(held.Body)
	lines.Scan()
	address := lines.Text()

	const refused = "404 page not found\n"
	for _, c := range []struct{ prefix, header, want string }{
		{"/" + secret, "", "/v1/messages"},
		{"", secret, "/v1/messages"},
		{"", "", refused},
		{"/" + secret[1:], secret[1:], refused},
		{"/" + secret + "x", "", refused},
	} {
		request, _ := http.NewRequest(http.MethodPost, "http://"+address+c.prefix+"/v1/messages", strings.NewReader(`{"messages":[]}`))
		request.Header.Set(host.SecretHeader, c.header)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		if body, _ := io.ReadAll(response.Body); string(body) != c.want {
			t.Errorf("with prefix %q and header %q: got %q, want %q", c.prefix, c.header, body, c.want)
		}
		_ = response.Body.Close()
	}

	_ = held.Body.Close()
	for d.busy.Load() > 0 {
		time.Sleep(time.Millisecond)
	}
	if again, err := net.Listen("tcp", address); err != nil {
		t.Errorf("the port is still taken: %v", err)
	} else {
		_ = again.Close()
	}
}
