package state

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"
)

// collection is one of the objects in data.graph, with an entry for each session.
type collection struct {
	// build returns a session's entry, or with a key, only that part of it.
	build func(scope Scope, v *View, s *Session, key *string) ast.Value
	keyed bool
	// byAlias says that the entries are under the sessions' aliases, and not their ids.
	byAlias bool
}

var collections = map[string]collection{
	"sessions":    {build: func(_ Scope, v *View, s *Session, _ *string) ast.Value { return v.sessionDocument(s) }},
	"aliases":     {byAlias: true, build: func(_ Scope, _ *View, s *Session, _ *string) ast.Value { return ast.String(s.ID) }},
	"children":    {build: idsOf((*View).Children)},
	"running":     {build: idsOf((*View).runningChildren)},
	"ancestors":   {build: idsOf((*View).ancestors)},
	"descendants": {build: idsOf((*View).Descendants)},
	"counts":      {build: countsDocument},
	"usage":       {build: usageDocument},
	"facts": {keyed: true, build: func(scope Scope, v *View, s *Session, key *string) ast.Value {
		return rowsDocument(scope.Facts, v, s, key, factDocument)
	}},
	"calls": {keyed: true, build: func(scope Scope, v *View, s *Session, key *string) ast.Value {
		return rowsDocument(Calls, v, s, key, scope.callDocument)
	}},
}

// document returns the part of data.graph at a path of up to three steps, or nil.
func (scope Scope) document(v *View, path []string) ast.Value {
	if len(path) == 0 {
		graph := ast.NewObject()
		for name := range collections {
			graph.Insert(ast.StringTerm(name), ast.NewTerm(scope.document(v, []string{name})))
		}
		return graph
	}
	c, known := collections[path[0]]
	if !known {
		return nil
	}
	if len(path) == 1 {
		entries := ast.NewObject()
		for _, session := range collect[*Session](v, sessionTable, byID) {
			if session = scope.shown(session); scope.sees(v, session) && c.keyOf(session) != "" {
				entries.Insert(ast.StringTerm(c.keyOf(session)), ast.NewTerm(c.build(scope, v, session, nil)))
			}
		}
		return entries
	}
	session := scope.shown(v.Session(path[1]))
	if !scope.sees(v, session) || c.keyOf(session) != path[1] {
		return nil
	}
	if len(path) == 2 {
		return c.build(scope, v, session, nil)
	}
	return c.build(scope, v, session, &path[2])
}

func (c collection) keyOf(session *Session) string {
	if c.byAlias {
		return session.Alias()
	}
	return session.ID
}

func (scope Scope) isOrg() bool {
	return scope.Facts == OrgFacts
}

func (scope Scope) sees(v *View, session *Session) bool {
	if session == nil {
		return false
	}
	if session.Root == scope.Root {
		return true
	}
	root := v.Root(session)
	return root.Workspace == scope.Workspace && (scope.isOrg() || root.Tree.Policy == scope.Policy)
}

func idsOf(related func(*View, *Session) []*Session) func(Scope, *View, *Session, *string) ast.Value {
	return func(scope Scope, v *View, s *Session, _ *string) ast.Value {
		sessions := slices.DeleteFunc(related(v, s), func(other *Session) bool { return scope.shown(other) == nil })
		ids := make([]*ast.Term, len(sessions))
		for i, session := range sessions {
			ids[i] = ast.StringTerm(session.ID)
		}
		return ast.NewArray(ids...)
	}
}

// countsDocument counts a session's descendants: those that have started, and the others by status.
func countsDocument(scope Scope, v *View, s *Session, _ *string) ast.Value {
	started, byStatus := 0, map[Status]int{}
	for _, below := range v.Descendants(s) {
		switch {
		case scope.shown(below) == nil:
		case below.Started.IsZero():
			byStatus[below.Status]++
		default:
			started++
		}
	}
	unstarted := newFields()
	for status, count := range byStatus {
		unstarted.put(string(status), ast.InternedTerm(count))
	}
	return newFields().put("started", ast.InternedTerm(started)).put("unstarted", ast.NewTerm(unstarted.Object)).Object
}

func rowsDocument[T any](table Table[T], v *View, s *Session, key *string, document func(*T) ast.Value) ast.Value {
	if key != nil {
		if value := table.Get(v, s, *key); value != nil {
			return document(value)
		}
		return nil
	}
	rows := ast.NewObject()
	for key, value := range table.All(v, s) {
		if entry := document(value); entry != nil {
			rows.Insert(ast.StringTerm(key), ast.NewTerm(entry))
		}
	}
	return rows
}

