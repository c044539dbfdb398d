package daemon

import "testing"

func TestAPortAloneIsOnLoopback(t *testing.T) {
	for given, want := range map[string]string{
		"8181": "127.0.0.1:8181", ":8181": "127.0.0.1:8181", "0.0.0.0:8181": "0.0.0.0:8181", "[::1]:8181": "[::1]:8181",
	} {
		if got := loopbackByDefault(given); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}
