// Package suggest finds what a misspelt word was meant to be.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Longer text is no misspelling of a name, and is costly to compare.
const longestWord = 64

// nearestTo returns the known word that word most resembles, if any does closely.
func nearestTo(word string, known []string) (nearest string, ok bool) {
	if len(word) > longestWord {
		return "", false
	}
	word = strings.ToLower(strings.TrimSpace(word))
	best := 3
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate))
		if distance < best && distance*2 <= len(candidate) {
			nearest, best, ok = candidate, distance, true
		}
	}
	return nearest, ok
}

// Hint returns a clause to end an error with, or "" when nothing is close.
func Hint(word string, known []string) string {
	if nearest, ok := nearestTo(word, known); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// HintOrList is Hint for a closed set of words: when nothing is close, it lists them.
func HintOrList(word string, known []string) string {
	if hint := Hint(word, known); hint != "" {
		return hint
	}
	return "; choose from " + strings.Join(known, ", ")
}
