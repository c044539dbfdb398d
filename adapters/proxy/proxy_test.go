package proxy_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/proxy"
	"github.com/tmpolicy/tmpolicy/adapters/proxy/proxytest"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
)

func TestAllButTheEditsGoesUpstreamAsItCame(t *testing.T) {
	const layout = "{ \"n\" : 1.0e0,\t\"x\":\"\\u00e9\", \"tools\": [{\"name\" : \"read\"}%s], \"system\":[{\"type\":\"text\",\"text\":\"a\"}%s],\n\"messages\":[] }"
	rig := before(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Equal(t, fmt.Sprintf(layout, "", `,{"type":"text","text":"For all."}`), string(body), "the body")
		assert.Equal(t, "/base/v1/messages?key=1&beta=true;x", r.RequestURI, "the target")
		assert.Equal(t, http.Header{
			"Accept-Encoding": {"br"}, "Anthropic-Beta": {"a", "b"}, "User-Agent": {"u"}, "X-Api-Key": {"k"}, "Content-Length": {fmt.Sprint(len(body))},
		}, r.Header, "the headers")

	})
	rig.Post("/v1/messages?beta=true;x", fmt.Sprintf(layout, `,{"name":"webfetch"}`, ""),
		"Accept-Encoding: br", "Anthropic-Beta: a", "Anthropic-Beta: b", "User-Agent: u", "X-Api-Key: k",
		asSession, "X-Tmpolicy-Parent: p", "X-Tmpolicy-Agent: a", "Connection: Upgrade", "Upgrade: h2c")
}

func TestUneditedBodyStaysCompressed(t *testing.T) {
	packed := proxytest.Compress("zstd", `{"messages":[]}`)
	rig := before(t, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Equal(t, "zstd"+packed, r.Header.Get("Content-Encoding")+string(body), "the request")
	})
	rig.Configure("{}")
	rig.Post("/v1/messages", packed, "Content-Encoding: zstd")
}

func TestRepliesAreUntouched(t *testing.T) {
	for _, status := range []int{200, 307, 400, 429, 529} {
		body := proxytest.Compress("gzip", "prompt is too long")
		header := http.Header{
			"Content-Encoding": {"gzip"}, "Content-Length": {fmt.Sprint(len(body))}, "Date": {"today"},
			"Location": {"/elsewhere"}, "Retry-After": {"3"}, "Set-Cookie": {"a=1", "b=2"},
		}
		rig := before(t, func(w http.ResponseWriter, _ *http.Request) {
			for name, values := range header {
				w.Header()[name] = values
			}
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		})
		answer := rig.Do("POST", "/v1/messages", strings.NewReader(talk(wire.Messages, "Hi.").Body()), "Accept-Encoding: gzip")
		assert.Equal(t, proxytest.Answer{Status: status, Header: header, Body: body}, answer, "the answer")
	}
}

// The upstream sends a chunk only once the client has the one before, so one that is held back hangs the test.
func TestChunksAreNotHeldBackAndCancellingReachesTheUpstream(t *testing.T) {
	for _, header := range []http.Header{{"Content-Type": {"text/event-stream"}}, {"Content-Length": {"1000"}}} {
		received, cancelled := make(chan struct{}), make(chan struct{})
		rig := before(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			for name, values := range header {
				w.Header()[name] = values
			}
			for i := range 3 {
				_, _ = fmt.Fprintf(w, ": ping %d\n", i)
				_ = http.NewResponseController(w).Flush()
				<-received
			}
			<-r.Context().Done()
			close(cancelled)
		})
		ctx, cancel := context.WithCancel(t.Context())
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, rig.URL+"/v1/responses", strings.NewReader(talk(wire.Responses, "Hi.").Body()))
		require.NoError(t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		lines := bufio.NewScanner(response.Body)
		for i := range 3 {
			lines.Scan()
			assert.Equal(t, fmt.Sprint(": ping ", i), lines.Text(), "the chunk")
			received <- struct{}{}
		}
		cancel()
		<-cancelled
		require.NoError(t, response.Body.Close())
	}
}

