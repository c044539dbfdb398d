package bench_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/adapters/proxy/proxytest"
	"github.com/tmpolicy/tmpolicy/adapters/wire"
	"github.com/tmpolicy/tmpolicy/internal/base/counters"
)

const proxyConfig = `{roles: {main: {permission: {tool3: deny, tool4: deny, tool5: deny}}}, notes: [{id: board, text: The board is in .board}]}`

// agentTalk is a conversation of about that size: 12 tools, then calls that each read 2 KB of Go
// source, which is full of newlines, tabs and quotes.
func agentTalk(b *testing.B, size int) proxytest.Talk {
	source, err := os.ReadFile("../../adapters/wire/scan.go")
	require.NoError(b, err)
	talk := proxytest.Talk{Format: wire.Messages, Description: string(source[:2048])}.Say("user", "Start.")
	for i := range 12 {
		talk.Tools = append(talk.Tools, fmt.Sprint("tool", i))
	}
	start := len(talk.Body())
	each := len(talk.Use("tool0", talk.Description).Body()) - start
	for i := range (size - start) / each {
		from := i * 1777 % (len(source) - 2048)
		talk = talk.Use("tool0", string(source[from:from+2048]))
	}
	return talk
}

// BenchmarkProxy sends each request in turn through a bare httputil.ReverseProxy and through ours,
// which removes three tools and adds a note. It reports the median round trips and their ratio,
// and what a request allocates, in bodies, when no buffer is there to reuse.
// With redaction, each request ends in a result that is new. With usage, each reply is counted and stored too.
func BenchmarkProxy(b *testing.B) {
	const redacting = "{rules: {secrets: {enabled: true}}, "
	for _, work := range []struct{ name, config, reply string }{
		{"edits", proxyConfig, `{"type":"message"}`},
		{"redaction", redacting + proxyConfig[1:], `{"type":"message"}`},
		{"usage", redacting + proxyConfig[1:], `{"type":"message","model":"m","usage":{"input_tokens":9,"output_tokens":9}}`},
	} {
		upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			_, _ = io.WriteString(w, work.reply)
		}))
		for _, kilobytes := range []int{50, 500, 5000} {
			b.Run(fmt.Sprint(work.name, "/", kilobytes, "KB"), func(b *testing.B) { raceProxies(b, upstream.URL, work.config, kilobytes) })
		}
		upstream.Close()
	}
}

func raceProxies(b *testing.B, upstream, config string, kilobytes int) {
	target, _ := url.Parse(upstream)
	bare := httptest.NewServer(httputil.NewSingleHostReverseProxy(target))
	defer bare.Close()
	ours, talk := proxytest.Start(b, upstream, config), agentTalk(b, kilobytes*1000)
	const mark = "turn 00000000"
	body := []byte(talk.Use("tool0", mark+talk.Description).Body())
	newest := body[bytes.LastIndex(body, []byte(mark)):]
	roundTrip(b, ours.URL, body) // the first fixes the prefix, and stores it

	var before, after runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&before)
	roundTrip(b, ours.URL, body)
	runtime.ReadMemStats(&after)

	var bareTimes, ourTimes []time.Duration
	for b.Loop() {
		copy(newest, fmt.Sprintf("turn %08d", len(ourTimes)+1))
		bareTimes = append(bareTimes, roundTrip(b, bare.URL, body))
		ourTimes = append(ourTimes, roundTrip(b, ours.URL, body))
	}
	if removed, want := ours.Engine.Report().Total(counters.ToolsRemoved), 3*(len(ourTimes)+2); removed != want {
		b.Fatalf("%d tools were removed, want %d", removed, want)
	}
	bareTime, ourTime := medianMillis(bareTimes), medianMillis(ourTimes)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(bareTime, "bare-ms")
	b.ReportMetric(ourTime, "proxy-ms")
	b.ReportMetric(ourTime/bareTime, "x-bare")
	b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(len(body)), "cold-bodies")
}

func roundTrip(b *testing.B, proxyURL string, body []byte) time.Duration {
	request, _ := http.NewRequest(http.MethodPost, proxyURL+"/v1/messages", bytes.NewReader(body))
	request.Header.Set("X-Claude-Code-Session-Id", "s")
	request.Header.Set("X-Claude-Code-Request-Class", "main")
	start := time.Now()
	response, err := http.DefaultClient.Do(request)
	require.NoError(b, err)
	defer func() { _ = response.Body.Close() }()
	if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
		b.Fatal(response.Status, err)
	}
	return time.Since(start)
}

func medianMillis(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}
