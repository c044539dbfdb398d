package suggest

import (
	"strings"
	"testing"
)

func TestHint(t *testing.T) {
	known := []string{"allow", "ask", "deny", "id"}
	for word, want := range map[string]string{
		"Deny": `; did you mean "deny"?`, "alow": `; did you mean "allow"?`, "dney": `; did you mean "deny"?`,
		"forbid": "", "no": "", "": "", strings.Repeat("deny", 100): "",
	} {
		if got := Hint(word, known); got != want {
			t.Errorf("Hint(%q) = %q, want %q", word, got, want)
		}
	}
}
