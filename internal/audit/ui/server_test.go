package ui

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
)

func TestOnlyItsOwnPageGetsAnswers(t *testing.T) {
	s, err := Listen(0, Options{
		Log:      decisionlog.Dir(t.TempDir()),
		Flush:    func() (bool, error) { return false, nil },
		Sessions: func(context.Context) ([]engine.Session, error) { return nil, nil },
	})
	require.NoError(t, err)
	defer s.listener.Close()
	own := s.listener.Addr().String()
	for _, c := range []struct {
		method, host, path, origin, token string
		want                              int
	}{
		{"GET", own, "/", "", "", http.StatusOK},
		{"GET", own, "/api/overview", "http://" + own, s.token, http.StatusOK},
		{"GET", own, "/api/matrix", "", s.token, http.StatusOK},
		{"GET", own, "/api/overview", "", "", http.StatusUnauthorized},
		{"GET", own, "/api/history", "", "wrong", http.StatusUnauthorized},
		{"GET", own, "/api/explain", "", "", http.StatusUnauthorized},
		{"GET", own, "/api/matrix", "", "", http.StatusUnauthorized},
		{"GET", own, "/api/overview", "http://other.test", s.token, http.StatusForbidden},
		{"GET", own, "/api/overview", "null", s.token, http.StatusForbidden},
		{"GET", "other.test", "/api/overview", "", s.token, http.StatusForbidden},
		{"POST", own, "/api/overview", "", s.token, http.StatusMethodNotAllowed},
		{"GET", own, "/api/explain?id=none", "", s.token, http.StatusNotFound},
		{"GET", own, "/api/matrix?policy=.", "", s.token, http.StatusNotFound},
	} {
		request, answer := httptest.NewRequest(c.method, "http://"+c.host+c.path, nil), httptest.NewRecorder()
		request.Header.Set("Origin", c.origin)
		request.Header.Set("Authorization", "Bearer "+c.token)
		s.guard(s.routes()).ServeHTTP(answer, request)
		if answer.Code != c.want || answer.Header().Get("Content-Security-Policy") != contentPolicy {
			t.Errorf("%+v: got %d, %v", c, answer.Code, answer.Header())
		}
	}
}

func TestTheChartHoldsEverySaving(t *testing.T) {
	for minutes := range int64(5000) {
		start, saved := time.Unix(1_800_000_000+minutes*7, 0), savings{}
		saved.add(start, 1)
		saved.add(start.Add(time.Duration(minutes*minutes/50)*time.Minute), 2)
		c := saved.chart()
		if last := c.Tokens[maxBars-1]; c.Start.After(start) || last != 3 && (last != 2 || !slices.Contains(c.Tokens, 1)) {
			t.Fatalf("%d: %+v", minutes, c)
		}
	}
}
