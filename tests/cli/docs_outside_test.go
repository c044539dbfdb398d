package cli_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// outside stands in for the servers that pages name: a model provider, and one for bundles.
// testdata/bin has the scripted host.
type outside struct {
	t   *testing.T
	url string

	mu sync.Mutex
	// offered has the key and the tools of each model request.
	offered []string
}

func newOutside(t *testing.T, work string) *outside {
	o, mux := &outside{t: t}, http.NewServeMux()
	mux.Handle("GET /bundle.tar.gz", http.FileServer(http.Dir(work)))
	mux.HandleFunc("POST /status", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /v1/messages", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // one that is cut short offers no tools
		o.mu.Lock()
		defer o.mu.Unlock()
		o.offered = append(o.offered, r.Header.Get("x-api-key")+" "+gjson.GetBytes(body, "tools.#.name").Raw)
		_, _ = io.WriteString(w, `{"type":"message","role":"assistant","content":[]}`)
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			t.Errorf("a command tried to reach %s, which needs a stand-in", r.Host)
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	o.url = server.URL
	return o
}

// variables name this server as the HTTPS proxy too, so that an address without a stand-in is not reached.
func (o *outside) variables() []string {
	return []string{"ANTHROPIC_BASE_URL=" + o.url, "ANTHROPIC_API_KEY=dummy", "HTTPS_PROXY=" + o.url}
}

// standIn replaces the real places that a page names.
func (o *outside) standIn(text string) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(o.t, err)
	require.NoError(o.t, free.Close())
	return strings.NewReplacer(
		"/etc/tmpolicy", system,
		"https://api.anthropic.com", o.url,
		"https://policy.example.com", o.url,
		":8080", fmt.Sprint(":", free.Addr().(*net.TCPAddr).Port),
	).Replace(text)
}

// sudo runs a command as the same user, if it names nothing outside the scratch folders.
func sudo(_ context.Context, args []string) ([]string, error) {
	if args[0] != "sudo" {
		return args, nil
	}
	for _, arg := range args {
		if !filepath.IsLocal(strings.Replace(arg, system, ".", 1)) {
			return nil, fmt.Errorf("sudo: %s has no stand-in", arg)
		}
	}
	return args[1:], nil
}

// afterwards checks, by page, what a terminal does not show.
var afterwards = map[string]func(*reader){
	"docs/proxy.md": func(r *reader) {
		r.outside.mu.Lock()
		defer r.outside.mu.Unlock()
		if got, want := r.outside.offered, []string{`dummy ["Read"]`, `dummy ["Read"]`}; !slices.Equal(got, want) {
			r.t.Errorf("the provider got %q, want %q", got, want)
		}
	},
	"docs/ui.md": func(r *reader) {
		address, token, _ := strings.Cut(strings.TrimSpace(r.printed[0]), "#token=")
		request, err := http.NewRequest(http.MethodGet, address+"api/matrix", nil)
		require.NoError(r.t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		require.NoError(r.t, err)
		defer func() { _ = response.Body.Close() }()
		if response.StatusCode != http.StatusOK {
			r.t.Errorf("the printed address gave %s", response.Status)
		}
	},
}
