package client

import (
	"bufio"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
)

// Copilot also runs the hooks in .claude/settings.json. Its own hooks govern it, and each event must count once.
// Either host inherits the other's variables when that one starts it, so the payload must be Copilot's too.
func (h *hookRun) isCopilotInDisguise(payload []byte) bool {
	return h.dialect.Name == "claude-code" && os.Getenv("COPILOT_CLI") == "1" &&
		gjson.GetBytes(payload, "timestamp").Exists() && !gjson.GetBytes(payload, "tool_use_id").Exists()
}

// completeForCopilot adds what is found through the host's environment, which only the client has: the folder
// of its records, and on a lead's prompt the agent that the user chose, which no hook names.
func (h *hookRun) completeForCopilot(payload []byte) []byte {
	if h.dialect.Name != "copilot" || !gjson.GetBytes(payload, "sessionId").Exists() || payload[0] != '{' {
		return payload
	}
	dir := filepath.Join(cmp.Or(os.Getenv("COPILOT_HOME"), filepath.Join(userHome(), ".copilot")), "session-state")
	if payload = withField(payload, "stateDir", dir); h.name != "userPromptSubmitted" {
		return payload
	}
	fields := gjson.GetManyBytes(payload, "sessionId", "agentId", "agentType", "timestamp")
	if !filepath.IsLocal(fields[0].Str) || fields[1].Exists() || fields[2].Exists() {
		return payload
	}
	agent := awaitSelectedAgent(filepath.Join(dir, fields[0].Str), fields[3].Raw)
	if agent == "" {
		return payload
	}
	return withField(payload, "agentType", agent)
}

func withField(object []byte, name, value string) []byte {
	return slices.Concat(gjson.AppendJSONString([]byte(`{"`+name+`":`), value), []byte(","), object[1:])
}

// awaitSelectedAgent waits for the session's events to reach the hook with this timestamp,
// since Copilot writes them late, and the choice is among the last.
func awaitSelectedAgent(sessionDir, timestamp string) string {
	const patience = 2 * time.Second
	_, missing := os.Stat(sessionDir)
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		agent, current := selectedAgent(filepath.Join(sessionDir, "events.jsonl"), timestamp)
		if current || timestamp == "" || missing != nil || time.Since(start) > patience {
			return agent
		}
	}
}

// selectedAgent returns the last choice in a session's events, or "" when there was none,
// and whether they reach the hook with a timestamp.
func selectedAgent(events, timestamp string) (agent string, current bool) {
	file, err := os.Open(events)
	if err != nil {
		return "", false
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxPayloadBytes)
	for lines.Scan() {
		line, chosen := lines.Bytes(), ""
		switch gjson.GetBytes(line, "type").Str {
		case "subagent.selected":
			chosen = gjson.GetBytes(line, "data.agentName").Str
		case "subagent.deselected", "session.resume":
			chosen = dialect.Lead
		case "hook.start":
			current = current || gjson.GetBytes(line, "data.input.timestamp").Raw == timestamp
		}
		if chosen != "" && !gjson.GetBytes(line, "agentId").Exists() { // children's events are here too
			agent = chosen
		}
	}
	return agent, current
}