func factDocument(fact *Fact) ast.Value {
	value, err := ast.ValueFromReader(bytes.NewReader(fact.Value))
	must(err) // it was valid JSON when it was stored or loaded
	return value
}

func (scope Scope) callDocument(call *Call) ast.Value {
	if scope.isOrg() && call.Official() == nil {
		return nil
	}
	return newFields().text("kind", call.Kind).text("target", call.Target).flag("background", call.Background).Object
}

// A stored session never changes, so the documents of those in use are kept. Each has one possible slot.
var (
	recentDocuments [2048]atomic.Pointer[sessionAndDocument]
	recentSeed      = maphash.MakeSeed()
)

type sessionAndDocument struct {
	session  *Session
	document ast.Value
}

func (v *View) sessionDocument(s *Session) ast.Value {
	if s.Stray || s.Pool() != "" { // then more than the session goes into it
		return v.buildSessionDocument(s)
	}
	slot := &recentDocuments[maphash.String(recentSeed, s.ID)%uint64(len(recentDocuments))]
	recent := slot.Load()
	if recent == nil || recent.session != s {
		recent = &sessionAndDocument{s, v.buildSessionDocument(s)}
		slot.Store(recent)
	}
	return recent.document
}

func (v *View) buildSessionDocument(s *Session) ast.Value {
	document := newFields().
		text("id", s.ID).text("parent", s.Parent).text("root", s.Root).
		text("agent", s.Agent).text("status", string(s.Status)).
		text("host", s.Host).text("workspace", s.Workspace).
		flag("announced", s.Announced).flag("started", !s.Started.IsZero()).
		put("depth", ast.InternedTerm(s.Depth))
	if alias := s.Alias(); alias != "" {
		document.put("aliases", ast.ArrayTerm(ast.StringTerm(alias)))
	}
	brief := s.Brief
	if s.Spawn != nil {
		brief = cmp.Or(s.Spawn.Brief, brief)
		document.text("name", s.Spawn.Name).flag("background", s.Spawn.Background)
	}
	document.text("brief_digest", brief)
	if candidates := v.Candidates(s); len(candidates) > 0 {
		entries := make([]*ast.Term, len(candidates))
		for i, c := range candidates {
			entries[i] = ast.NewTerm(newFields().text("parent", c.Parent).text("agent", c.Agent).text("brief_digest", c.Brief).Object)
		}
		document.put("candidates", ast.ArrayTerm(entries...))
	}
	return document.Object
}

// Candidate is something that a session in doubt might be.
type Candidate struct {
	Parent string `json:"parent"`
	Agent  string `json:"agent,omitempty"`
	Brief  string `json:"-"`
}

// Candidates returns what a session might be, or nil when there is only one answer.
func (v *View) Candidates(s *Session) (candidates []Candidate) {
	switch {
	case s.Stray:
		root := v.Root(s)
		candidates = append(candidates, Candidate{Parent: root.ID, Agent: s.Agent})
		for _, other := range v.Descendants(root) {
			if other.Status == Running && !other.Started.IsZero() && other.Started.Before(s.Started) {
				candidates = append(candidates, Candidate{Parent: other.ID, Agent: s.Agent})
			}
		}
	case s.Pool() != "" && !s.Unnamed():
		for _, mate := range v.PoolMates(s) {
			if spawn := mate.Spawn; spawn.Fits(s.Agent) && !spawn.At.After(s.Started) {
				candidates = append(candidates, Candidate{mate.Parent, cmp.Or(s.Agent, spawn.Agent), spawn.Brief})
			}
		}
	}
	slices.SortFunc(candidates, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(a.Parent, b.Parent), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Brief, b.Brief))
	})
	if candidates = slices.Compact(candidates); len(candidates) < 2 {
		return nil
	}
	return candidates
}

// fields builds an object that leaves out empty text, so that rules can test for presence.
type fields struct{ ast.Object }

func newFields() fields {
	return fields{ast.NewObject()}
}

func (f fields) put(name string, value *ast.Term) fields {
	f.Insert(ast.InternedTerm(name), value)
	return f
}

func (f fields) text(name, value string) fields {
	if value == "" {
		return f
	}
	return f.put(name, ast.StringTerm(value))
}

func (f fields) flag(name string, value bool) fields {
	return f.put(name, ast.InternedTerm(value))
}
