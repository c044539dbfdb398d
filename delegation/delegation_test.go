package delegation

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tmpolicy/tmpolicy/state"
)

// scene is a graph with the root p, in which each step is a second after the last.
type scene struct {
	t     *testing.T
	store *state.Store
	now   time.Time
}

func newScene(t *testing.T) *scene {
	s := &scene{t, state.New(nil), time.Unix(1e9, 0)}
	s.root("p")
	return s
}

func (s *scene) step(change func(*state.Tx) (*state.Session, error)) (id string) {
	s.t.Helper()
	s.now = s.now.Add(time.Second)
	if err := s.store.Update(s.t.Context(), func(tx *state.Tx) error {
		session, err := change(tx)
		if session != nil {
			id = session.ID
		}
		return err
	}); err != nil {
		s.t.Fatal(err)
	}
	return id
}

func (s *scene) do(change func(*state.Tx)) {
	s.step(func(tx *state.Tx) (*state.Session, error) { change(tx); return nil, nil })
}

func (s *scene) root(id string) {
	s.do(func(tx *state.Tx) {
		tx.Put(&state.Session{ID: id, Root: id, Status: state.Running, Host: "h", Announced: true, Created: s.now, Tree: &state.Tree{}})
	})
}

func (s *scene) begin(caller string, request Request) string {
	return s.step(func(tx *state.Tx) (*state.Session, error) { return Begin(tx, tx.Session(caller), request, s.now) })
}

func (s *scene) spawn(caller, call string, child state.Spawn) string {
	return s.begin(caller, Request{Kind: Spawn, Call: call, Digest: "d", Child: child})
}

func (s *scene) settle(caller string, result Result) {
	s.step(func(tx *state.Tx) (*state.Session, error) { return Settle(tx, tx.Session(caller), result, s.now) })
}

// start is the host starting a child. With no parent, the host named only the tree.
func (s *scene) start(id, parent, agent string) {
	s.step(func(tx *state.Tx) (*state.Session, error) {
		above := tx.Session(parent)
		if above == nil {
			above = tx.Session("p")
		}
		session, err := tx.Link(&state.Session{ID: id, Agent: agent, Status: state.Running, Created: s.now, Started: s.now}, above)
		if err != nil {
			return nil, err
		}
		return Join(tx, session, parent == "", s.now.Add(-10*time.Minute))
	})
}

func (s *scene) end(id string, status state.Status) {
	s.do(func(tx *state.Tx) { End(tx, tx.Session(id), status, s.now) })
}

// expect lists each subagent as parent>id, then @call once it is named, any ending, and ?parent/agent for each candidate.
func (s *scene) expect(want string) {
	s.t.Helper()
	sessions, view, err := s.store.Sessions(s.t.Context())
	var nodes []string
	for _, session := range sessions {
		if session.Parent == "" {
			continue
		}
		node := session.Parent + ">" + session.ID
		if session.Alias() != "" {
			node += "@" + session.Spawn.Call
		}
		if session.Status != state.Running {
			node += ":" + string(session.Status)
		}
		for _, candidate := range view.Candidates(session) {
			node += fmt.Sprintf("?%s/%s", candidate.Parent, candidate.Agent)
		}
		nodes = append(nodes, node)
	}
	if got := strings.Join(nodes, " "); got != want || err != nil {
		s.t.Errorf("%v\n got %s\nwant %s", err, got, want)
	}
}

var foreground, background = state.Spawn{}, state.Spawn{Background: true}

