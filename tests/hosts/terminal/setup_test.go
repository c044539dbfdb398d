//go:build hosts && linux

// Package terminal_test types into the real hosts' interactive screens, and reads
// the screen, what the model server received, and the graph.
package terminal_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/tmpolicy/tmpolicy/state"
	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

func TestMain(m *testing.M) { os.Exit(hosts.Main(m, "./cmd/...")) }

var terminalHosts = []hosts.Host{hosts.ClaudeCode, hosts.Codex, hosts.OpenCode2, hosts.OpenCode1}

// world is one host with tmpolicy installed, and its screen once that is open.
type world struct {
	hosts.Scene
	screen *hosts.Terminal
	t      *testing.T
}

// on runs a test on each host, under a policy's data.
func on(t *testing.T, all []hosts.Host, policy string, test func(*testing.T, *world)) {
	hosts.Each(t, all, hosts.Options{Agents: []string{"worker"}}, func(t *testing.T, scene hosts.Scene) {
		w := &world{Scene: scene, t: t}
		w.WriteFile(".tmpolicy/data.yaml", policy)
		w.MustExec("tmpolicy", "install", w.Host.Adapter)
		test(t, w)
	})
}

// play starts the host, with the model following a script.
func (w *world) play(script model.Conversations) {
	w.t.Helper()
	w.Server.Play(script)
	w.screen = w.Open()
}

// prompt submits a prompt of a conversation, and waits until the model has it.
func (w *world) prompt(marker, text string) {
	w.t.Helper()
	before := len(w.Server.Turns(marker))
	w.screen.Enter("[["+marker+"]] "+text, "the model to get the prompt", func() bool { return len(w.Server.Turns(marker)) > before })
}

// ask submits a prompt, and waits for the answer to show.
func (w *world) ask(marker, text, answer string) {
	w.t.Helper()
	w.prompt(marker, text)
	w.screen.AwaitText(answer)
	w.awaitIdle()
}

// awaitIdle waits for the end of a turn. Before that, hosts queue or refuse what is typed.
func (w *world) awaitIdle() {
	w.t.Helper()
	w.screen.Await("the turn to end", func() bool { return !w.isBusy() })
}

var busy = regexp.MustCompile(`esc (again )?(to )?interrupt`)

func (w *world) isBusy() bool {
	return busy.MatchString(w.screen.Screen())
}

// awaitTurns waits until a conversation has made so many requests.
func (w *world) awaitTurns(marker string, count int) {
	w.t.Helper()
	w.screen.Await(fmt.Sprintf("turn %d of [[%s]]", count, marker), func() bool { return len(w.Server.Turns(marker)) >= count })
}

// clear starts a new conversation, and waits until a text of the old one has left the screen.
func (w *world) clear(old string) {
	w.t.Helper()
	w.screen.Enter("/clear", "the screen to clear", func() bool { return !w.screen.Shows(old) })
	w.screen.AwaitReady()
}

// hold is a step that keeps the model thinking until release is called, or the test ends.
func (w *world) hold() (step model.Step, release func()) {
	ctx, release := context.WithCancel(w.t.Context())
	return hosts.Doing(func() { <-ctx.Done() }), release
}

// running counts the children that the graph shows as running.
func (w *world) running() (count int) {
	for _, session := range w.Sessions() {
		if session.Parent != "" && session.Status == state.Running {
			count++
		}
	}
	return count
}
