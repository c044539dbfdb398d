package state

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Status is how a session is doing.
type Status string

// A Deleted session only marks its place, so that it stays bound to its tree if it, or a child, speaks again.
const (
	Running   Status = "running"
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
	Deleted   Status = "deleted"
)

// maxDepth is the deepest that a session may sit in its tree.
const maxDepth = 1000

// ErrBadLink is the cause when a parent link is refused.
var ErrBadLink = errors.New("parent")

// Session is a node of the graph. A stored one never changes: Clone it, change the copy and Put that.
type Session struct {
	ID        string `json:"id"`
	Parent    string `json:"parent,omitempty"`
	Root      string `json:"root"`
	Depth     int    `json:"depth"`
	Agent     string `json:"agent,omitempty"`
	Status    Status `json:"status"`
	Host      string `json:"host,omitempty"`
	Workspace string `json:"workspace,omitempty"`

	Created time.Time `json:"created"`
	// Started is when the host first spoke of the session itself, and Ended when it last stopped.
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// Announced says that the host made or listed the session, and so has told of any parent.
	Announced bool `json:"announced,omitzero"`

	// Spawn is the call that made the session, when that was seen.
	Spawn *Spawn `json:"spawn,omitzero"`
	// Stray says that the host named only the tree, and no spawn fits: Parent is a stand-in.
	Stray bool `json:"stray,omitzero"`
	// Brief is the digest of a subagent's first prompt, for when no Spawn has it.
	Brief string `json:"brief,omitempty"`

	// Tree is set on roots.
	Tree *Tree `json:"tree,omitzero"`
}

// Spawn is a call that asked for a child.
type Spawn struct {
	// ID is the child's id until the host names it, and its alias from then on.
	ID          string    `json:"id"`
	Parent      string    `json:"parent"`
	Call        string    `json:"call"`
	At          time.Time `json:"at"`
	Agent       string    `json:"agent,omitempty"`
	Name        string    `json:"name,omitempty"`
	Description string    `json:"description,omitempty"`
	Model       string    `json:"model,omitempty"`
	Background  bool      `json:"background,omitzero"`
	// Brief is a digest. The graph never holds a brief's text.
	Brief string `json:"brief,omitempty"`
	// Pool is shared by spawns whose children cannot be told apart yet.
	Pool string `json:"pool,omitempty"`
	Provenance
	// Facts wait here until it is certain which child they are about.
	Facts []PendingFact `json:"facts,omitempty"`
}

// PendingFact is a fact about a child, which waits in its spawn.
type PendingFact struct {
	Table Table[Fact]    `json:"table"`
	Key   string         `json:"key"`
	Value jsontext.Value `json:"value"`
}

// Fits reports whether the spawn could have made a child with this agent name.
func (s *Spawn) Fits(agent string) bool {
	return s.Agent == "" || agent == "" || strings.EqualFold(strings.TrimSpace(s.Agent), strings.TrimSpace(agent))
}

// Clone returns a copy that may be changed, its Spawn and Tree included.
func (s *Session) Clone() *Session {
	clone := *s
	if s.Spawn != nil {
		clone.Spawn = new(*s.Spawn)
	}
	if s.Tree != nil {
		clone.Tree = new(*s.Tree)
	}
	return &clone
}

// Unnamed reports whether the session stands for a child that the host has not named yet.
func (s *Session) Unnamed() bool {
	return s.Spawn != nil && s.Spawn.ID == s.ID
}

// Alias returns the session's other id, or "".
func (s *Session) Alias() string {
	if s.Spawn == nil || s.Unnamed() {
		return ""
	}
	return s.Spawn.ID
}

// LiveBriefs returns the digests by which a running subagent that the host has named may be known.
func (s *Session) LiveBriefs() (briefs []string) {
	if s.Status != Running || s.Unnamed() {
		return nil
	}
	if s.Brief != "" {
		briefs = append(briefs, s.Brief)
	}
	if spawn := s.Spawn.Official(); spawn != nil && spawn.Brief != "" && spawn.Brief != s.Brief {
		briefs = append(briefs, spawn.Brief)
	}
	return briefs
}

// Pool returns the pool of the session's spawn, or "" when the session is in no doubt.
func (s *Session) Pool() string {
	if s.Spawn == nil {
		return ""
	}
	return s.Spawn.Pool
}

// Session returns the session with an id or alias, or nil.
func (v *View) Session(id string) *Session {
	for _, index := range []string{byID, byAlias} {
		if session, ok := v.first(sessionTable, index, id).(*Session); ok {
			v.trees = append(v.trees, session.Root)
			return session
		}
	}
	v.missing = append(v.missing, id)
	return nil
}

// Live is Session, but returns nil for one that has been deleted.
func (v *View) Live(id string) *Session {
	if session := v.Session(id); session != nil && session.Status != Deleted {
		return session
	}
	return nil
}

// Children returns a session's children, oldest first.
func (v *View) Children(parent *Session) []*Session {
	return oldestFirst(collect[*Session](v, sessionTable, byParent, parent.ID))
}

