package client

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/base/textfile"
	"github.com/tmpolicy/tmpolicy/internal/org/site"
)

// ProxyVariable is set in a host whose requests go through the proxy.
const ProxyVariable = "TMPOLICY_PROXY"

// ExitBlocks is the exit status of a hook that is wired up wrongly. Hosts block the call on this one alone.
const ExitBlocks = 2

const maxPayloadBytes = 64 << 20

// Hook runs one of a host's hooks. For a known host it always answers in that host's format,
// and in time, whatever goes wrong.
func Hook(host, name string, stdin io.Reader, stdout, stderr io.Writer) error {
	speaks, err := dialect.Of(host)
	if err != nil {
		return err
	}
	run := &hookRun{dialect: speaks, name: name}
	reply, err := run.answer(stdin)
	if err != nil {
		_, _ = fmt.Fprintf(stderr, "tmpolicy: %v\n", err)
		failure := dialect.Reply{Failure: err.Error()}
		if speaks.Gates(name) && !failsOpen(run.policy) {
			failure = dialect.Reply{Effect: "deny", Reason: fmt.Sprintf("this call could not be checked: %v. Run `tmpolicy doctor`.", err)}
		}
		reply = speaks.Encode(name, failure)
	}
	if len(reply) > 0 {
		_, err = stdout.Write(append(reply, '\n'))
		return err
	}
	return nil
}

type hookRun struct {
	dialect dialect.Dialect
	name    string
	policy  string
}

func (h *hookRun) answer(stdin io.Reader) (reply []byte, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v", fault)
		}
	}()
	daemon, homeErr := New(dialect.HookDeadline)
	payload, readErr := readPayload(stdin, daemon.Deadline)
	workspace, err := filepath.Abs(cmp.Or(gjson.GetBytes(payload, "cwd").Str, "."))
	remote, remoteErr := FindRemote()
	var found home.Found
	if err == nil && remote == nil {
		found, err = home.FindPolicy("", workspace)
		h.policy = found.Dir
	}
	if err := cmp.Or(homeErr, readErr, remoteErr, err); err != nil {
		return nil, err
	}
	if h.isCopilotInDisguise(payload) {
		return h.dialect.Encode(h.name, dialect.Reply{}), nil
	}
	if remote != nil {
		return h.answerRemotely(daemon, remote, workspace, payload)
	}
	payload = h.completeForCopilot(payload)
	query := url.Values{
		"workspace": {workspace}, "home": {userHome()}, "policy": {h.policy}, "ignored": {found.Ignored}, "proxy": {os.Getenv(ProxyVariable)},
		"in_project": {strconv.FormatBool(found.InProject)},
	}.Encode()
	reply, err = daemon.DoOrStart("POST", h.path()+"?"+query, payload)
	if h.name == "locate" {
		return h.place(daemon, query)
	}
	return reply, err
}

// place tells a plugin how to reach the daemon by itself, and what to do when it cannot.
func (h *hookRun) place(daemon *Client, query string) ([]byte, error) {
	socket, err := daemon.Home.Socket()
	return fmt.Appendf(nil, `{"place":{"socket":%s,"query":%s,"fails_open":%t}}`,
		gjson.AppendJSONString(nil, socket), gjson.AppendJSONString(nil, query), failsOpen(h.policy)), err
}

func readPayload(stdin io.Reader, deadline time.Time) ([]byte, error) {
	type outcome struct {
		payload []byte
		err     error
	}
	read := make(chan outcome, 1)
	go func() {
		payload, err := io.ReadAll(io.LimitReader(stdin, maxPayloadBytes+1))
		if len(payload) > maxPayloadBytes {
			err = fmt.Errorf("the payload is over %d MiB", maxPayloadBytes>>20)
		}
		read <- outcome{textfile.Decode(payload), err}
	}()
	select {
	case done := <-read:
		return done.payload, done.err
	case <-time.After(time.Until(deadline)):
		return nil, errors.New("the payload did not arrive on standard input in time")
	}
}

func failsOpen(policy string) bool {
	dir, err := home.Find()
	return err == nil && site.FailsOpen(dir, policy)
}

// userHome is what "~" means in the host's shell. The daemon may have been started with another, or none.
func userHome() string {
	dir, _ := os.UserHomeDir() // without it, the daemon falls back on its own
	return dir
}
