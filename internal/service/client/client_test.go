package client

import (
	"errors"
	"fmt"
	"testing"
)

func FuzzAnswer(f *testing.F) {
	f.Add([]byte(`{"permissionDecision":"deny"}`))
	f.Add([]byte("HTTP/1.0 500 x\r\nContent-Length: 0\r\n\r\n"))
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, body []byte) {
		if got, err := parseAnswer(body); err != nil && got != nil {
			t.Errorf("%q gave both %q and %v", body, got, err)
		}
		whole := fmt.Appendf(nil, "HTTP/1.0 200 OK\r\nContent-Length: %d\r\nDate: today\r\n\r\n%s", len(body), body)
		if got, err := parseAnswer(whole); err != nil || string(got) != string(body) {
			t.Errorf("%q reads as %q, %v", whole, got, err)
		}
		for cut := range whole {
			if got, err := parseAnswer(whole[:cut]); !errors.Is(err, ErrNoDaemon) {
				t.Fatalf("%q, which is cut short, reads as %q, %v", whole[:cut], got, err)
			}
		}
	})
}
