// Package delegation carries out what follows a detected delegation: it gives the child an id,
// joins it to the session that the host starts, and follows it to its end.
package delegation

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/tmpolicy/tmpolicy/state"
)

// A longer key is cut short, and its hash keeps it distinct.
const maxKeyLength = 128

// childID returns sub_<parent>_<key>, with a hash added if that would lose anything or is taken.
func childID(tx *state.Tx, parent, key, call string) string {
	safeKey := sanitize(key)
	plain := "sub_" + sanitize(parent) + "_" + safeKey[:min(len(safeKey), maxKeyLength)]
	if plain == "sub_"+parent+"_"+key && tx.Session(plain) == nil {
		return plain
	}
	for attempt := 0; ; attempt++ {
		id := plain + "-" + Digest(fmt.Sprintf("%q%q%q%d", parent, key, call, attempt))[:6]
		if tx.Session(id) == nil {
			return id
		}
	}
}

// sanitize turns each UTF-16 unit that is not safe in a URL into a dash.
func sanitize(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if r == '_' || r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			safe.WriteRune(r)
		} else {
			safe.WriteString("--"[:utf16.RuneLen(r)])
		}
	}
	return safe.String()
}

// Digest stands for a text, such as a brief, that the graph must recognise but not hold.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(text)))
	return hex.EncodeToString(sum[:])
}

// find returns the session that a caller means by an id or a name, or nil. A caller's own
// children come first, the newest first. It never means the caller or anything above it.
func find(view *state.View, caller *state.Session, reference string) *state.Session {
	if reference == "" {
		return nil
	}
	byID := view.Session(reference)
	if known := byID.Official(); known == nil || known.Status == state.Deleted || reference != known.ID && reference != known.Alias() {
		byID = nil
	}
	if byID != nil && byID.Parent == caller.ID {
		return byID
	}
	children := view.Children(caller)
	for i := len(children) - 1; i >= 0; i-- {
		if spawn := children[i].Spawn.Official(); spawn != nil && children[i].Status != state.Deleted && (spawn.Name == reference || spawn.Call == reference) {
			return children[i]
		}
	}
	if byID == nil || byID.Root != caller.Root || isAtOrAbove(view, byID, caller) {
		return nil
	}
	return byID
}

func isAtOrAbove(view *state.View, upper, lower *state.Session) bool {
	for lower.Depth > upper.Depth {
		lower = view.Session(lower.Parent)
	}
	return lower.ID == upper.ID
}
