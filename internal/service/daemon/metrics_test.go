package daemon

import (
	"log/slog"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
)

func TestADecisionCanBeFoundAndIsCounted(t *testing.T) {
	dir, d := decisionlog.Dir(t.TempDir()), &daemon{}
	d.log = decisionlog.Open(dir, decisionlog.Limits{Bytes: 1 << 20, Age: time.Hour}, slog.Default())
	defer d.log.Close()
	var err error
	if d.engine, err = engine.New(engine.Options{OnDecision: d.log.Decided}); err != nil {
		t.Fatal(err)
	}
	ask := func(method, path, body string) *httptest.ResponseRecorder {
		answer := httptest.NewRecorder()
		d.routes(true).ServeHTTP(answer, httptest.NewRequest(method, path, strings.NewReader(body)))
		return answer
	}

	answer := ask("POST", "/v1/events", `{"type": "request", "session": "s", "agent": "Lead", "host": "h"}`)
	ask("POST", FlushPath, "")
	if entry, err := dir.Find(answer.Header().Get(DecisionHeader)); err != nil || entry.Session != "s" || answer.Body.String() != "{}" {
		t.Errorf("got %s, and in the log %+v (%v)", answer.Body, entry, err)
	}
	const want = `tmpolicy_decisions_total{host="h",role="lead",rule=""} 1 tmpolicy_log_dropped_total{host="",role="",rule=""} 0`
	if got := strings.Join(regexp.MustCompile(`(?m)^tmpolicy_(decisions|log_dropped)_.*`).FindAllString(ask("GET", "/metrics", "").Body.String(), -1), " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