func TestChildIDsAreSafeAndNeverShared(t *testing.T) {
	s, taken := newScene(t), map[string]bool{}
	s.root("p_b")
	s.root("p/é")
	for i, c := range []struct {
		parent, name, want string
		hashed             bool
	}{
		{"p", "", "sub_p_c0", false}, {"p", "lint", "sub_p_lint", false}, {"p", "lint", "sub_p_lint", true},
		{"p", "a/b", "sub_p_a-b", true}, {"p", "a b", "sub_p_a-b", true}, {"p", "😀", "sub_p_--", true},
		{"p", "b_c", "sub_p_b_c", false}, {"p_b", "c", "sub_p_b_c", true}, {"p/é", "x", "sub_p--_x", true},
		{"p", strings.Repeat("k", 200), "sub_p_" + strings.Repeat("k", maxKeyLength), true},
	} {
		id := s.spawn(c.parent, fmt.Sprint("c", i), state.Spawn{Name: c.name})
		hash, ok := strings.CutPrefix(id, c.want)
		if !ok || taken[id] || len(hash) != map[bool]int{true: len("-abcdef")}[c.hashed] {
			t.Errorf("%q under %q got the id %q", c.name, c.parent, id)
		}
		taken[id] = true
	}
}

func TestLifecycle(t *testing.T) {
	s := newScene(t)
	s.spawn("p", "fg", foreground)
	s.spawn("p", "fg", foreground) // reported twice
	s.spawn("p", "bad", background)
	s.spawn("p", "bg", state.Spawn{Name: "lint", Background: true})
	s.settle("p", Result{Call: "fg", ID: "kid", Status: state.Completed})
	s.settle("p", Result{Call: "bad", Status: state.Failed})
	s.settle("p", Result{Call: "bg", Status: state.Running})
	s.expect("p>kid@fg:completed p>sub_p_bad:failed p>sub_p_lint")

	s.begin("p", Request{Kind: Poll, Call: "typo", Target: "nobody"})
	s.settle("p", Result{Call: "typo"})
	s.begin("p", Request{Kind: Poll, Call: "poll", Target: "w7"})
	s.settle("p", Result{Call: "poll", Status: state.Completed})
	s.begin("p", Request{Kind: Resume, Call: "more", Target: "sub_p_fg"})
	s.expect("p>kid@fg p>sub_p_bad:failed p>w7@bg:completed")

	s.begin("p", Request{Kind: Resume, Call: "lost", Target: "lint", Child: background})
	s.settle("p", Result{Call: "lost", Status: state.Failed, Others: map[string]string{"kid": "failed", "p": "failed"}})
	s.expect("p>kid@fg:failed p>sub_p_bad:failed p>w7@bg:completed")
}

func TestParentEnds(t *testing.T) {
	s := newScene(t)
	s.start("mid", "p", "")
	s.spawn("mid", "fg", foreground)
	s.start("a", "mid", "")
	s.spawn("mid", "bg", background)
	s.settle("mid", Result{Call: "bg", ID: "b", Status: state.Running})
	s.end("mid", state.Completed)
	s.expect("p>mid:completed mid>a@fg:cancelled mid>b@bg")
	s.end("p", state.Completed)
	s.expect("p>mid:completed mid>a@fg:cancelled mid>b@bg:cancelled")
}

func TestLateStartTakesASpawnThatWasGivenUp(t *testing.T) {
	s := newScene(t)
	s.spawn("p", "c", background)
	s.do(func(tx *state.Tx) { ReleaseStale(tx, tx.Session("p"), s.now.Add(time.Minute), time.Minute) })
	s.expect("p>sub_p_c:cancelled")
	s.start("a", "p", "")
	s.expect("p>a@c")
}

func TestParallelSpawnsJoinByAgent(t *testing.T) {
	s := newScene(t)
	s.spawn("p", "c1", state.Spawn{Agent: "x"})
	s.spawn("p", "c2", state.Spawn{Agent: "y"})
	s.start("b", "p", " Y")
	s.start("a", "p", "")
	s.expect("p>a@c1 p>b@c2")
}

