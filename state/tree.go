package state

import (
	"cmp"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

// Tree is what holds for a root and all below it.
type Tree struct {
	// Policy is the policy folder, or "" for the built-in defaults.
	Policy  string    `json:"policy,omitempty"`
	Expires time.Time `json:"expires"`
	// Gated says that a hook has reported on the tree, so its tool calls can be refused.
	Gated bool `json:"gated,omitzero"`
	// Launched says that a hook has reported that the requests go through the proxy, as under `tmpolicy run`.
	Launched bool `json:"launched,omitzero"`
}

type plainTree Tree

// storedTree has room for a path that is not UTF-8. As a JSON string, that would name another folder.
type storedTree struct {
	plainTree
	PolicyBytes []byte `json:"policy_bytes,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (t *Tree) MarshalJSON() ([]byte, error) {
	stored := storedTree{plainTree: plainTree(*t)}
	if !utf8.ValidString(t.Policy) {
		stored.Policy, stored.PolicyBytes = "", []byte(t.Policy)
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Tree) UnmarshalJSON(text []byte) error {
	var stored storedTree
	err := json.Unmarshal(text, &stored)
	stored.Policy = cmp.Or(stored.Policy, string(stored.PolicyBytes))
	*t = Tree(stored.plainTree)
	return err
}