func TestWhatCannotBeCheckedIsNotForwarded(t *testing.T) {
	rig := before(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s %s was forwarded", r.Method, r.URL) })
	const valid, invalid, tooLarge = `{"messages":[]}`, "invalid_request_error", "request_too_large"
	huge := valid + strings.Repeat(" ", proxy.MaxBodyBytes+1-len(valid))
	for _, c := range []struct {
		name, method, path, body, header string
		status                           int
		kind                             string
	}{
		{"broken JSON", "POST", "/v1/messages", `{"messages":[`, "", 400, invalid},
		{"two tool lists", "POST", "/v1/chat/completions", `{"tools":[],"tools":[],"messages":[]}`, "", 400, invalid},
		{"broken gzip", "POST", "/v1/responses", valid, "Content-Encoding: gzip", 400, invalid},
		{"broken zstd", "POST", "/v1/responses", valid, "Content-Encoding: zstd", 400, invalid},
		{"another encoding", "POST", "/v1/messages", valid, "Content-Encoding: br", 415, invalid},
		{"too large", "POST", "/v1/messages", huge, "", 413, tooLarge},
		{"too large as gzip", "POST", "/v1/messages", proxytest.Compress("gzip", huge), "Content-Encoding: gzip", 413, tooLarge},
		{"too large as zstd", "POST", "/v1/responses", proxytest.Compress("zstd", huge), "Content-Encoding: zstd", 413, invalid},
		{"a WebSocket", "GET", "/v1/responses", "", "Upgrade: WebSocket", 426, invalid},
		{"a batch", "POST", "/v1/messages/batches", valid, "", 404, "not_found_error"},
		{"Bedrock", "POST", "/model/m/invoke", valid, "", 404, "not_found_error"},
		{"Vertex", "POST", "/v1/models/m:rawPredict", valid, "", 404, "not_found_error"},
		{"another method", "PUT", "/v1/messages", valid, "", 404, "not_found_error"},
		{"a GET with a body", "GET", "/v1/messages", valid, "", 404, "not_found_error"},
		{"a harmless ending", "POST", "/v1/messages%3F/embeddings", valid, "", 404, "not_found_error"},
		{"a way out of the base path", "GET", "/%2e%2e/admin", "", "", 400, invalid},
		{"a web page", "POST", "/v1/messages", valid, "Origin: null", 403, "permission_error"},
		{"a session as its own parent", "POST", "/v1/messages", valid, "X-Tmpolicy-Parent: s", 400, invalid},
	} {
		t.Run(c.name, func(t *testing.T) {
			headers := []string{asSession}
			if c.header != "" {
				headers = append(headers, c.header)
			}
			var body io.Reader
			if c.body != "" {
				body = io.MultiReader(strings.NewReader(c.body)) // of unknown length, so that it has to be read
			}
			answer := rig.Do(c.method, c.path, body, headers...)
			assert.Equal(t, c.status, answer.Status, "the status")
			assert.Equal(t, c.kind, gjson.Get(answer.Body, "error.type").Str, "the type")
			assert.True(t, strings.HasPrefix(gjson.Get(answer.Body, "error.message").Str, "tmpolicy: "), "whose message")
		})
	}
}

func TestHarmlessRequestsAndTheLargestBodyPass(t *testing.T) {
	rig := before(t, func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		_, _ = fmt.Fprint(w, r.Method, " ", r.URL.Path, " ", size)
	})
	rig.Configure("{}")
	for _, c := range []struct{ method, path, body string }{
		{"GET", "/v1/models", ""},
		{"DELETE", "/v1/responses/r1", ""},
		{"POST", "/v1/responses/r1/cancel", ""},
		{"POST", "/v1/embeddings", "not even JSON"},
		{"POST", "/v1/responses", "{}" + strings.Repeat(" ", proxy.MaxBodyBytes-2)},
	} {
		assert.Equal(t, fmt.Sprint(c.method, " /base", c.path, " ", len(c.body)), rig.Do(c.method, c.path, strings.NewReader(c.body)).Body, "the upstream got")
	}
}

func TestFailingRuleStopsOnlyARequestThatNothingElseGuards(t *testing.T) {
	s := newStrict(t, config)
	const rule = "package tmpolicy.rules.broken\n\nremove contains {\"tool\": clash, \"reason\": \"r\"} if input.tools\n\nclash := tool if some tool in input.tools\n"
	s.WritePolicy("broken.rego", rule)
	hello := talk(wire.Chat, "Hi.")

	answer := s.Do("POST", hello.Path(), strings.NewReader(hello.Body()), asSession)
	assert.Equal(t, 500, answer.Status, "the status")
	assert.True(t, strings.Contains(answer.Body, "(rule broken)"), "names the rule")
	assert.Equal(t, 0, len(s.server.Requests()), "requests forwarded")

	s.Hook("s")
	s.Send(hello, asSession)
	assert.Equal(t, "read grep edit bash | Be brief. For all.", s.seen(), "with hooks")
}

func TestCredentialsAndBodiesAreNeitherStoredNorLogged(t *testing.T) {
	const secret = "hunter2"
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, secret) }))
	rig := proxytest.Start(t, upstream.URL+"/"+secret+"?key="+secret, config)
	private := talk(wire.Messages, secret).Use("read", secret)
	private.Description = secret
	send := func(body string, headers ...string) int {
		return rig.Do("POST", "/v1/messages?key="+secret, strings.NewReader(body), append(headers, "Authorization: Bearer "+secret, "X-Api-Key: "+secret)...).Status
	}
	statuses := []int{
		send(private.Body()), send(private.Body(), asSession), send(private.Body(), asSession, "X-Tmpolicy-Kind: compaction"),
		send(talk(wire.Messages, "<summary>"+secret).Body(), asSession), send(`{"messages":` + secret),
	}
	upstream.Close()
	assert.Equal(t, []int{200, 200, 200, 200, 400, 502}, append(statuses, send(private.Body())), "the statuses")

	files := os.DirFS(rig.Home)
	require.NoError(t, fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, err error) error {
		if text, _ := fs.ReadFile(files, path); strings.Contains(string(text), secret) {
			t.Errorf("%s holds the secret", path)
		}
		return err
	}))

	assert.Equal(t, 2, strings.Count(rig.Log(), "did not forward"), "refusals logged")
}

func TestParallelRequestsKeepTheirOwnBytes(t *testing.T) {
	rig := before(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, gjson.GetBytes(body, "messages.0.content").Str)
	})
	var clients sync.WaitGroup
	for client := range 8 {
		clients.Go(func() {
			for i := range 20 {
				text := strings.Repeat(fmt.Sprint(client, i), 5000)
				if rig.Do("POST", "/v1/messages", strings.NewReader(talk(wire.Messages, text).Body()), asSession).Body != text {
					t.Error("the upstream got other bytes")
				}
			}
		})
	}
	clients.Wait()
}