func TestWrongGuessIsPutRight(t *testing.T) {
	for name, reveal := range map[string]func(*scene, *state.Tx, *state.Session) (*state.Session, error){
		"result": func(s *scene, tx *state.Tx, b *state.Session) (*state.Session, error) {
			return Settle(tx, tx.Session("p"), Result{Call: "c2", ID: b.ID}, s.now)
		},
		"call id": func(_ *scene, tx *state.Tx, b *state.Session) (*state.Session, error) {
			return ConfirmCall(tx, b, tx.Session("p"), "c2")
		},
		"brief": func(_ *scene, tx *state.Tx, b *state.Session) (*state.Session, error) {
			return ConfirmBrief(tx, b, "two")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.spawn("p", "c1", state.Spawn{Agent: "x", Brief: "one"})
			s.spawn("p", "c2", state.Spawn{Agent: "y", Brief: "two", Facts: []state.PendingFact{{Table: state.Facts, Key: "k", Value: []byte("1")}}})
			s.start("b", "p", "")
			s.expect("p>b@c1?p/x?p/y p>sub_p_c2")
			s.step(func(tx *state.Tx) (*state.Session, error) { return reveal(s, tx, tx.Session("b")) })
			s.start("a", "p", "")
			s.expect("p>a@c1 p>b@c2")
			view := s.store.View()
			a, b := view.Session("a"), view.Session("b")
			if got := fmt.Sprintln(a.Agent, len(state.Facts.All(view, a)), b.Agent, len(state.Facts.All(view, b))); got != "x 0 y 1\n" {
				t.Errorf("agents and facts: %s", got)
			}
		})
	}
}

func TestNestedSpawnsKnownOnlyByRoot(t *testing.T) {
	s := newScene(t)
	s.spawn("p", "c1", foreground)
	s.start("mid", "", "x")
	s.spawn("mid", "c2", foreground)
	s.spawn("p", "c3", foreground)
	s.start("a", "", "x")
	s.start("b", "", "x")
	s.expect("p>mid@c1 mid>a@c2?mid/x?p/x p>b@c3?mid/x?p/x")
	s.settle("p", Result{Call: "c3", ID: "a", Status: state.Completed})
	s.expect("p>mid@c1 mid>b@c2 p>a@c3:completed")
	s.start("stray", "", "x")
	s.expect("p>mid@c1 mid>b@c2 p>a@c3:completed p>stray?b/x?mid/x?p/x")
}

func TestFailureFallsOnTheSpawnThatNeverStarted(t *testing.T) {
	s := newScene(t)
	s.spawn("p", "c1", foreground)
	s.spawn("p", "c2", foreground)
	s.start("a", "p", "")
	s.settle("p", Result{Call: "c1", Status: state.Failed})
	s.expect("p>sub_p_c1:failed p>a@c2")
}

func TestStartThatRacesItsResult(t *testing.T) {
	s := newScene(t)
	s.spawn("p", "c1", background)
	s.spawn("p", "c2", background)
	s.start("b", "p", "")
	s.settle("p", Result{Call: "c1", ID: "a", Status: state.Running})
	s.settle("p", Result{Call: "c2", ID: "b", Status: state.Running})
	s.expect("p>a@c1 p>b@c2")
}

func TestResultCannotTakeOverAnotherSession(t *testing.T) {
	for _, id := range []string{"p", "other", "theirs"} {
		s := newScene(t)
		s.root("other")
		s.start("theirs", "other", "")
		s.spawn("p", "c", foreground)
		s.settle("p", Result{Call: "c", ID: id, Status: state.Completed})
		s.expect("p>sub_p_c:completed other>theirs")
	}
}

func TestResultIgnoresAStrangerWithItsDeletedChildsID(t *testing.T) {
	s := newScene(t)
	id := s.spawn("p", "c", foreground)
	s.do(func(tx *state.Tx) { tx.Delete(tx.Session(id)) })
	s.start(id, "p", "")
	s.settle("p", Result{Call: "c", ID: "kid", Status: state.Completed})
	s.expect("p>sub_p_c")
}
