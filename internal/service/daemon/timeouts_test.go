package daemon

// These tests run on a fake clock and in-memory pipes, so the times are exact and nothing waits.

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/adapters/proxy"
	"github.com/tmpolicy/tmpolicy/engine"
)

// pipes is a listener whose connections have no buffer.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error { close(p); return nil }
func (pipes) Addr() net.Addr { return &net.UnixAddr{} }

func (p pipes) dial() net.Conn {
	near, far := net.Pipe()
	p <- far
	return near
}

// connect serves as one of the daemon's listeners does, and returns a client's connection.
func connect(t *testing.T, listener string, provider http.HandlerFunc) net.Conn {
	d := &daemon{Config: Config{Logger: slog.New(slog.DiscardHandler)}}
	var err error
	if d.engine, err = engine.New(engine.Options{}); err != nil {
		t.Fatal(err)
	}
	front := make(pipes)
	var server *http.Server
	switch listener {
	case "socket":
		server = d.serve(front, d.routes(true))
	case "tcp":
		server = d.serve(front, requireToken("token", d.routes(false)))
	case "tls":
		server = d.serve(tls.NewListener(front, &tls.Config{}), d.routes(false))
	case "proxy":
		server = d.serveProxy(front, proxyTo(t, d.engine, provider))
	}
	t.Cleanup(func() { _, _ = server.Close(), d.engine.Close() })
	return front.dial()
}

func proxyTo(t *testing.T, e *engine.Engine, provider http.Handler) *proxy.Proxy {
	back, upstream := make(pipes), &http.Server{Handler: provider}
	go func() { _ = upstream.Serve(back) }()
	// The proxy's transport starts as a copy of the default one.
	defer func(usual http.RoundTripper) { http.DefaultTransport = usual }(http.DefaultTransport)
	http.DefaultTransport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return back.dial(), nil }}
	handler, err := proxy.New(proxy.Options{Engine: e, Upstream: "http://provider.invalid"})
	require.NoError(t, err)
	t.Cleanup(func() { handler.Close(); _ = upstream.Close() })
	return handler
}

func post(path, body string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: d\r\nAuthorization: Bearer token\r\nContent-Length: %d\r\n\r\n%s", path, len(body), body)
}

func get(path string) string { return "GET " + path + " HTTP/1.1\r\nHost: d\r\n\r\n" }

func cutShort(request string) string { return request[:len(request)-1] }

func send(t *testing.T, conn net.Conn, text string) {
	t.Helper()
	if _, err := io.WriteString(conn, text); err != nil {
		t.Fatal(err)
	}
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = w.Write(body)
}

var (
	event = post("/v1/events", `{"type":"request","session":"s"}`)
	turn  = post("/v1/messages", `{"messages":[{"role":"user","content":"Hello."}]}`)
)

// A case names no status where the time to answer runs out at the same instant.
func TestAClientThatFallsSilentIsHungUpOn(t *testing.T) {
	for _, c := range []struct{ listener, name, sent, want string }{
		{"socket", "headers", event[:30], `"400 Bad Request" 10s`},
		{"socket", "body", cutShort(event), `"400 Bad Request" 30s`},
		{"socket", "body for no endpoint", cutShort(post("/nowhere", "{}")), ` 30s`},
		{"socket", "idle", event, `"200 OK" 2m0s`},
		{"tcp", "headers", event[:30], `"400 Bad Request" 10s`},
		{"tcp", "body", cutShort(event), `"400 Bad Request" 30s`},
		{"tcp", "body without the token", cutShort(strings.Replace(event, "token", "wrong", 1)), ` 30s`},
		{"tcp", "idle", event, `"200 OK" 2m0s`},
		{"tls", "handshake", "\x16", `"" 10s`},
		{"proxy", "headers", turn[:30], `"400 Bad Request" 10s`},
		{"proxy", "body", cutShort(turn), `"400 Bad Request" 30s`},
		{"proxy", "upload", cutShort(post("/v1/files", "text")), `"502 Bad Gateway" 30s`},
		{"proxy", "idle", turn, `"200 OK" 2m0s`},
	} {
		t.Run(c.listener+" "+c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				conn, start := connect(t, c.listener, echo), time.Now()
				send(t, conn, c.sent)
				_ = conn.SetReadDeadline(start.Add(time.Hour))
				answer, _ := io.ReadAll(conn)
				status, _, _ := strings.Cut(strings.TrimPrefix(string(answer), "HTTP/1.1 "), "\r")
				if got := fmt.Sprintf("%q %v", status, time.Since(start).Truncate(time.Second)); !strings.HasSuffix(got, c.want) {
					t.Errorf("got %s, want %s", got, c.want)
				}
			})
		})
	}
}

func TestAClientThatDoesNotReadIsHungUpOn(t *testing.T) {
	for _, c := range []struct{ listener, name, sent string }{
		{"socket", "decision", event}, {"socket", "metrics", get("/metrics")},
		{"tcp", "decision", event}, {"tcp", "metrics", get("/metrics")}, {"tcp", "no endpoint", get("/nowhere")},
		{"proxy", "refusal", post("/v1/batches", "{}")},
	} {
		t.Run(c.listener+" "+c.name, func(t *testing.T) {
			for pause, answered := range map[time.Duration]bool{29 * time.Second: true, 31 * time.Second: false} {
				synctest.Test(t, func(t *testing.T) {
					conn := connect(t, c.listener, echo)
					send(t, conn, c.sent)
					time.Sleep(pause)
					if answer, _ := io.ReadAll(conn); len(answer) > 0 != answered {
						t.Errorf("after %v: got %q", pause, answer)
					}
				})
			}
		})
	}
}

func TestAStreamThatIsNotReadIsEndedUpstream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waited := make(chan time.Duration, 1)
		conn := connect(t, "proxy", func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			_ = http.NewResponseController(w).Flush()
			time.Sleep(time.Hour)
			start := time.Now()
			_, _ = io.WriteString(w, "data: {}\n\n")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
			waited <- time.Since(start)
		})
		send(t, conn, turn)
		if _, err := conn.Read(make([]byte, 1024)); err != nil { // the headers
			t.Fatal(err)
		}
		if got := <-waited; got != 30*time.Second {
			t.Errorf("the upstream was left after %v, want 30s", got)
		}
	})
}

func wantReply(t *testing.T, conn net.Conn, want string) {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	if body, err := io.ReadAll(response.Body); string(body) != want || err != nil {
		t.Errorf("got %s %q (%v), want %q", response.Status, body, err, want)
	}
}

func TestAModelMayTakeAnyTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const pause, chunk = 10 * time.Minute, "data: {}\n\n"
		conn := connect(t, "proxy", func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			for range 3 {
				time.Sleep(pause)
				_, _ = io.WriteString(w, chunk)
				_ = http.NewResponseController(w).Flush()
			}
			time.Sleep(pause)
		})
		for _, request := range []string{turn, get("/v1/responses/1?stream=true"), post("/v1/files", "text")} {
			send(t, conn, request)
			wantReply(t, conn, strings.Repeat(chunk, 3))
		}
	})
}

func TestAnUploadMayTakeAnyTimeWhileItMoves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const text = "a large file"
		conn := connect(t, "proxy", echo)
		send(t, conn, strings.TrimSuffix(post("/v1/files", text), text))
		for _, letter := range text {
			time.Sleep(29 * time.Second)
			send(t, conn, string(letter))
		}
		wantReply(t, conn, text)
	})
}
