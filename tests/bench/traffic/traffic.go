// Package traffic makes up event traces with the shape of the recorded hosts' traffic, from a seed.
package traffic

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/policies"
)

// Policy returns a data.yaml that uses every built-in rule: the team preset, with limits,
// gates on arguments, and a restriction on descendants.
func Policy() string {
	preset, err := policies.Preset("team")
	if err != nil {
		panic(err)
	}
	return strings.Replace(string(preset), "\n  roles:\n", `
  limits: {depth: 3, running_children: 8, tree_total: 64}
  roles:
    "*":
      permission:
        shell: {"git push*": ask, "rm -rf *": deny}
        edit: {"*.env": deny}
      descendants: {"mcp__deploy__*": deny}
`, 1)
}

type host struct {
	name                           string
	spawn, shell, read, edit, grep string
	typeField, pathField, mcp      string
	others                         []string
}

var hosts = []host{
	{"claude-code", "Agent", "Bash", "Read", "Edit", "Grep", "subagent_type", "file_path", "mcp__%s__%s",
		[]string{"Write", "Glob", "WebFetch", "WebSearch", "Skill", "AskUserQuestion", "ToolSearch"}},
	{"opencode", "subagent", "shell", "read", "edit", "grep", "agent", "path", "%s_%s",
		[]string{"write", "glob", "webfetch", "websearch", "skill", "question", "execute"}},
	{"copilot", "task", "bash", "view", "edit", "grep", "agent_type", "path", "%s-%s",
		[]string{"create", "glob", "web_fetch", "skill", "read_agent", "write_agent", "list_agents"}},
}

var (
	roles   = []string{"architect", "implementer", "reviewer", "tester", "researcher"}
	servers = []string{"github", "browser", "deploy", "tracker"}
	words   = strings.Fields("the parser cache request handler test index config session token error retry graph policy module build review check update remove")
)

// Generator makes traces. It is for one goroutine.
type Generator struct {
	*rand.Rand
	tools map[string][]string
}

// New returns a generator whose hosts each offer so many tools.
func New(seed uint64, toolCount int) *Generator {
	g := &Generator{rand.New(rand.NewPCG(seed, 0)), map[string][]string{}}
	for _, h := range hosts {
		tools := append([]string{h.spawn, h.shell, h.read, h.edit, h.grep}, h.others...)
		for len(tools) < toolCount {
			tools = append(tools, fmt.Sprintf(h.mcp, pick(g, servers), fmt.Sprint(pick(g, words), "_", len(tools))))
		}
		g.tools[h.name] = tools[:toolCount]
	}
	return g
}

func pick[T any](g *Generator, from []T) T {
	return from[g.IntN(len(from))]
}

// ID returns an id that has not been used.
func (g *Generator) ID(prefix string) string {
	return fmt.Sprintf("%s_%016x", prefix, g.Uint64())
}

// Prose returns about so many bytes of text.
func (g *Generator) Prose(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(pick(g, words) + pick(g, []string{" ", " ", " ", " ", ", ", ".\n"}))
	}
	return text.String()
}

// Session makes the events of one session.
type Session struct {
	*Generator
	host      host
	id, agent string
}

// Session returns a new session of an agent, or of any specialist, on any host.
func (g *Generator) Session(agent string) Session {
	if agent == "" {
		agent = pick(g, roles)
	}
	return Session{g, pick(g, hosts), g.ID("ses"), agent}
}

// Event returns an event with only the session's identity.
func (s Session) Event(kind engine.Type) engine.Event {
	return engine.Event{Type: kind, Session: s.id, Agent: s.agent, Host: s.host.name, Workspace: "/workspace/demo"}
}

// Request returns a request that offers all of the host's tools.
func (s Session) Request() engine.Event {
	event := s.Event(engine.Request)
	event.Tools = s.tools[s.host.name]
	return event
}

func (s Session) call(tool string, args any) engine.Event {
	event := s.Event(engine.ToolCall)
	event.Call, event.Tool = s.ID("call"), tool
	event.Args, _ = json.Marshal(args) // strings and booleans
	return event
}

// Call returns an everyday tool call, with arguments that have not been seen before.
func (s Session) Call() engine.Event {
	file := fmt.Sprintf("src/%s/%s.go", pick(s.Generator, words), s.ID("file"))
	switch roll := s.IntN(10); {
	case roll < 4:
		return s.call(s.host.read, map[string]string{s.host.pathField: file})
	case roll < 7:
		line := pick(s.Generator, []string{"go test ./%s", "git diff -- %s | head -50", "cd src && cat %s", "git add %s && git push"})
		return s.call(s.host.shell, map[string]string{"command": fmt.Sprintf(line, file), "description": s.Prose(30)})
	case roll < 9:
		return s.call(s.host.edit, map[string]string{s.host.pathField: file, "old_string": s.Prose(200), "new_string": s.Prose(300)})
	}
	return s.call(s.host.grep, map[string]string{"pattern": s.ID("name")})
}

// Spawn returns a call that hands a brief to a specialist, and that specialist's session.
func (s Session) Spawn(brief string) (engine.Event, Session) {
	child := s.Session("")
	child.host = s.host
	return s.call(s.host.spawn, map[string]any{s.host.typeField: child.agent, "description": s.Prose(20), "prompt": brief, "run_in_background": false}), child
}

func (s Session) result(call engine.Event) engine.Event {
	event := s.Event(engine.ToolResult)
	event.Call, event.Text = call.Call, s.Prose(100+s.IntN(3000))
	return event
}

// Tree returns the whole life of a lead and its subagents, in order.
func (g *Generator) Tree() []engine.Event {
	return g.Session("team").life("", g.Prose(200))
}

func (s Session) life(parent, prompt string) []engine.Event {
	created, prompted := s.Event(engine.SessionCreated), s.Event(engine.Prompt)
	created.Parent, prompted.Text = parent, prompt
	events := []engine.Event{created, prompted, s.Request()}
	for range 2 + s.IntN(12) {
		if parent == "" && s.IntN(4) == 0 {
			brief := s.Prose(300 + s.IntN(5000))
			call, child := s.Spawn(brief)
			events = append(append(append(events, call), child.life(s.id, brief)...), s.result(call))
		} else {
			call := s.Call()
			events = append(events, call, s.result(call))
		}
		if s.IntN(40) == 0 {
			before, after := s.Request(), s.Event(engine.Compacted)
			before.Type, after.Text = engine.Compaction, s.Prose(4000)
			events = append(events, before, after)
		}
		events = append(events, s.Request())
	}
	return append(events, s.Event(engine.SessionEnded))
}
