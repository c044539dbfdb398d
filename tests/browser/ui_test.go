//go:build browser

package browser

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/internal/service/client"
)

const (
	selectedAgent = `[aria-selected="true"] .agent`
	background    = `getComputedStyle(document.body).backgroundColor`
)

func TestATeamAtWorkFromTheKeyboard(t *testing.T) {
	w := newWorld(t)
	w.teamAtWork()
	w.live()
	w.start("listening", "serve")
	p := open(t, w.start("http", "ui"))

	p.shows("#connection", "Live")
	p.await("location.hash", "")
	p.shows("#figures div:is(:nth-child(1), :nth-child(n+4)) dd", "5", "4", "4", "0")
	p.await(`document.querySelectorAll(".bars span").length >= 24`, "true")
	p.shows("#rows .row:nth-child(-n+7) .agent", "team", "architect", "implementer", "general", "implementer", "tester", "reviewer")
	p.shows("#rows .row:nth-child(-n+7) .status", "running", "completed", "running", "completed", "completed", "failed", "running")

	p.press("1", kb.ArrowLeft, kb.ArrowDown)
	p.shows("#session-head p:first-of-type", "/srv/mobile-app")
	p.press(kb.Home, kb.ArrowRight, kb.ArrowRight, kb.ArrowDown)
	p.shows(selectedAgent, "implementer")
	p.shows("#decisions .badge", "deny", "deny", "ask", "remove", "note")
	p.press(kb.Tab, kb.Tab, kb.Enter)
	p.shows("[open] .said", "role implementer denies webfetch")
	p.await(`/tool_removal.\w+\.rego:\d+/.test(document.querySelector("[open] .place")?.textContent)`, "true")
	p.await(`void document.activeElement.blur()`, "undefined")
	p.await(background, "rgb(244, 245, 248)")
	p.save("ui")
	p.prefer("dark")
	p.await(background, "rgb(14, 16, 22)")
	p.save("dark")
	p.do(chromedp.Click(chromedp.CSS("#theme")))
	p.await(background, "rgb(244, 245, 248)")

	p.press("2")
	p.shows("#cells thead th", "Tool", "architect", "implementer", "researcher", "reviewer", "team", "tester")
	p.await(`[...document.querySelectorAll("#cells tr")].find((row) => row.firstChild.textContent === "webfetch").innerText`,
		"webfetch\tremoved\tremoved\tasks\tremoved\tasks\tremoved")
	p.save("matrix")

	p.filter("snapshot")
	p.shows("#rows .agent", "team", "general", "tester")
	p.shows(selectedAgent, "tester")
	p.do(chromedp.EmulateViewport(600, 900))
	p.await("document.documentElement.scrollWidth <= innerWidth", "true")
	p.save("narrow")
	p.hasNoComplaints()
}

func TestNamesStayTextAsTheyArrive(t *testing.T) {
	const name = `<script>document.title='x'</script><img src=x onerror="document.title='x'">`
	w := newWorld(t)
	p := open(t, w.start("http", "ui"))
	p.shows("#connection", "No daemon is running")
	p.await(`document.getElementById("no-sessions").hidden`, "false")
	p.save("empty")

	w.start("listening", "serve")
	daemon := client.Client{Home: w.home, Deadline: time.Now().Add(patience)}
	for _, event := range []string{
		`{"type": "request", "session": %[1]q, "agent": %[1]q, "host": %[1]q, "workspace": %[1]q, "tools": [%[1]q]}`,
		`{"type": "tool.call", "session": %[1]q, "tool": %[1]q, "args": {"path": ".tmpolicy/data.yaml"}}`,
		`{"type": "tool.call", "session": %[1]q, "tool": "task", "args": {"subagent_type": %[1]q, "description": %[1]q, "prompt": "p"}}`,
	} {
		_, err := daemon.Do("POST", "/v1/events", fmt.Appendf(nil, event, name))
		require.NoError(t, err)
	}
	p.shows("#rows .agent, #session-head h2, #session-head code", name, name, name, name)
	p.shows("#decisions .event code", "task", name)
	p.press("1", kb.Tab, kb.Enter)
	p.await(`document.querySelector("[open] .why").textContent.includes("tmpolicy explain")`, "true")
	p.save("markup")
	p.press("2")
	p.await(`document.querySelector("#cells tbody code")?.textContent`, strings.ToLower(name))
	p.await(`[document.title, document.scripts.length, document.images.length]`, "tmpolicy,1,1")
	p.hasNoComplaints()
}

func TestWithoutTheTokenThereIsNothingToSee(t *testing.T) {
	w := newWorld(t)
	w.lead(0, "opencode", "/srv/secret")
	w.live()
	address, _, _ := strings.Cut(w.start("http", "ui"), "#")
	p := open(t, address)
	p.shows("#problem", "Open the address that `tmpolicy ui` printed: it holds the token.\n")
	p.shows("#rows .agent")
}

func TestTenThousandSessions(t *testing.T) {
	w := newWorld(t)
	for tree := range 1000 {
		lead := w.lead(float64(tree), "opencode", fmt.Sprint("/srv/", tree))
		for child := range 9 {
			member := lead
			member.Session, member.Parent, member.Agent = w.newID(), lead.Session, fmt.Sprintf("worker-%d-%d", tree, child)
			member.at(float64(tree)+float64(child+1)/10, "session.created", nil)
		}
	}
	w.live()
	p := open(t, w.start("http", "ui"))
	p.shows("#tree-count", "10,000 sessions")
	p.press("1", kb.End)
	p.shows(selectedAgent, "worker-0-8")
	p.await(`document.querySelectorAll("#rows .row").length < 50`, "true")
	p.save("many")
	p.filter("worker-512-3")
	p.shows("#rows .agent", "team", "worker-512-3")
	p.hasNoComplaints()
}