func (v *View) runningChildren(parent *Session) []*Session {
	return oldestFirst(slices.DeleteFunc(collect[*Session](v, sessionTable, byParent, parent.ID), func(s *Session) bool { return s.Status != Running }))
}

// Descendants returns everything below a session, oldest first.
func (v *View) Descendants(top *Session) []*Session {
	if top.Parent == "" {
		return oldestFirst(collect[*Session](v, sessionTable, byRoot, top.ID))
	}
	return oldestFirst(v.levelsBelow(top))
}

// levelsBelow lists every parent before its children.
func (v *View) levelsBelow(top *Session) []*Session {
	below := v.Children(top)
	for i := 0; i < len(below); i++ {
		below = append(below, v.Children(below[i])...)
	}
	return below
}

// ancestors returns the sessions above one, nearest first.
func (v *View) ancestors(session *Session) (above []*Session) {
	for session.Parent != "" {
		session = v.Session(session.Parent)
		above = append(above, session)
	}
	return above
}

// Root returns the top of a session's tree.
func (v *View) Root(session *Session) *Session {
	if session.Parent == "" {
		return session
	}
	return v.Session(session.Root)
}

// PoolMates returns the sessions that hold the spawns of a session's pool, itself included.
func (v *View) PoolMates(session *Session) []*Session {
	return slices.DeleteFunc(v.Descendants(v.Root(session)), func(other *Session) bool { return other.Pool() != session.Pool() })
}

func oldestFirst(sessions []*Session) []*Session {
	slices.SortFunc(sessions, func(a, b *Session) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) })
	return sessions
}

// Put stores a session. Use Link to change its parent.
func (tx *Tx) Put(session *Session) {
	tx.trees = append(tx.trees, session.Root)
	tx.insert(sessionTable, session)
}

// Link stores a session under a parent, or as a root if that is nil, and moves all below it along.
func (tx *Tx) Link(session, parent *Session) (*Session, error) {
	moved := session.Clone()
	if parent == nil {
		moved.Parent, moved.Root, moved.Depth, moved.Tree = "", moved.ID, 0, tx.Root(session).Tree
	} else {
		moved.Parent, moved.Root, moved.Depth, moved.Tree = parent.ID, parent.Root, parent.Depth+1, nil
		if moved.Spawn != nil {
			moved.Spawn.Parent = parent.ID
		}
	}
	below := tx.levelsBelow(session)
	if parent != nil && (parent.ID == session.ID || slices.ContainsFunc(below, func(s *Session) bool { return s.ID == parent.ID })) {
		return nil, fmt.Errorf("%w: %q under %q would make a cycle", ErrBadLink, session.ID, parent.ID)
	}
	deepest := moved.Depth
	tx.Put(moved)
	for _, descendant := range below {
		descendant = descendant.Clone()
		descendant.Root, descendant.Depth = moved.Root, descendant.Depth+moved.Depth-session.Depth
		deepest = max(deepest, descendant.Depth)
		tx.Put(descendant)
	}
	if deepest > maxDepth {
		return nil, fmt.Errorf("%w: a tree may be %d sessions deep at most", ErrBadLink, maxDepth)
	}
	return moved, nil
}

// Absorb removes a session and hands its children and rows to another.
func (tx *Tx) Absorb(into, from *Session) error {
	for _, child := range tx.Children(from) {
		if _, err := tx.Link(child, into); err != nil {
			return err
		}
	}
	for _, row := range collect[*row](&tx.View, rowTable, byOwner, from.ID) {
		tx.delete(rowTable, row)
		if tx.first(rowTable, byID, into.ID, row.kind, row.key) == nil {
			moved := *row
			moved.session = into.ID
			tx.insert(rowTable, &moved)
		}
	}
	tx.delete(sessionTable, from)
	return nil
}

// Delete forgets a session's rows, and leaves a marker in its place. The tree goes once all of it is deleted.
// A child that the host never spoke of needs no marker.
func (tx *Tx) Delete(session *Session) {
	usage, counted := Usages.Get(&tx.View, session, ""), Transcripts.Get(&tx.View, session, "")
	tx.deleteRows(session)
	root := tx.Root(session)
	if session.Unnamed() && session.Started.IsZero() && tx.first(sessionTable, byParent, session.ID) == nil {
		tx.delete(sessionTable, session)
	} else {
		marker := session.Clone()
		marker.Status = Deleted
		tx.Put(marker)
		// What it used still counts against its tree's budget.
		Usages.Put(tx, marker, "", usage) // nil stores nothing
		Transcripts.Put(tx, marker, "", counted)
	}
	isKept := func(s *Session) bool { return s.Status != Deleted && s.Official() != nil }
	if root = tx.Session(root.ID); !isKept(root) && !slices.ContainsFunc(tx.Descendants(root), isKept) {
		tx.prune(root)
	}
}

func (tx *Tx) deleteRows(session *Session) {
	for _, row := range collect[*row](&tx.View, rowTable, byOwner, session.ID) {
		tx.delete(rowTable, row)
	}
}
