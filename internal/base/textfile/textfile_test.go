package textfile

import (
	"io"
	"strings"
	"testing"
)

func TestNewReader(t *testing.T) {
	for saved, want := range map[string]string{
		"": "", "a": "a", "aé\r\n": "aé\r\n", "\xef\xbb\xbfaé": "aé", "\xff\xfea\x00\xe9\x00": "aé", "\xfe\xff\x00a\x00\xe9": "aé",
	} {
		if got, err := io.ReadAll(NewReader(strings.NewReader(saved))); string(got) != want || err != nil || string(Decode([]byte(saved))) != want {
			t.Errorf("%q reads as %q, %v; want %q", saved, got, err, want)
		}
	}
}
