package codex

import (
	"bufio"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/host"
)

const (
	listTimeout  = 10 * time.Second
	maxListBytes = 16 << 20

	listRequest = `{"id":0,"method":"initialize","params":{"clientInfo":{"name":"tmpolicy","version":"1"}}}
{"method":"initialized"}
{"id":1,"method":"hooks/list","params":{"cwds":[%s]}}
`
)

// listedGate is one of tmpolicy's PreToolUse hooks, as Codex sees it.
type listedGate struct {
	source           string
	enabled, trusted bool
}

// listGates asks Codex which of our gates it would load, since only it knows how it hashes what the user approved.
// It reports false for a release that cannot be asked.
func listGates(r *host.Run) (gates []listedGate, answered bool) {
	args := []string{"app-server"}
	for _, flag := range r.Args.Flags("-c", "--config", "--enable", "--disable") {
		args = append(args, r.Args[flag.Start:flag.End]...)
	}
	// With no login and no plugins, it has nothing to fetch and no token to refresh.
	args = slices.Concat(args, hookOverrides(r), []string{"-c", "cli_auth_credentials_store=ephemeral", "-c", "features.plugins=false"})
	ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
	defer cancel()
	server := exec.CommandContext(ctx, r.Program, args...)
	questions, inErr := server.StdinPipe()
	answers, outErr := server.StdoutPipe()
	if inErr != nil || outErr != nil || server.Start() != nil {
		return nil, false
	}
	context.AfterFunc(ctx, func() { _ = answers.Close() }) // npm's wrapper has a child, which holds the pipe too
	defer func() {
		_ = questions.Close() // which makes it exit
		_ = server.Wait()
	}()

	_, _ = fmt.Fprintf(questions, listRequest, gjson.AppendJSONString(nil, r.Workspace)) // a failure shows as no answer
	lines := bufio.NewScanner(answers)
	lines.Buffer(nil, maxListBytes)
	for lines.Scan() {
		if answer := gjson.Parse(lines.Text()); answer.Get("id").Int() == 1 {
			hooks := answer.Get("result.data.0.hooks")
			for _, hook := range hooks.Array() {
				if hook.Get("eventName").Str == "preToolUse" && strings.Contains(hook.Get("command").Str, "tmpolicy") {
					status := hook.Get("trustStatus").Str
					gates = append(gates, listedGate{hook.Get("source").Str, hook.Get("enabled").Bool(), status == "trusted" || status == "managed"})
				}
			}
			return gates, hooks.IsArray()
		}
	}
	return nil, false
}
