//go:build linux

package faults

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const readCall = `{"session_id":"s","tool_name":"Read"}`

func TestRuleThatNeverEndsDeniesOnlyItsCall(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.save("endless.rego", `package tmpolicy.rules.endless

deny contains {"reason": "found"} if {
	input.tool == "Read"
	some a in numbers.range(1, 9999); some b in numbers.range(1, 9999); some c in numbers.range(1, 9999)
	a + b + c < 0
}`)
	m.start()
	assert.Equal(t, `["deny",["endless"]]`, m.send(`{"type":"tool.call","session":"s","tool":"Read"}`).Get("[gate.effect,errors.#.rule]").Raw)
	assert.Equal(t, "{}", m.send(`{"type":"tool.call","session":"s","tool":"Grep"}`).Raw)
}

func TestPolicySavedHalfWayLiftsNothing(t *testing.T) {
	t.Parallel()
	const whole = `config: {roles: {"*": {permission: {read: deny}}}}`
	m := newMachine(t)
	m.save("data.yaml", whole)
	m.start()
	for _, part := range []string{"", whole[:20], "\x00\x00\x00\x00"} {
		m.save("data.yaml", part)
		eventually(t, "degraded", func() string { return m.get("/healthz").Raw })
		assert.Contains(t, m.run(readCall, "tmpolicy-hook", "codex", "PreToolUse"), "role * denies read")
		m.kill()
		m.start()
		assert.Contains(t, m.run(readCall, "tmpolicy-hook", "codex", "PreToolUse"), "role * denies read")
		m.save("data.yaml", whole)
		eventually(t, `"ok"`, func() string { return m.get("/healthz").Raw })
	}
}

func TestSlowAndVanishingClientsHoldUpNobody(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.start()
	event := prompt("half", "a")
	whole := fmt.Sprintf("POST /v1/events HTTP/1.1\r\nHost: d\r\nContent-Length: %d\r\n\r\n%s", len(event)+1, event)
	for cut := range len(whole) + 1 {
		conn, err := m.dial()
		require.NoError(t, err)
		_, err = io.WriteString(conn, whole[:cut])
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		if cut%2 == len(whole)%2 {
			require.NoError(t, conn.Close())
		}
	}
	m.send(prompt("s", "b"))
	assert.Equal(t, `["s"]`, m.get("/v1/sessions").Get("#.id").Raw)
	assert.Equal(t, "", m.run("", "tmpolicy", "stop"))
}

func TestDaemonThatVanishesMidAnswerLetsNoCallThrough(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	require.NoError(t, os.Mkdir(m.home, 0o700))
	socket, err := net.Listen("unix", filepath.Join(m.home, "daemon.sock"))
	require.NoError(t, err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "200")
		_, _ = io.WriteString(w, `{"hookSpecificOutput":{"hookEv`)
	})}
	go func() { _ = server.Serve(socket) }()
	defer func() { _ = server.Close() }()
	assert.Contains(t, m.run(readCall, "tmpolicy-hook", "codex", "PreToolUse"), `"permissionDecision":"deny"`)
}

func TestUpstreamThatHangsOrVanishes(t *testing.T) {
	t.Parallel()
	arrived, left := make(chan struct{}), make(chan struct{})
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.Contains(string(body), "hang") {
			close(arrived)
			<-r.Context().Done()
			close(left)
		} else if strings.Contains(string(body), "midway") {
			_, _ = io.WriteString(w, "data: {}\n\n")
			_ = http.NewResponseController(w).Flush()
		}
		panic(http.ErrAbortHandler)
	}))
	defer upstream.Close()
	m := newMachine(t)
	m.start("--proxy", "127.0.0.1:0", "--upstream", upstream.URL)
	defer m.kill()
	eventually(t, "daemon.sock", m.log.String)
	proxy := regexp.MustCompile(`address=(127\S+)`).FindStringSubmatch(m.log.String())[1]
	ask := func(text string) string {
		body := fmt.Sprintf(`{"model":"m","messages":[{"role":"user","content":%q}]}`, text)
		response, err := (&http.Client{Timeout: time.Minute}).Post("http://"+proxy+"/v1/messages", "application/json", strings.NewReader(body))
		if err != nil {
			return "no answer"
		}
		defer func() { _ = response.Body.Close() }()
		_, err = io.ReadAll(response.Body)
		return fmt.Sprint(response.StatusCode, " ", err)
	}
	go ask("hang")
	<-arrived
	assert.Equal(t, "502 <nil>", ask("at once"))
	assert.Equal(t, "200 unexpected EOF", ask("midway")) // so that half a reply does not pass for a whole one
	assert.Equal(t, "{}\n", m.run(readCall, "tmpolicy-hook", "codex", "PreToolUse"))
	assert.Equal(t, "", m.run("", "tmpolicy", "stop"))
	<-left
}

func TestRepeatedAndLateEventsGiveTheSameGraph(t *testing.T) {
	t.Parallel()
	events := []string{
		`{"type":"session.created","session":"lead","agent":"main"}`,
		`{"type":"tool.call","session":"lead","call":"c1","tool":"Task","args":{"subagent_type":"worker","prompt":"Go.","run_in_background":true}}`,
		`{"type":"session.created","session":"child","parent":"lead","call":"c1","agent":"worker"}`,
		`{"type":"session.created","session":"grandchild","parent":"child","agent":"tester"}`,
		prompt("grandchild", "a"),
	}
	m := newMachine(t)
	m.start()
	for i, order := range []string{"01234", "0011223344", "0123401234", "43012", "34120", "4120343210"} {
		rename := strings.NewReplacer(`"lead"`, fmt.Sprintf(`"lead%d"`, i), `child"`, fmt.Sprintf(`child%d"`, i))
		for _, digit := range order {
			m.send(rename.Replace(events[digit-'0']))
		}
		tree := m.get("/v1/sessions").Get(fmt.Sprintf(`#(root=="lead%d")#|#.[id,agent,depth]`, i))
		assert.Equal(t, order+rename.Replace(`[["lead","main",0],["child","worker",1],["grandchild","tester",2]]`), order+tree.Raw)
		assert.Equal(t, `[["a"],["a"]]`, m.account(fmt.Sprint("grandchild", i)))
	}
}
