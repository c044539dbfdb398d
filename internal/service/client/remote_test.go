package client

import (
	"fmt"
	"testing"
)

func TestRemoteThatWouldLeakItsTokenIsRefused(t *testing.T) {
	const (
		fine      = "<nil>"
		clearText = "TMPOLICY_URL must start with https://, since http:// would send the token in clear text"
		malformed = "TMPOLICY_URL must be like https://HOST[:PORT]"
		noToken   = "TMPOLICY_URL needs TMPOLICY_TOKEN, with no line break in it"
	)
	for remote, want := range map[Remote]string{
		{URL: "https://policy.example/prefix", Token: "t"}:       fine,
		{URL: "http://127.0.0.1:8181", Token: "t"}:               fine,
		{URL: "http://[::1]:8181", Token: "t"}:                   fine,
		{URL: "http://localhost", Token: "t"}:                    fine,
		{URL: "HTTP://policy.example", Token: "t"}:               clearText,
		{URL: "http://localhost.example", Token: "t"}:            clearText,
		{URL: "http://127.0.0.1.example", Token: "t"}:            clearText,
		{URL: "http://localhost@policy.example", Token: "t"}:     malformed,
		{URL: "policy.example:8181", Token: "t"}:                 malformed,
		{URL: "https://policy.example"}:                          noToken,
		{URL: "https://policy.example", Token: "t\n"}:            noToken,
		{URL: "https://policy.example", Token: "t", CA: "a.pem"}: "TMPOLICY_CA must be an absolute path",
	} {
		if got := fmt.Sprint(remote.Check()); got != want {
			t.Errorf("%+v: got %s, want %s", remote, got, want)
		}
	}
}
